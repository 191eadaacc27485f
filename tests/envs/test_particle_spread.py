"""`mpe/simple_spread` against mpe2 itself."""

import numpy as np
import pytest
from mpe2 import simple_spread_v4

from demar_envs.builtin import open_builtin
from demar_envs.parallel_view import ParallelView


@pytest.mark.parametrize("args", [{}, {"N": 5, "local_ratio": 0.2, "max_cycles": 40}, {"N": 1}])
def test_whole_episodes_equal_mpe2(args):
    env = open_builtin("mpe/simple_spread", args)
    ours, theirs = ParallelView("mpe/simple_spread", env), simple_spread_v4.parallel_env(**args)
    assert ours.possible_agents == theirs.possible_agents
    assert ours.state_space == theirs.state_space
    assert ours.observation_space("agent_0") == theirs.observation_space("agent_0")
    assert ours.action_space("agent_0") == theirs.action_space("agent_0")
    rng, collisions = np.random.default_rng(0), 0
    for seed in range(6):
        ours.reset()
        theirs.reset(seed=seed)
        bodies = theirs.unwrapped.world.entities
        for body in bodies:
            body.state.p_pos *= 0.4  # crowded, so that agents collide
        env.world.position[0] = [body.state.p_pos for body in bodies]
        while theirs.agents:
            actions = {agent: int(rng.integers(5)) for agent in theirs.agents}
            obs, rewards, *flags = ours.step(actions)
            expected_obs, expected_rewards, *expected_flags = theirs.step(actions)
            for agent in actions:
                np.testing.assert_allclose(obs[agent], expected_obs[agent], atol=1e-5)
            np.testing.assert_allclose(ours.state(), theirs.state(), atol=1e-5)
            assert rewards == pytest.approx(dict(expected_rewards), abs=1e-5)
            assert flags == expected_flags
            collisions += np.ptp(list(expected_rewards.values())) > 0
        assert not ours.agents
    assert collisions > 5 or args.get("N") == 1


def test_team_reward_is_the_mean():
    env = open_builtin("mpe/simple_spread", {"local_ratio": 0.25})
    env.reset(np.array([0]))
    env.world.position[0] = [(0, 0), (0.2, 0), (1, 1), (0, 0), (0, -1), (1, 2)]
    assert env.step(np.zeros((1, 3), np.int64)).reward[0] == pytest.approx(-0.75 * 2 - 0.25 * 2 / 3)


def test_agents_on_one_spot_stay_finite():
    env = open_builtin("mpe/simple_spread", {})
    env.reset(np.array([0]))
    env.world.position[:] = 0
    assert not env.step(np.zeros((1, 3), np.int64)).state.any()
