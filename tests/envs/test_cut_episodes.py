"""What an episode reports when `env.max_steps` cuts it short."""

import numpy as np

from local_envs import open_here, open_scripted


def test_a_cut_zoo_episode_reports_its_latest_infos():
    script = [
        {"infos": {"a": {"distance": 9}}},
        {"infos": {"a": {"distance": 4, "action_mask": [1, 1]}, "b": {"distance": 2}}},
        {"agents": [], "infos": {"success": True}},
    ]
    env = open_scripted(script)
    env.reset(np.zeros(1, np.int64))
    env.step(np.zeros((1, 2), np.int64))
    assert env.outcome(0) == {"distance": 3}


def test_a_cut_grid_episode_is_no_success():
    env = open_here("grid/pass", {})
    env.reset(np.zeros(1, np.int64))
    env.step(np.zeros((1, 2), np.int64))
    assert env.outcome(0) == {"success": 0}
