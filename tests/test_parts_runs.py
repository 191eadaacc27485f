"""Whole runs with a user's parts, in a population and with ensembles."""

import runpy

import numpy as np
import pytest
import torch

import demar
from demar.saved_team import load_team
from small_runs import saved_weights, train_small, untimed_metrics
from toy_parts import EXAMPLE_PARTS, EXAMPLES

pytestmark = pytest.mark.usefixtures("no_charts")

TASK = "mpe/simple_spread"
RANDOM_BONUS = {"bonus": "toy_parts:Counts", "bonus_args": {"noise": 1.0}}


@pytest.mark.parametrize(("task", "parts"), [(TASK, EXAMPLE_PARTS), ("grid/pass", RANDOM_BONUS)])
def test_resume_is_exact(task, parts, tmp_path):
    whole = train_small(task, tmp_path / "whole", steps=400, learner=parts, evaluation={"every": 200})
    first = train_small(task, tmp_path / "resumed", steps=200, learner=parts, evaluation={"every": 200})
    torch.rand(1)  # nothing may depend on the process's random state
    resumed = train_small(task, first.path, steps=400, learner=parts, evaluation={"every": 200})
    assert 0 < first.metrics[-1]["updates"] < whole.metrics[-1]["updates"]
    assert saved_weights(resumed) == saved_weights(whole)
    assert untimed_metrics(resumed) == untimed_metrics(whole)


def test_a_cluster_trains_them_and_its_policy_plays_as_the_plain_modules_do(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    parts = EXAMPLE_PARTS | {"agent": "examples/own_parts.py:LstmAgent"}
    changes = {"env.normalize_observations": False, "learner.last_action": False}
    run = train_small(TASK, tmp_path / "run", steps=600, actors=2, learner=parts, **changes)
    assert run.metrics[-1]["updates"] > 0

    team, policy, env = load_team(run), demar.load_policy(run), demar.make_env(TASK)
    observations, _ = env.reset(seed=0)
    sizes = type("Sizes", (), {"inputs": team.spec.observation.size + 3, "actions": 5})
    modules = []
    for row in torch.from_numpy(team.weights.agents[0]):
        modules.append(runpy.run_path("examples/own_parts.py")["LstmAgent"](sizes, width=8))
        for parameter in modules[-1].parameters():  # the documented layout
            parameter.data = row[: parameter.numel()].view(parameter.shape)
            row = row[-(-parameter.numel() // 16) * 16 :]
    memories = [torch.zeros(3, 16)] * len(modules)
    while env.agents:
        inputs = torch.cat([torch.tensor(np.stack(list(observations.values()))), torch.eye(3)], 1)
        q, memories = zip(
            *(net(inputs, memory) for net, memory in zip(modules, memories, strict=True)), strict=True
        )
        actions = policy.act(observations)
        assert list(actions.values()) == sum(q).argmax(1).tolist()
        observations, *_ = env.step(actions)
