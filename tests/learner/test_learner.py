from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from demar_core.errors import SettingsError
from demar_learner.footprint import check_memory, replay_rows
from demar_learner.learner import Learner
from learning import CPU, GRID, REAL, VDN, make_settings, random_episode, random_episodes


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def catch_up(learner):
    while learner.is_behind():
        learner.tick()


@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize("rate", [0.1, 1, 2.5])
@pytest.mark.parametrize("round_size", [1, 7])
def test_updates_per_episode_follow_the_setting_from_warm_up_on(rng, members, rate, round_size):
    settings = make_settings(members, learner=VDN | {"updates_per_episode": rate}, replay={"warmup": 3})
    learner, episodes = Learner(REAL, settings, CPU), random_episodes(REAL, 42, rng, members)
    for end in range(round_size, 43, round_size):
        learner.ingest(episodes[end - round_size : end])
        catch_up(learner)
        owed = rate * max(0, end - 2 * members)
        assert owed - members < learner.updates <= owed + 1e-6


def test_a_member_that_is_warming_up_is_untouched_and_blocks_nobody(rng):
    learner = Learner(REAL, make_settings(2, explore="population", replay={"warmup": 3}), CPU)
    before = learner.weights().agents
    learner.ingest([random_episode(REAL, 4, rng, member) for member in (0, 1, 1, 0, 1, 1)])
    catch_up(learner)
    assert learner.updates == 2
    assert (learner.weights().agents != before).any((1, 2)).tolist() == [False, True]


def test_members_share_no_gradients_and_no_clip(rng):
    own, other = random_episode(REAL, 5, rng), random_episode(REAL, 5, rng, member=1)

    def weights_after(*episodes):
        learner = Learner(REAL, make_settings(2), CPU)
        learner.ingest(list(episodes))
        for _ in range(3):
            learner.tick()
        return learner.values.weights

    calm = weights_after(own, other)
    wild = weights_after(own, replace(other, obs=-other.obs, rewards=1e4 * other.rewards))
    assert [torch.equal(*rows) for rows in zip(calm, wild, strict=True)] == [True, False]


def test_a_batch_holds_the_members_own_episodes_and_a_share_of_anyones_successes(rng):
    learner = Learner(REAL, make_settings(2, learner={"batch_size": 8}, replay={"success_share": 0.25}), CPU)

    def lengths():
        return (learner.sample(np.ones(2, bool))["lengths"] - 1).tolist()

    learner.ingest([random_episode(REAL, 2, rng, member=0), random_episode(REAL, 3, rng, member=1)])
    assert lengths() == [[2] * 8, [3] * 8]
    learner.ingest([random_episode(REAL, 5, rng, member=1, success=True)])
    learner.ingest([random_episode(REAL, 3, rng, member=1) for _ in range(16)])  # the success outlives these
    assert lengths() == [[5] * 2 + [2] * 6, [5] * 2 + [3] * 6]


@pytest.mark.parametrize(
    ("env", "wanted"), [({}, 3), ({"normalize_rewards": True}, 3), ({"reward_free": True}, 0)]
)
def test_q_tot_settles_on_the_true_value_in_the_tasks_units(rng, env, wanted):
    learning = VDN | {"gamma": 0.5, "reward_scale": 2, "learning_rate": 0.02, "target_period": 10}
    learner = Learner(REAL, make_settings(learner=learning, env=env), CPU)
    episode = random_episode(REAL, 2, rng, terminated=True)
    episode.rewards[:], episode.actions[:], episode.legal[:] = (0, 4), 0, (True, False, False, False)
    learner.ingest([episode])  # its steps are worth 2 and 4
    for _ in range(200):
        before = learner.diagnostics().sums["q_tot"]
        learner.tick()
    assert learner.diagnostics().sums["q_tot"] - before == pytest.approx(wanted, abs=0.1)


@pytest.mark.parametrize("spec", [REAL, GRID])
@pytest.mark.parametrize("saved_after", [0, 3])
def test_a_restored_learner_carries_on_exactly(rng, spec, saved_after):
    settings = make_settings(
        2,
        explore="population",
        env={"normalize_observations": True, "normalize_rewards": True},
        learner={"target_period": 4},
        replay={"capacity": 3, "success_share": 0.25},
    )
    rounds = [random_episodes(spec, 4, rng, members=2) for _ in range(6)]

    def train(learner, rounds):
        scores = []
        for episodes in rounds:
            scores += learner.ingest(episodes)
            catch_up(learner)
        return scores, vars(learner.diagnostics()), vars(learner.weights()), learner.values.state()

    original, restored = Learner(spec, settings, CPU), Learner(spec, settings, CPU)
    train(original, rounds[:saved_after])
    state, segments = original.snapshot()
    restored.restore(deepcopy(state), segments)
    np.testing.assert_equal(train(restored, rounds[saved_after:]), train(original, rounds[saved_after:]))


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"replay": {"capacity": 10**12}}, "replay.capacity"),
        ({"members": 128, "learner": {"hidden": 4096, "agent_nets": 128}}, "learner.hidden"),
        ({"members": 128, "learner": {"batch_size": 65_536, "hidden": 64, "agent_nets": 128}}, "batch_size"),
    ],
)
def test_a_run_that_cannot_fit_in_memory_is_refused_with_the_setting_to_lower(changes, advice):
    check_memory(REAL, make_settings(), CPU)
    with pytest.raises(SettingsError, match=f"GB of memory.*{advice}"):
        check_memory(REAL, make_settings(**changes), CPU)


def test_replay_stays_within_the_memory_that_was_planned(rng):
    settings, episode = make_settings(replay={"capacity": 300}), random_episode(REAL, REAL.episode_steps, rng)
    learner = Learner(REAL, settings, CPU)
    learner.ingest([replace(episode, outcome={"success": 1.0})] * settings.replay.successes)
    for _ in range(75):
        learner.ingest([episode] * 16)
    assert len(learner.mirror.columns["obs"]) <= 1.25 * replay_rows(REAL, settings) + 1


def test_an_empty_round_has_no_scores():
    assert Learner(GRID, make_settings(explore="population"), CPU).ingest([]) == []


def test_without_rewards_successes_are_not_favoured(rng):
    learner = Learner(GRID, make_settings(env={"reward_free": True}), CPU)
    learner.ingest([random_episode(GRID, 3, rng, success=True)])
    assert [pool.added for pool in learner.mirror.pools] == [1, 0]
