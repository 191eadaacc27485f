from dataclasses import replace

import numpy as np
import torch

from demar_learner.learner import Learner
from learning import CPU, GRID, REAL, make_settings, random_episodes

SETTINGS = make_settings(env={"normalize_observations": True, "normalize_rewards": True})


def test_running_statistics_equal_those_of_all_the_data():
    spread, centre = np.float32([1, 50, 0.01, 0, 2]), np.float32([0, -7, 100, 0.3, 1])
    episodes = [
        replace(
            episode, obs=episode.obs * spread + centre, state=episode.state + i, rewards=episode.rewards + 5
        )
        for i, episode in enumerate(random_episodes(REAL, 12, np.random.default_rng(0)))
    ]
    learner = Learner(REAL, SETTINGS, CPU)
    for part in (episodes[:1], episodes[1:8], episodes[8:]):
        learner.ingest(part)
    obs, state, rewards = (
        np.concatenate([getattr(episode, name) for episode in episodes]).astype(float)
        for name in ("obs", "state", "rewards")
    )
    weights, deviation = learner.weights(), np.where(spread, obs.std((0, 1)), 1)
    np.testing.assert_allclose(weights.shift, obs.mean((0, 1)), rtol=1e-6)
    np.testing.assert_allclose(weights.scale, 1 / deviation, rtol=1e-6)
    np.testing.assert_allclose(learner.normalizer.reward_factor, np.mean(rewards**2) ** -0.5)
    encode = learner.values.state_encoder
    np.testing.assert_allclose(
        encode(torch.tensor(state).float()).dense, (state - state.mean(0)) / state.std(0), atol=1e-5
    )
    assert encode(torch.tensor([1e6, -1e6] * 3)).dense.tolist() == [10, -10] * 3


def test_integers_and_rewards_that_are_all_zero_are_left_alone():
    learner = Learner(GRID, SETTINGS, CPU)
    episodes = random_episodes(GRID, 3, np.random.default_rng(0))
    learner.ingest([replace(episode, rewards=0 * episode.rewards) for episode in episodes])
    assert learner.normalizer.reward_factor == 1
    assert learner.values.agent.encoder(torch.tensor([0, 1, 2, 2])).dense.tolist() == [-2, 0, 2, 2]
