"""What holds for every built-in task as a `VectorEnv`."""

import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pytest

from demar_core.errors import SettingsError, TaskError
from demar_core.task import Frame
from demar_envs.builtin import BUILTIN_TASKS, open_builtin


def open_short(task, steps):
    return open_builtin(task, {"max_cycles" if task.startswith("mpe/") else "max_steps": steps})


def play(env, seeds, actions):
    """Copies of every frame's arrays."""
    return [astuple(env.reset(seeds))] + [astuple(env.step(joint)) for joint in actions]


def random_actions(env, steps, slots):
    return np.random.default_rng(0).integers(env.spec.actions, size=(steps, slots, env.spec.agents))


@pytest.mark.parametrize("task", BUILTIN_TASKS)
def test_an_episode_depends_only_on_its_seed_and_actions(task):
    env = open_short(task, 12)
    seeds, actions = np.array([5, 2**31 - 1, 0]), random_actions(env, 12, 3)
    together = play(env, seeds, actions)
    for slot in range(3):
        alone = play(env, seeds[[slot]], actions[:, [slot]])
        np.testing.assert_equal(alone, [[array[[slot]] for array in frame] for frame in together])


@pytest.mark.parametrize("task", BUILTIN_TASKS)
def test_the_time_limit_truncates_and_freezes(task):
    env = open_short(task, 4)
    frames = play(env, np.arange(2), random_actions(env, 6, 2))
    assert [Frame(*frame).truncated.tolist() for frame in frames] == [[False] * 2] * 4 + [[True] * 2] * 3
    assert not Frame(*frames[-1]).terminated.any()
    np.testing.assert_equal(frames[6], frames[4])
    outcomes = {
        "mpe": {},
        "grid": {"success": 0},
        "battle": {"success": 0, "dead_allies": 0, "dead_enemies": 0},
    }
    assert env.outcome(0) == outcomes[task.partition("/")[0]]
    for array, blank in zip(frames[-1], astuple(Frame.blank(env.spec, 2)), strict=True):
        assert (array.shape, array.dtype) == (blank.shape, blank.dtype)


def test_a_misspelt_task_gets_a_suggestion():
    with pytest.raises(TaskError, match="Did you mean 'mpe/simple_tag'"):
        open_builtin("mpe/simple_tga", {})


@pytest.mark.parametrize(
    ("task", "args", "message"),
    [
        ("grid/pass", {"sise": 10}, "Did you mean 'env.args.size'"),
        ("grid/pass", {"size": 10.5}, "env.args.size=10.5"),
        ("grid/room", {"max_steps": 0}, "env.args.max_steps=0"),
        ("mpe/simple_tag", {"wiring": "released"}, "Unknown setting 'env.args.wiring'"),
        ("mpe/simple_world", {"max_cycles": 0}, "env.args.max_cycles=0"),
        ("mpe/simple_adversary", {"wiring": "release"}, "Did you mean 'released'"),
        ("mpe/simple_spread", {"N": 0}, "env.args.N=0"),
        ("mpe/simple_spread", {"local_ratio": 1.5}, "env.args.local_ratio=1.5"),
        ("battle/3m", {"allies": "4m"}, "Unknown setting 'env.args.allies'"),
        ("battle/3m", {"sparse": "maybe"}, "env.args.sparse='maybe'"),
        ("battle/custom", {"allies": "3x"}, r"env.args.allies='3x'.* z \(zealot\)"),
        ("battle/custom", {"allies": 3}, "env.args.allies=3: should be counts and letters"),
        ("battle/custom", {"enemies": "0m"}, "env.args.enemies='0m'"),
        ("battle/custom", {"enemies": "60m5z"}, "at most 64 units"),
    ],
)
def test_bad_arguments_are_named(task, args, message):
    with pytest.raises(SettingsError, match=message):
        open_builtin(task, args)


def test_listing_tasks_does_not_import_numba():
    code = "import sys, demar_envs.builtin; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
