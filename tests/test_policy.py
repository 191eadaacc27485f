"""A loaded policy plays through PettingZoo's dictionaries as the actor plays through arrays."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import demar
from demar_actor.actor import Actor
from demar_coordinator.run_folder import RunFolder
from demar_core.messages import Weights
from local_envs import open_here
from toy_envs import Awkward, Steady

pytestmark = pytest.mark.usefixtures("no_charts")

TOYS = Path(__file__).with_name("toy_envs.py")
AWKWARD, GRID, SPREAD = f"{TOYS}:awkward", "grid/pass", "mpe/simple_spread"
ARGS = {AWKWARD: {}, GRID: {"size": 10, "max_steps": 20}, SPREAD: {"max_cycles": 10}}
BEST = 1


def make_run(out, task, args, agent="gru"):
    """One round of training, then large random weights: with those, every input sways the actions."""
    settings = {
        "env": {"args": args, "normalize_observations": True, "workers": 0},
        "learner": {"agent": agent, "hidden": 32, "last_action": True, "agent_nets": 2},
        "population.size": 3,
        "evaluation.episodes": 1,
        "replay.capacity": 32,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("demar.report.page.render_page", lambda folder: "")
        demar.train(task, out=out, explore="population", steps=1, threads=1, progress=False, **settings)
    checkpoint = RunFolder(out).checkpoint
    saved = checkpoint.part("coordinator") | {"best": BEST}
    shape = saved["weights"]["agents"].shape
    saved["weights"]["agents"] = 0.4 * np.random.default_rng(0).standard_normal(shape, np.float32)
    checkpoint.save({"task": checkpoint.part("task"), "coordinator": saved}, {})
    return out


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {task: make_run(tmp_path_factory.mktemp("run"), task, args) for task, args in ARGS.items()}


def open_env(task):
    return Awkward() if task == AWKWARD else demar.make_env(task, **ARGS[task])


def play(policy, env, seed):
    """The episode's actions as the actor stores them: counted from 0, and 0 for an agent that has left."""
    firsts = {agent: env.action_space(agent).start for agent in env.possible_agents}
    observations, infos = env.reset(seed=seed)
    policy.reset()
    played = []
    while env.agents:
        actions = policy.act({agent: observations[agent] for agent in reversed(env.agents)}, infos)
        played.append([actions.get(agent, first) - first for agent, first in firsts.items()])
        observations, *_, infos = env.step(actions)
    return played


@pytest.mark.parametrize("agent", ["gru", "mlp"])
@pytest.mark.parametrize("task", ARGS, ids=["awkward", "grid", "spread"])
def test_picks_the_actions_of_greedy_evaluation(task, agent, runs, tmp_path):
    run = runs[task] if agent == "gru" else make_run(tmp_path, task, ARGS[task], agent)
    folder = RunFolder(run)
    weights = Weights(**folder.checkpoint.part("coordinator")["weights"])
    policies = [demar.load_policy(run, member=0), demar.load_policy(str(run))]
    assert policies[1].member == BEST
    with closing(open_here(task, ARGS[task])) as env:
        actor = Actor(env, folder.settings())
        for seed in range(4):
            expected = [episode.actions.tolist() for episode in actor.evaluate(weights, (seed,), 1)][:2]
            assert expected[0] != expected[1]
            # The actor draws an episode's seed from its own, as `make_env` does.
            start = int(np.random.default_rng(seed).integers(2**31)) if task == AWKWARD else seed
            assert [play(policy, open_env(task), start) for policy in policies] == expected


def test_masks_hold_when_values_overflow(runs):
    policy = demar.load_policy(runs[AWKWARD])
    for index in range(3):
        scout = {"action_mask": np.eye(4)[index], "clock": [3e38], "cue": 0}
        actions = policy.act({"scout": scout, "porter": 0}, {"porter": {"action_mask": np.eye(3)[index]}})
        assert actions == {"scout": index, "porter": index + 1}


def both(observation):
    return {"agent_0": observation, "agent_1": observation}


@pytest.mark.parametrize(
    ("task", "observations", "infos", "message"),
    [
        (GRID, both([10, 1, 1, 1, 0]), None, "'agent_0' is .* outside"),
        (GRID, both([-1, 1, 1, 1, 0]), None, "outside"),
        (GRID, both([65537, 1, 1, 1, 0]), None, "outside"),
        (GRID, both([1.5, 1, 1, 1, 0]), None, "outside"),
        (GRID, both([np.nan, 1, 1, 1, 0]), None, "outside"),
        (GRID, both([1, 1, 1]), None, r"shape \(3,\), not \(5,\)"),
        (GRID, {"agent_0": [1, 1, 1, 1, 0], "agent_1": [2, 1, 1, 1, 0]}, None, "all agents see the same"),
        (GRID, {"agent_0": [1, 1, 1, 1, 0]}, None, "'agent_1' is missing"),
        (GRID, ({}, {}), None, "observations as a dict by agent, not tuple"),
        (SPREAD, {"agent_0": np.full(18, np.inf)}, None, "'agent_0' is not finite"),
        (SPREAD, {"agent_0": np.zeros(1)}, None, r"shape \(1,\), not \(18,\)"),
        (AWKWARD, {"scuot": 0}, {}, "Did you mean 'scout'"),
        (AWKWARD, {"guest": [np.nan]}, {}, "'guest' is not finite"),
        (AWKWARD, {"scout": {"cue": 0}}, {}, r"\['clock'\] that is missing"),
        (AWKWARD, {"porter": 0}, None, "masks in `infos`"),
        (AWKWARD, {"porter": 0}, [], "infos as a dict by agent, not list"),
        (AWKWARD, {"porter": 0}, {"porter": {"action_mask": [0, 0, 0]}}, "allows no legal action"),
        (AWKWARD, {"porter": 0}, {"porter": {"action_mask": [1]}}, "mask of agent 'porter' has shape"),
    ],
    ids=lambda value: "awkward" if value == AWKWARD else None,
)
def test_refuses_bad_input(task, observations, infos, message, runs):
    with pytest.raises(demar.TaskError, match=message):
        demar.load_policy(runs[task]).act(observations, infos)


@pytest.mark.parametrize("member", [-1, 3, 1.0, True, "best"])
def test_refuses_an_unknown_member(member, runs):
    with pytest.raises(demar.SettingsError, match="from 0 to 2"):
        demar.load_policy(runs[GRID], member=member)


def test_an_instance_stands_in_for_a_file_that_is_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(TOYS.parent)
    run = make_run(tmp_path, "toy_envs.py:steady", {})
    expected = play(demar.load_policy(run), Steady(), 0)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(demar.TaskError, match=r"(?s)There is no file .*toy_envs.py.*env=\.\.\."):
        demar.load_policy(run)
    policy = demar.load_policy(run, env=Steady())
    assert play(policy, Steady(), 0) == expected
    assert list(policy.act({"b": [1, 0]})) == ["b"]  # without masks, `infos` is not needed

    with pytest.raises(demar.TaskError, match="is the class Steady"):
        demar.load_policy(run, env=Steady)
    changed = Steady()
    changed.action_spaces["a"] = spaces.Discrete(3)
    with pytest.raises(demar.RunFolderError, match="actions changed"):
        demar.load_policy(run, env=changed)


@pytest.mark.parametrize(
    ("pattern", "edit", "message"),
    [
        ("config.yaml", None, "not a run folder"),
        ("config.yaml", lambda data: data.replace(b"hidden: 32", b"hidden: 64"), "do not fit"),
        ("checkpoint/manifest.json", None, "no checkpoint"),
        ("checkpoint/coordinator.*", None, "is missing"),
        ("checkpoint/coordinator.*", lambda data: data[:-1], "damaged"),
    ],
)
def test_refuses_a_damaged_folder(pattern, edit, message, runs, tmp_path):
    run = shutil.copytree(runs[GRID], tmp_path / "run")
    (path,) = run.glob(pattern)
    if edit:
        path.write_bytes(edit(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(demar.RunFolderError, match=message):
        demar.load_policy(run)


def test_changes_nothing_on_disk(runs, tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in runs[AWKWARD].rglob("*")}

    before = files()
    play(demar.load_policy(runs[AWKWARD]), Awkward(), 0)
    assert files() == before
    with pytest.raises(demar.RunFolderError, match="not a run folder"):
        demar.load_policy(tmp_path / "absent")
    assert not any(tmp_path.iterdir())
