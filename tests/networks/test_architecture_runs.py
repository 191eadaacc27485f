"""Whole runs of ASN, UPDeT, ATM and per-agent networks, and what can be done with their teams."""

import numpy as np
import onnxruntime
import pytest

import demar
from demar.saved_team import load_team
from demar_networks.team import Teams
from small_runs import saved_weights, train_small, untimed_metrics

pytestmark = pytest.mark.usefixtures("no_charts")

BATTLE, ENTITY_AGENTS = "battle/3m", ("asn", "updet", "atm")
NETWORKS = {name: {"agent": name} for name in ENTITY_AGENTS} | {"unshared": {"share_agents": False}}
EVERYTHING = {
    "explore": "population",
    "population.size": 2,
    "learner.agent_nets": 2,
    "env.noise": "uniform",
    "env.normalize_observations": True,
    "env.args.max_steps": 3,
    "evaluation.every": 12,
}


@pytest.fixture(autouse=True)
def without_reports(monkeypatch):
    monkeypatch.setattr("demar.embedded.write_report", lambda folder: None)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_run_resumes_exactly(name, tmp_path):
    whole, first, resumed = (
        train_small(BATTLE, tmp_path / out, steps=steps, learner=NETWORKS[name], **EVERYTHING)
        for out, steps in (("whole", 36), ("resumed", 24), ("resumed", 36))
    )
    assert 0 < first.metrics[-1]["updates"] < whole.metrics[-1]["updates"]
    assert saved_weights(resumed) == saved_weights(whole)
    assert untimed_metrics(resumed) == untimed_metrics(whole)
    assert [row["length"] for row in demar.evaluate(whole, episodes=2).rows] == [3, 3]


@pytest.mark.parametrize("name", ENTITY_AGENTS)
def test_the_loaded_and_the_exported_team_play_as_the_actor_does(name, tmp_path):
    run = train_small(BATTLE, tmp_path, steps=1, learner=NETWORKS[name], **EVERYTHING)
    team, policy, env = load_team(run), demar.load_policy(run), demar.make_env(BATTLE, max_steps=3)
    teams, model = Teams(team.spec, team.settings), onnxruntime.InferenceSession(demar.export(run))
    teams.begin(team.weights, np.zeros(3, np.int64))
    shapes = {value.name: (3, *value.shape[1:]) for value in model.get_inputs()}
    assert ("last_actions" in shapes) == (name != "updet")
    carried = {"last_actions": np.full((3, 3), -1), "memory": np.zeros(shapes["memory"], np.float32)}
    observations, infos = env.reset(seed=0)
    while env.agents:
        seen = np.stack([observations[agent] for agent in env.agents]) * np.float32([1, 2, -1])[:, None, None]
        legal = np.stack([[infos[agent]["action_mask"] > 0 for agent in env.agents]] * 3)
        inputs = carried | {"observations": seen, "action_mask": legal}
        actions, q, memory = model.run(None, {key: inputs[key] for key in shapes})
        carried, values = {"last_actions": actions, "memory": memory}, teams.q_values(seen)
        np.testing.assert_allclose(q, values, atol=1e-4)
        chosen = policy.act(observations, infos)
        assert list(chosen.values()) == teams.choose(values, legal)[0].tolist() == actions[0].tolist()
        observations, *_, infos = env.step(chosen)


@pytest.mark.parametrize(
    ("task", "learner", "reason"),
    [
        ("mpe/simple_tag", {"agent": "asn"}, "mpe/simple_tag has no such entity layout"),
        ("grid/pass", {"agent": "updet"}, "grid/pass has no such entity layout"),
        (BATTLE, {"agent": "atm", "dueling": True}, "dueling=true needs learner.agent=gru or mlp"),
        (BATTLE, {"agent": "atm", "hidden": 30}, "multiple of 4"),
        (BATTLE, {"agent": "asn", "share_agents": False}, "share_agents=false needs"),
        (BATTLE, {"agent": "toy_parts:Odd", "share_agents": False}, "share_agents=false needs"),
        (BATTLE, {"agent": "atm", "hidden": 1024, "batch_size": 65_536}, "GB of that is for a batch"),
    ],
)
def test_what_cannot_work_is_refused_before_a_folder_is_made(task, learner, reason, tmp_path):
    with pytest.raises(demar.SettingsError, match=reason):
        train_small(task, tmp_path / "run", learner=learner)
    assert not (tmp_path / "run").exists()
