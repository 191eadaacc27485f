"""Whole runs learn tasks whose best return is known."""

import pytest

import demar
from small_runs import TOYS


@pytest.mark.parametrize("method", ["demar", "qmix", "vdn"])
def test_an_awkward_pettingzoo_task_is_solved(tmp_path, method):
    settings = {"method": method, "steps": 2400, "actor.epsilon_steps": 1000, "learner.target_period": 20}
    settings["env.workers"] = 1
    result = demar.train(f"{TOYS}:awkward", out=tmp_path, progress=False, threads=1, **settings)
    assert result.metrics[-1]["return"] == pytest.approx(6, abs=0.2)  # random play gets 2.6


@pytest.mark.parametrize("explore", ["population", "count"])
def test_a_small_sparse_grid_is_solved(tmp_path, explore):
    settings = {
        "env": {"args": {"size": 4, "max_steps": 40}},
        "actor": {"epsilon_steps": 2000},
        "learner": {"updates_per_episode": 2},
        "evaluation": {"every": 1000},
    }
    result = demar.train(
        "grid/room", explore=explore, out=tmp_path, progress=False, threads=1, steps=9000, **settings
    )
    assert result.metrics[0]["train_return"] < 0.5  # nearly random play
    assert result.metrics[-1]["train_return"] > 0.9
    assert result.metrics[-1]["success"] == 1


def test_without_rewards_nothing_depends_on_them_but_they_are_reported(tmp_path):
    settings = {"env.reward_free": True, "steps": 1000, "explore": "none", "env.workers": 0}
    result = demar.train(f"{TOYS}:steady", out=tmp_path, progress=False, threads=1, method="vdn", **settings)
    assert result.metrics[-1]["train_return"] > 1
    assert abs(result.metrics[-1]["q_tot"]) < 0.3
