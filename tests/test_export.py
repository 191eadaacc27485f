"""`demar export`: onnxruntime picks the actions that `load_policy` picks."""

import json
import runpy
import sys
from itertools import count
from pathlib import Path

import numpy as np
import onnx
import pytest
from gymnasium import spaces
from typer.testing import CliRunner

import demar
from demar.cli import app
from demar.exporting import export
from demar.saved_team import load_team
from demar_envs.zoo.flattening import Flattener
from demar_networks.team import Teams
from random_teams import BEST, random_run
from small_runs import TOYS, contents, run
from toy_envs import Awkward

pytestmark = pytest.mark.usefixtures("no_charts")

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "run_exported.py"
example = runpy.run_path(EXAMPLE)

OWN_AGENT = """
from torch import nn

class Agent(nn.Module):
    memory_size = 8

    def __init__(self, sizes):
        super().__init__()
        self.cell, self.head = nn.GRUCell(sizes.inputs, 8), nn.Linear(8, sizes.actions)

    def forward(self, inputs, memory):
        memory = self.cell(inputs, memory)
        return self.head(memory), memory
"""

CASES = {
    "gru": ("mpe/simple_spread", {"learner.agent_nets": 3}),
    "masked": (
        f"{TOYS}:awkward",
        {
            "learner.agent": "mlp",
            "learner.agent_nets": 2,
            "learner.share_agents": False,
            "env.normalize_observations": True,
        },
    ),
    "grid": ("grid/pass", {}),  # feed-forward and dueling, with a shared view and no last actions
    "own": (
        "grid/pass",
        {"learner.agent": "{}:Agent", "learner.last_action": True, "learner.dueling": False},
    ),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    agent = tmp_path_factory.mktemp("own") / "agent.py"
    agent.write_text(OWN_AGENT)
    paths = {}
    for name, (task, changes) in CASES.items():
        changes = {
            key: value.format(agent) if key == "learner.agent" else value for key, value in changes.items()
        }
        folder = random_run(task, tmp_path_factory.mktemp(name), **changes)
        result = CliRunner().invoke(app, ["export", str(folder)], catch_exceptions=False)
        paths[name] = folder / "policy.onnx"
        assert result.output == f"Model: {paths[name]}\n"
    return paths


def random_inputs(policy, teams, rng):
    shapes = {name: (teams, *shape[1:]) for name, shape in policy.shapes.items()}
    values = (
        rng.integers(0, policy.about["levels"], shapes["observations"]) if policy.about["levels"] else None
    )
    inputs = {
        "observations": np.float32(rng.normal(0, 5, shapes["observations"]) if values is None else values),
        "action_mask": rng.random(shapes["action_mask"]) < 0.5,
    }
    inputs["action_mask"][..., -1] |= ~inputs["action_mask"].any(2)
    return inputs | {name: first.repeat(teams, 0) for name, first in policy.carried.items()}


@pytest.mark.parametrize("case", CASES)
def test_picks_the_trained_actions_over_1000_steps(case, models):
    trained, exported = demar.load_policy(models[case].parent), example["ExportedPolicy"](models[case])
    env = Awkward() if case == "masked" else example["open_env"](exported.about, None)
    chosen, seeds, rng = [], count(), np.random.default_rng(0)
    while len(chosen) < 1000:
        observations, infos = env.reset(seed=next(seeds))
        trained.reset()
        exported.reset()
        while env.agents:
            observations = {agent: observations[agent] for agent in env.agents}
            actions = trained.act(observations, infos)
            assert exported.act(observations, infos) == actions
            chosen.append(tuple(actions.values()))
            if exported.about["levels"]:  # greedy play on a grid would repeat one episode
                actions = {agent: rng.integers(4) for agent in actions}
            observations, *_, infos = env.step(actions)
    assert len(set(chosen)) > 3


@pytest.mark.parametrize("case", CASES)
def test_values_of_any_batch_equal_those_of_training(case, models):
    team, policy = load_team(models[case].parent), example["ExportedPolicy"](models[case])
    teams, rng = Teams(team.spec, team.settings), np.random.default_rng(0)
    teams.begin(team.weights, np.zeros(7, np.int64))
    carried = {}
    for _ in range(3):
        inputs = random_inputs(policy, 7, rng) | carried
        actions, q, *memory = policy.session.run(None, inputs)
        expected = teams.q_values(inputs["observations"].astype(team.spec.observation.dtype))
        np.testing.assert_allclose(q, expected, rtol=1e-4, atol=1e-4)
        assert (actions == teams.choose(expected, inputs["action_mask"])).all()
        outputs = dict(zip(["last_actions", "memory"], [actions, *memory], strict=False))
        carried = {name: outputs[name] for name in policy.carried}


def test_an_agent_needs_only_its_own_row(models):
    policy, rng = example["ExportedPolicy"](models["gru"]), np.random.default_rng(0)
    inputs = random_inputs(policy, 5, rng)
    inputs["last_actions"] = rng.integers(5, size=(5, 3))
    inputs["memory"] = rng.random(inputs["memory"].shape, np.float32)
    alone = {name: np.zeros_like(values) for name, values in inputs.items()}
    for name in inputs:
        alone[name][:, 1] = inputs[name][:, 1]
    for whole, own in zip(policy.session.run(None, inputs), policy.session.run(None, alone), strict=True):
        np.testing.assert_array_equal(own[:, 1], whole[:, 1])
        assert (own[:, 0] != whole[:, 0]).any()


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_masks_hold_whatever_the_values(value, models, tmp_path):
    model = onnx.load(models["masked"])
    (mean,) = (node for node in model.graph.node if node.output == ["q_values"])
    mean.output[0] = "true_values"
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(value), "fault"))
    model.graph.node.append(onnx.helper.make_node("Add", ["true_values", "fault"], ["q_values"]))
    onnx.save(model, tmp_path / "faulty.onnx")
    policy = example["ExportedPolicy"](tmp_path / "faulty.onnx")
    inputs = random_inputs(policy, 50, np.random.default_rng(0))
    actions, q = policy.session.run(None, inputs)
    assert not np.isfinite(q).any()
    assert np.take_along_axis(inputs["action_mask"], actions[..., None], 2).all()


def test_the_model_explains_itself(models):
    for case, names in {
        "gru": "observations action_mask last_actions memory actions q_values next_memory",
        "grid": "observations action_mask actions q_values",
    }.items():
        model = onnx.load(models[case])
        onnx.checker.check_model(model, full_check=True)
        values = [*model.graph.input, *model.graph.output]
        assert [value.name for value in values] == names.split()
        assert {value.type.tensor_type.shape.dim[0].dim_param for value in values} == {"batch"}
    about = example["ExportedPolicy"](models["masked"]).about
    assert about["member"] == BEST
    assert about["agents"][1] == {
        "name": "porter",
        "actions": 3,
        "first_action": 1,
        "observation": [{"keys": [], "start": 0, "size": 3, "one_hot": [0]}],
    }
    for path in models.values():
        assert b'.py", line' not in path.read_bytes()


def test_a_description_is_enough_to_flatten_like_gymnasium():
    choices = spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[5, -1], [0, 2]], dtype=np.int8)
    pair = spaces.Tuple([spaces.Discrete(3, start=-2), spaces.MultiBinary([2, 2])])
    space = spaces.Dict({"z": pair, "b": spaces.Box(-1, 1, (2, 3)), "c": choices}, seed=0)
    parts = json.loads(json.dumps(Flattener(space, "It").description()))
    for _ in range(20):
        value, flat = space.sample(), np.zeros(spaces.flatdim(space))
        example["flatten"](value, parts, flat)
        np.testing.assert_array_equal(flat, spaces.flatten(space, value))


@pytest.mark.parametrize(
    ("case", "words", "steps"), [("gru", [], 25), ("masked", [f"{TOYS}:awkward"], 6)], ids=["built_in", "own"]
)
def test_the_example_runs_without_torch(case, words, steps, models):
    result = run([sys.executable, "-X", "importtime", EXAMPLE, models[case], *words])
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout.endswith(f" in {steps} steps\n"), result.stderr[-1000:]
    assert "onnxruntime" in imported and "torch" not in imported


def test_the_example_opens_a_file_as_training_does_and_keeps_its_step_limit(tmp_path):
    (tmp_path / "endless_base.py").write_text(TOYS.read_text())
    (tmp_path / "endless_length.py").write_text("LENGTH = None")
    (tmp_path / "endless.py").write_text(
        "from endless_base import Steady\nfrom .endless_length import LENGTH\nmake = lambda: Steady(LENGTH)"
    )
    task = f"{tmp_path}/endless.py:make"
    folder = random_run(task, tmp_path / "run", env={"max_steps": 7})
    [row] = demar.evaluate(folder, episodes=1).rows
    result = run([sys.executable, EXAMPLE, export(folder), task])
    assert result.stdout == f"Return {row['return']:.4f} in 7 steps\n", result.stderr[-1000:]


@pytest.mark.parametrize("task", ["pettingzoo:{}", "pettingzoo:{}:parallel_env", "{}:parallel_env"])
def test_the_example_opens_a_module(task):
    env = example["open_env"]({"env_args": {"N": 4}}, task.format("mpe2.simple_spread_v4"))
    assert len(env.possible_agents) == 4


def test_a_snapshot_and_member_replace_our_own_file(models, tmp_path, monkeypatch):
    monkeypatch.setattr("demar.onnx_model.trace", lambda step, about: step.weights.numpy().tobytes())
    folder, out = models["gru"].parent, tmp_path / "policy.onnx"
    out.write_bytes(models["grid"].read_bytes())
    CliRunner().invoke(app, ["export", str(folder), "--out", str(out), "--snapshot", "best", "--member", "0"])
    assert out.read_bytes() == load_team(folder, "best", 0).weights.agents.tobytes()


def test_files_of_others_stay(models, tmp_path):
    theirs = onnx.load(models["grid"])
    theirs.producer_name = "pytorch"
    onnx.save(theirs, tmp_path / "theirs.onnx")
    (tmp_path / "notes.onnx").write_text("mine")
    before = contents(tmp_path)
    for name in before:
        with pytest.raises(demar.SettingsError, match="demar did not make it"):
            export(models["grid"].parent, out=tmp_path / name)
    with pytest.raises(demar.RunFolderError, match="not a run folder"):
        export(tmp_path)
    assert contents(tmp_path) == before


def test_a_network_that_fixes_the_batch_size_is_refused(tmp_path):
    (tmp_path / "agent.py").write_text(
        OWN_AGENT.replace("cell(inputs,", "cell(inputs.view(len(inputs), -1),")
    )
    changes = {"learner.agent": f"{tmp_path}/agent.py:Agent", "learner.dueling": False}
    folder = random_run("grid/pass", tmp_path / "run", **changes)
    with pytest.raises(demar.DemarError, match=r"(?s)cannot export.*x.shape\[0\] for len"):
        export(folder)
    assert not (folder / "policy.onnx").exists()


def test_a_changed_environment_is_refused(models):
    changed = Awkward()
    changed.action_spaces["guest"] = spaces.Discrete(9)
    with pytest.raises(demar.RunFolderError, match="actions changed"):
        export(models["masked"].parent, env=changed)


def test_a_missing_library_is_named(models, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    result = CliRunner().invoke(app, ["export", str(models["grid"].parent)])
    assert result.exit_code == 1 and "onnxscript: pip install 'demar[export]'" in result.output
