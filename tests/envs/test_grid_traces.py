"""The grids against episodes recorded in CMAE's own environments."""

import json
from pathlib import Path

import numpy as np
import pytest

from demar_envs.builtin import open_builtin

TRACES = Path(__file__).resolve().parents[3] / "shared" / "traces"


@pytest.mark.skipif(not TRACES.is_dir(), reason="no recorded episodes in ../shared/traces")
@pytest.mark.parametrize("name", ["pass", "secret_room", "push_box"])
def test_grid_replays_recorded_episodes(name):
    env = open_builtin(f"grid/{name}", {})
    episodes = json.loads((TRACES / f"{name}.json").read_text())["episodes"]
    assert episodes
    for episode in episodes:
        assert env.reset(np.array([0])).state[0].tolist() == episode["initial_state"]
        steps = zip(episode["actions"], episode["states"], episode["rewards"], episode["done"], strict=True)
        for step, (actions, state, reward, done) in enumerate(steps):
            frame = env.step(np.array([actions]))
            played = frame.state[0].tolist(), frame.reward[0], frame.terminated[0], frame.truncated[0]
            assert played == (state, reward, reward == 1, done and reward == 0), (episode["name"], step)
