"""The diagnostics against plain equations, the warning of a value out of range, and demar-auto."""

import re
from copy import deepcopy

import numpy as np
import pytest
import torch

from demar_learner import inspector
from demar_learner.learner import Learner
from demar_learner.probe import returns_to_go
from demar_learner.sampling import draw_subsets
from demar_learner.steering import Steering, next_pressure, reached_discount, relative_gap
from demar_learner.value_range import remedy
from learning import (
    CPU,
    GRID,
    REAL,
    VDN,
    make_batch,
    make_settings,
    make_values,
    random_episode,
    random_episodes,
    whole,
)
from plain_update import mix, unpack, unroll


def paying(rewards, terminated=False, member=0):
    episode = random_episode(REAL, len(rewards), np.random.default_rng(0), member, terminated)
    episode.rewards[:] = rewards
    return episode


def measures(learner):
    return learner.diagnostics(with_measures=True).measures


@pytest.mark.parametrize(
    ("terminated", "gamma", "wanted"),
    [(True, 0.5, [1.5, 1, 2, 4]), (False, 0.5, [2, 2, 4, 8]), (False, 1.0, [5, 4, 4, 4])],
)
def test_returns_go_on_past_a_time_limit_but_not_past_the_end(terminated, gamma, wanted):
    assert returns_to_go(np.array([1.0, 0, 0, 4]), terminated, gamma).tolist() == wanted


def test_a_steady_reward_under_a_time_limit_is_worth_its_endless_sum():
    learner = Learner(REAL, make_settings(), CPU)
    learner.ingest([paying([1] * 8)])
    assert measures(learner)["q_true"] == pytest.approx(100)


@pytest.mark.parametrize("spec", [REAL, GRID])
@pytest.mark.parametrize("mixer", [{}, {"mixer": "qatten", "agent": "mlp"}, VDN])
def test_estimates_and_sensitivity_equal_the_plain_equations(spec, mixer):
    settings = make_settings(2, learner={"agent_nets": 2, "reward_scale": 4} | mixer)
    learner, episodes = Learner(spec, settings, CPU), random_episodes(spec, 5, np.random.default_rng(1), 2)
    learner.ingest(episodes)
    by_member = [[], []]
    for episode in episodes:
        agents, mixers = unpack(learner.values.weights[episode.member].double(), learner.values.ensembles)
        ensemble = [unroll(spec, settings.learner, network, episode) for network in agents]
        for t, actions in enumerate(episode.actions.tolist()):
            q = (sum(values[t] for values in ensemble) / 2)[range(spec.agents), actions].requires_grad_()
            q_tot = sum(mix(spec, settings.learner, f, q, episode.state[t])[0] for f in mixers) / len(mixers)
            slope = torch.autograd.grad(q_tot, q)[0].mean()
            by_member[episode.member].append([q_tot.item() / 4, q.mean().item() / 4, slope.item()])
    wanted = np.mean([np.mean(steps, 0) for steps in by_member], 0)
    found = measures(learner)
    assert [found[name] for name in ("q_estimate", "q_agent", "sensitivity")] == pytest.approx(wanted, 1e-4)


def test_only_the_newest_episodes_of_members_that_have_played_are_measured():
    learner = Learner(REAL, make_settings(3, learner={"batch_size": 1}), CPU)
    learner.ingest([paying([value], True, member=1) for value in range(21)])
    assert measures(learner)["q_true"] == np.mean(range(13, 21))


@pytest.mark.parametrize("env", [{}, {"noise": "uniform", "noise_form": "redrawn"}])
def test_measuring_changes_nothing(env):
    def weights(measured):
        learner = Learner(REAL, make_settings(2, explore="population", env=env), CPU)
        for seed in range(3):
            learner.ingest(random_episodes(REAL, 4, np.random.default_rng(seed), 2))
            learner.tick()
            learner.diagnostics(with_measures=measured)
        return learner.weights().agents

    assert np.array_equal(weights(True), weights(False))


@pytest.mark.parametrize(
    ("bias", "words"),
    [(50, "Q_tot is 1.*allow only -2 to 6.*demar tune"), (-50, "Lower learner.learning_")],
)
def test_a_value_out_of_range_is_told_in_its_first_round_and_until_it_is_back(bias, words):
    learner = Learner(REAL, make_settings(learner=VDN | {"gamma": 0.5, "target_period": 1}), CPU)
    learner.ingest([paying([-1, 3, 0])])

    def after_a_tick(shift):
        learner.values.agent_layers["head"].bias.detach().add_(shift)
        learner.tick()
        return learner.diagnostics(with_measures=True)

    assert [after_a_tick(0).warning for _ in range(3)] == [""] * 3
    out = after_a_tick(bias)
    assert re.search(words, out.warning) and out.measures["q_out_of_range"] == 1
    assert after_a_tick(bias).warning == out.warning
    back = after_a_tick(-2 * bias)
    assert (back.warning, back.measures["q_out_of_range"]) == ("", 0)


def test_the_range_follows_rewards_that_are_found_later():
    learner = Learner(REAL, make_settings(learner=VDN | {"gamma": 0.5, "target_period": 1}), CPU)
    learner.ingest([paying([0, 0])])
    assert measures(learner)["q_high"] == 0
    learner.ingest([paying([0, 100])])
    learner.values.agent_layers["head"].bias.detach().add_(50)
    for _ in range(4):
        learner.tick()
        assert learner.diagnostics().warning == ""


@pytest.mark.parametrize(("all_end", "steps"), [(True, 1.5), (False, 2)])
def test_the_range_is_narrower_where_every_episode_ends(all_end, steps):
    learner = Learner(REAL, make_settings(learner={"gamma": 0.5}), CPU)
    learner.ingest([paying([-12], True), paying([8], all_end)])
    assert (measures(learner)["q_low"], measures(learner)["q_high"]) == (-12 * steps, 8 * steps)


def test_undiscounted_values_without_an_end_get_their_own_remedy():
    assert "timeout_is_terminal" in remedy(False, make_settings(learner={"gamma": 1}))


def test_the_gap_is_relative_to_the_returns():
    assert relative_gap(np.array([4.0, 9.0]), np.array([1.0, 7.0])) == 2.5 / 5
    assert relative_gap(np.ones(2), np.zeros(2)) == 0


@pytest.mark.parametrize(
    ("pressure", "gap", "wanted"),
    [(0.5, 0.2, 0.45), (0.5, -0.4, 0.45), (0, 0.75, 0.15), (0, -1, -0.15), (0, 99, 0.3), (-0.9, -99, -1)],
)
def test_pressure_answers_gaps_either_way_and_otherwise_fades(pressure, gap, wanted):
    assert next_pressure(pressure, gap) == pytest.approx(wanted)


@pytest.mark.parametrize("td_lambda", [0, 0.6, 1])
def test_the_reached_discount_gives_what_exact_backups_of_a_steady_reward_reach(td_lambda):
    value = 0.0
    for copies in range(5):
        target = value
        for _ in range(500):
            target = 1 + 0.9 * ((1 - td_lambda) * value + td_lambda * target)
        value = target
        assert 1 / (1 - reached_discount(0.9, td_lambda, copies)) == pytest.approx(value)


def test_each_member_is_steered_by_its_own_gap():
    settings = make_settings(learner={"mixers": 4, "mixer_subset": 2, "regularizer": 0.01})
    steering = Steering(settings.learner, 3)
    for _ in range(9):
        for member, estimate in enumerate([9.0, 1.0, -9.0]):
            steering.steer(member, np.array([estimate]), np.ones(1), rewards=np.array([0.1, -0.3]))
    assert steering.mixer_subsets.tolist() == [4, 2, 1]
    assert steering.regularizers == pytest.approx([5e-4 * 30, 5e-4, 5e-4 / 30])
    steering.steer(1, np.ones(1), np.ones(1), rewards=np.array([1000.0]))
    assert steering.regularizers[1] == 0.01


def test_subsets_of_several_sizes_hold_that_many_networks():
    subsets = draw_subsets(3, 5, np.array([1, 4, 2]), np.random.default_rng(0))
    assert [len(set(subset)) for subset in subsets.tolist()] == [1, 4, 2]


def test_a_steered_regularizer_weighs_like_a_set_one():
    rng = np.random.default_rng(0)
    batch = make_batch(*(whole(random_episodes(REAL, 2, rng)) for _ in range(2)))
    subsets = np.zeros((2, 1), int), np.zeros((2, 1), int)

    def losses(setting, steered=None):
        values = make_values(REAL, make_settings(2, learner={"regularizer": setting}))
        return values.loss(batch, batch["rewards"], *subsets, regularizer=steered)[0].tolist()

    steered = losses(9.0, torch.tensor([0.5, 0.0])[:, None, None])
    assert steered == pytest.approx([losses(0.5)[0], losses(0.0)[1]])


def test_a_steered_learner_resumes_exactly(monkeypatch):
    monkeypatch.setattr(inspector, "LOOK_EPISODES", 6)
    settings = make_settings(2, learner={"adaptive": True, "mixers": 4})

    def train(learner, seeds):
        for seed in seeds:
            episodes = random_episodes(REAL, 4, np.random.default_rng(seed), 2)
            for episode in episodes:
                episode.rewards[:] = -abs(episode.rewards)
            learner.ingest(episodes)
            learner.tick()
        return measures(learner), learner.values.state()

    original, restored = Learner(REAL, settings, CPU), Learner(REAL, settings, CPU)
    train(original, range(5))
    state, segments = original.snapshot()
    restored.restore(deepcopy(state), segments)
    wanted = train(original, range(5, 9))
    np.testing.assert_equal(train(restored, range(5, 9)), wanted)
    assert wanted[0]["mixer_subset"] > 2  # values near 0 are too high for these rewards
