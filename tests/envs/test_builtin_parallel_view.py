import copy

import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete
from pettingzoo.test import parallel_api_test, parallel_seed_test

from demar_core.errors import TaskError
from demar_envs.builtin import BUILTIN_TASKS, MASKED_TASKS
from demar_envs.parallel_view import make_env

DOWN, RIGHT = 1, 3


def everyone(env, action):
    return dict.fromkeys(env.agents, action)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("task", BUILTIN_TASKS)
def test_pettingzoo_accepts_the_task(task):
    parallel_api_test(make_env(task), num_cycles=310)
    if task not in MASKED_TASKS:  # this test ignores masks
        parallel_seed_test(lambda: make_env(task))


@pytest.mark.parametrize("task", BUILTIN_TASKS)
def test_arrays_fit_their_spaces_and_are_copies(task):
    env = make_env(task)
    obs, _ = env.reset(seed=0)
    state = env.state()
    assert env.state_space.contains(state)
    assert all(env.observation_space(agent).contains(obs[agent]) for agent in env.agents)
    assert not np.shares_memory(obs["agent_0"], obs["agent_1"])
    kept = copy.deepcopy((obs, state))
    env.step(everyone(env, 2))
    assert (env.state() != kept[1]).any()
    np.testing.assert_equal((obs, state), kept)


def test_a_seed_fixes_the_later_unseeded_episodes():
    env = make_env("mpe/simple_tag")

    def starts(seed):
        return [tuple(env.reset(seed=given)[0]["agent_0"]) for given in (seed, None, None)]

    assert starts(1) == starts(1)
    assert len({*starts(1), *starts(2)}) == 6


def test_a_grid_reports_its_integer_state_and_success():
    env = make_env("grid/room", size=3)
    env.reset()
    assert env.state_space == env.observation_space("agent_0") == MultiDiscrete([3] * 4)
    assert env.state().tolist() == [1, 1, 0, 0]
    for action in DOWN, DOWN, RIGHT:
        assert env.step(everyone(env, action))[4] == {"agent_0": {}, "agent_1": {}}
    _, *results = env.step(everyone(env, RIGHT))
    assert results == [
        dict.fromkeys(env.possible_agents, value) for value in (1, True, False, {"success": 1})
    ]
    assert env.agents == []


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"agent_0": 0}, "No action was given for agent_1"),
        ({"agent_0": 0, "agent_1": 4}, "agent_1's action is 4.*from 0 to 3"),
        ({"agent_0": -1, "agent_1": 0}, "agent_0's action is -1"),
        ({"agent_0": 0.5, "agent_1": 0}, "agent_0's action is 0.5"),
        ({"agent_0": 0, "agent_1": 0, "agent_2": 0}, "Unknown agent 'agent_2'"),
        ([0, 0], "dict of actions"),
    ],
)
def test_bad_actions_are_refused(actions, message):
    env = make_env("grid/pass")
    env.reset()
    with pytest.raises(TaskError, match=message):
        env.step(actions)


def test_only_a_running_episode_can_step():
    env, actions = make_env("grid/pass", max_steps=1), {"agent_0": 0, "agent_1": 0}
    for too_early in env.state, lambda: env.step(actions):
        with pytest.raises(TaskError, match="call reset"):
            too_early()
    env.reset()
    assert env.step(actions)[4]["agent_0"] == {"success": 0}
    with pytest.raises(TaskError, match="call reset"):
        env.step(actions)
