"""`demar check`, `demar tasks`, and the example of a user's own environment."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

import demar
from demar.cli import app
from demar_envs.builtin import BUILTIN_TASKS
from small_runs import TOYS

ARRAYS = TOYS.with_name("array_envs.py")
EXAMPLE = f"{Path(__file__).parent.parent}/examples/rendezvous.py:Rendezvous"
HERE = {"env.workers": 0}


def test_figures_of_a_task():
    findings = demar.check(f"{TOYS}:Awkward", episodes=203, **HERE, replay={"capacity": 100, "successes": 1})
    assert findings.lengths == [6] * 203
    assert sum(findings.returns) / 203 == pytest.approx(23 / 9, abs=0.15)
    assert findings.breaches == findings.advice == []
    values = 101 * 7 * 4 * (3 * 5 + 9)  # episodes, situations, bytes, observations and state
    assert values < findings.replay_bytes < 3 * values


def test_every_breach_is_listed_with_a_remedy():
    faults = {
        "get_obs": "[[np.nan, 0], [0]]",
        "get_avail_actions": "np.zeros((2, 3))",
        "step": "None, usual[1], {}",
    }
    words = [f'env.args.{name}="{value}"' for name, value in faults.items()]
    result = CliRunner().invoke(app, ["check", f"{ARRAYS}:Broken", "env.workers=1", *words])
    breaches = [line for line in result.stdout.splitlines() if line.startswith("Breach")]
    assert result.exit_code == 1 and len(breaches) == 4
    for remedy in ("Return one every time", "division by zero", "declared shape", "action that does nothing"):
        assert sum(remedy in line for line in breaches) == 1
    assert "2, with up to 3 actions" in result.stdout


def test_a_breach_that_stops_play_follows_those_before_it():
    args = {"get_state": "None", "step": "usual if self.steps < 3 else 1"}
    first, last = demar.check(f"{ARRAYS}:Broken", env={"workers": 0, "args": args}).breaches
    assert "state at step 2" in first and "step() must return" in last


def test_an_endless_task_is_a_breach():
    [breach] = demar.check(
        f"{TOYS}:Steady", episodes=1, env={"workers": 0, "args": {"length": None}}
    ).breaches
    assert "Set env.max_steps" in breach


@pytest.mark.parametrize(
    ("task", "args", "advice"),
    [
        (f"{ARRAYS}:Guess", {}, "may not repeat"),  # in this process, nothing seeds its global generators
        (f"{TOYS}:Steady", {"length": 30}, "reach 30. Try env.normalize_observations"),
        (f"{TOYS}:Paying", {"pay": {1: 500}, "most": 500}, "reach 500. Try env.normalize_rewards"),
        (f"{TOYS}:Paying", {"pay": {}, "most": 0}, "--explore population"),
    ],
)
def test_advice(task, args, advice):
    [given] = demar.check(task, env={"workers": 0, "args": args}).advice
    assert advice in given


def test_instances_that_differ_are_noticed_and_repeat_from_the_seed():
    first, second = (demar.check(f"{ARRAYS}:Drawn", episodes=2, env={"workers": 1}) for _ in range(2))
    assert first.returns == second.returns and "may not repeat" in first.advice[0]


def test_a_task_that_cannot_start_is_an_error():
    with pytest.raises(demar.TaskError, match="There is no file"):
        demar.check("absent.py:make", env={"workers": 1})


def test_a_builtin_task_passes():
    result = CliRunner().invoke(app, ["check", "battle/3m", "--episodes", "2"])
    assert result.exit_code == 0
    assert "30 values; units: moves, enemies, allies, own" in result.stdout


def test_tasks_are_listed():
    words = CliRunner().invoke(app, ["tasks"]).stdout.split()
    assert {*BUILTIN_TASKS, "smac:3m", "smacv2:zerg_20_vs_23", "grf:academy_counterattack_hard"} <= set(words)


def test_the_example_is_learnt(tmp_path):
    assert sum(demar.check(EXAMPLE, episodes=200, **HERE).successes) < 30
    settings = {
        "steps": 4000,
        "method": "vdn",
        "threads": 1,
        "actor.epsilon_steps": 2000,
        "learner.target_period": 20,
        "learner.hidden": 16,
        "learner.learning_rate": 0.005,
        "learner.batch_size": 16,
    }
    assert demar.train(EXAMPLE, out=tmp_path, progress=False, **settings, **HERE).metrics[-1]["success"] > 0.7
