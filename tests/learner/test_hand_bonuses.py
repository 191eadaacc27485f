"""Each method's bonuses and weights, against values worked out by hand."""

from dataclasses import replace
from math import exp, log

import numpy as np
import pytest
import torch

from demar_learner.batch import pack
from demar_learner.exploration.baselines.cds import identity_divergence, identity_reward
from demar_learner.exploration.baselines.dvd import behaviours, log_volume
from demar_learner.exploration.baselines.emc import prediction_error
from demar_learner.exploration.baselines.same import bins_of, variable_shares
from demar_learner.learner import Learner
from demar_learner.mirror import FIRST, STEPS
from learning import CPU, GRID, REAL, make_settings, random_episode

A, B, C = [0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0]


def walk(member, states, actions, spec=GRID, reward=0.0):
    """With all nine joint actions legal."""
    episode = random_episode(spec, len(actions), np.random.default_rng(0), member)
    episode.state[:], episode.actions[:], episode.legal[:], episode.rewards[:] = states, actions, True, 0
    episode.rewards[-1] = reward
    return episode


WALKS = [walk(0, [A, B, B, C], [[0, 1], [1, 0], [1, 1]]), walk(1, [A, B, C], [[0, 1], [2, 1]])]


def taught(explore, episodes=WALKS, spec=GRID, population=None, **others):
    """A learner of two members that has taken the episodes, and a batch of each member's first."""
    learner = Learner(spec, make_settings(2, explore=explore, population=population, **others), CPU)
    learner.ingest(episodes)
    firsts = np.array([pool.entries[:1] for pool in learner.mirror.pools[:2]])
    return learner, pack(learner.mirror.columns, firsts[..., FIRST], firsts[..., STEPS])


def first_members(values, batch):
    return values[0, batch.is_step[0]].tolist()


COUNTS = [3**-0.5, 3**-0.5, 2**-0.5]  # B was reached three times, and C twice
OWN_AND_OTHERS = [-log(own / 4) - log(1 / 2 + 1 / 3) for own in (3, 3, 2)]
CHOICES = [log(11 / 3), log(12 / 2), log(12 / 2)]
CURIOSITY = [(6**-0.5 + second**-0.5) / 2 for second in (4, 4, 3)]
INFLUENCE = [log(2) / 2, 0, log(2) / 2]  # action 1 moved the second agent in two of four attempts


@pytest.mark.parametrize(
    ("explore", "population", "terms"),
    [
        ("population", {}, [OWN_AND_OTHERS, CHOICES]),
        ("population", {"objective": "vanilla"}, [[log(6 / 4), log(6 / 4), log(6 / 3)], CHOICES]),
        ("population", {"constraint": "vanilla"}, [OWN_AND_OTHERS, [log(10 / 2), log(10), log(10)]]),
        ("count", {}, [COUNTS]),
        ("raw-count", {}, [COUNTS]),
        ("dvd", {}, [COUNTS]),
        ("eiti", {}, [CURIOSITY, INFLUENCE]),
    ],
)
def test_counted_bonuses(explore, population, terms):
    learner, batch = taught(explore, population=population)
    found = [first_members(term.bonus(batch), batch) for term in learner.exploration.recipe.terms]
    np.testing.assert_allclose(found, terms, rtol=1e-5)


def test_the_entropy_of_the_table_is_its_mean_surprise():
    measures = taught("population")[0].diagnostics(with_measures=True).measures
    assert measures["mixture_entropy"] == pytest.approx((2 * log(11 / 3) + 3 * log(12 / 2)) / 5)


def test_distances_under_both_objectives():
    line = replace(REAL, agents=2, state=replace(REAL.state, size=1))
    places = [[[0]] + [[-1]] * 6, [[0]] + [[1]] * 6]  # their deviation is 1, and each has five twins
    episodes = [walk(member, states, [[0, 0]] * 6, line) for member, states in enumerate(places)]
    for objective, wanted in (("member-aware", log(1) + log(1 + 2)), ("vanilla", log(1))):
        learner, batch = taught("population", episodes, line, {"objective": objective})
        bonus = learner.exploration.recipe.terms[0].bonus
        assert first_members(bonus(batch), batch) == pytest.approx([wanted] * 6, abs=1e-3)
    batch["state"][:] = 4
    assert first_members(bonus(batch), batch) == pytest.approx([log(1 + 3)] * 6)  # the other member's


def test_same_favours_the_variable_that_is_explored_least_evenly():
    uneven = -(0.75 * log(0.75) + 0.25 * log(0.25)) / log(2)
    share = exp(-uneven) / (exp(-uneven) + exp(-1))
    assert variable_shares(np.array([[3, 1, 0], [0, 4, 0], [2, 0, 2]])) == pytest.approx(
        [share, 0, 1 - share]
    )

    episodes = [walk(0, [A, B, B, C], [[0, 0]] * 3), walk(1, [A, [0, 0, 1, 0]], [[0, 0]])]
    learner, batch = taught("same", episodes)
    whole, parts = (first_members(term.bonus(batch), batch) for term in learner.exploration.recipe.terms)
    assert whole == pytest.approx([2**-0.5, 2**-0.5, 1])
    assert parts == pytest.approx([share * 3**-0.5 + (1 - share) * 2**-0.5] * 3)


def test_same_puts_real_numbers_in_bins():
    assert bins_of(np.array([0, 0.006, 0.007, -1, 1e9, -1e9])).tolist() == [64, 64, 65, 40, 127, 0]


def set_outputs(learner, source, name, **layers):
    """Zero a predictor but for the first entries of some weights, and the biases of its head."""
    predictor = getattr(learner.exploration.sources[source], name)
    predictor._optimizer.weights.zero_()
    with torch.no_grad():
        predictor._layers["head"].bias.fill_(layers.pop("bias", 0))
        for layer, weight in layers.items():
            predictor._layers[layer].weight[0, 0, 0, 0] = weight


def test_rnd_is_the_mean_squared_error_on_the_standardised_next_state():
    line = replace(REAL, agents=2, state=replace(REAL.state, size=1))
    episodes = [walk(member, [[10], [30], [10], [30]], [[0, 0]] * 3, line) for member in (0, 1)]
    learner, batch = taught("rnd", episodes, line)
    set_outputs(learner, "rnd", "_teacher", input=1, hidden=1, head=3)  # its first output is 3 relu(x)
    set_outputs(learner, "rnd", "_student", bias=1)
    high, low = (31 + (3 - 1) ** 2) / 32, 1
    assert first_members(learner.exploration.recipe.terms[0].bonus(batch), batch) == [high, low, high]


def test_emc_is_the_mean_distance_from_ten_times_the_soft_values():
    predicted, q = torch.tensor([[[[13.0, 24], [0, 1]]]]), torch.tensor([[[[1.0, 2], [0, 0]]]])
    assert prediction_error(predicted, q).item() == pytest.approx((5 + 1) / 2)

    learner, batch = taught("emc")
    curiosity = learner.exploration.sources["emc"]
    curiosity._vdn.target.zero_(), curiosity._optimizer.weights.zero_()
    curiosity._soft_target["head"].bias[:] = torch.tensor([0.3, 0.4, 0, 0, 0, 0.1])
    assert first_members(curiosity.bonus(batch), batch) == pytest.approx([(5 + 1) / 2] * 3)


def test_cds_rewards_actions_and_observations_that_give_an_identity_away():
    q = torch.tensor([[2 * log(3), 0, 99], [0, 2 * log(3), 99]]).view(2, 1, 1, 1, 3)
    divergence = identity_divergence(q, torch.tensor([True, True, False]).view(1, 1, 1, 3))
    assert divergence.item() == pytest.approx(0.75 * log(0.75 / 0.5) + 0.25 * log(0.25 / 0.5))
    errors = torch.tensor([[[2.0, 4]]]), torch.tensor([[[3.0, 3]]])
    assert identity_reward(*errors, torch.tensor([[[0.5, 0]]])).item() == (3 - 1 + 0.5 + 3 - 2) / 2

    still = [replace(episode, obs=np.zeros_like(episode.obs)) for episode in WALKS]
    learner, batch = taught("cds", still)
    learner.values.weights.zero_()  # so all identities act alike
    set_outputs(learner, "cds", "_with", bias=1), set_outputs(learner, "cds", "_without", bias=2)
    assert first_members(learner.exploration.recipe.terms[0].bonus(batch), batch) == [4 * 4 - 0.5 * 4] * 3


def test_dvd_measures_the_volume_between_policies():
    legal = torch.tensor([True, True])
    for scale in (0.01, 100):  # either way, the values are one deviation from their mean
        policy = behaviours(scale * torch.tensor([3.0, 1]), legal)
        assert policy[0].item() == pytest.approx(1 / (1 + exp(-2)), abs=1e-4)
    apart, own = exp(-1), 1 + 1e-4  # squared distances of 2 between three certain choices
    volume = log_volume(torch.eye(3).view(3, 1, 1, 3))
    assert volume.item() == pytest.approx(log((own - apart) ** 2 * (own + 2 * apart)), rel=1e-5)


@pytest.mark.parametrize("centre", [True, False])
def test_an_explicit_weight_multiplies_the_bonus(centre):
    learner, batch = taught("count", population={"count_weight": 2, "centre": centre})
    wanted = 2 * (np.array(COUNTS) - centre * np.mean(COUNTS))
    np.testing.assert_allclose(first_members(learner.exploration.bonus(batch), batch), wanted, atol=1e-6)


@pytest.mark.parametrize(
    ("reward", "env", "prize"),
    [(0, {}, 10 / 4), (-3, {}, 10 / 4), (7, {}, 7), (7, {"reward_free": True}, 10 / 4)],
)
def test_an_automatic_weight_sets_the_spread_by_the_best_return(reward, env, prize):
    episodes = [WALKS[0], walk(1, [A, B, C], [[0, 1], [2, 1]], reward=reward)]
    population, settings = {"count_weight": None, "spread": 0.3}, {"reward_scale": 4, "gamma": 0.8}
    learner, batch = taught("count", episodes, population=population, learner=settings, env=env)
    # Three of the five steps have the lower bonus, so the two values are 5 / sqrt(6) deviations apart.
    gap = 5 / 6**0.5 * 0.3 * prize * (1 - 0.8)
    assert first_members(learner.exploration.bonus(batch), batch) == pytest.approx(
        [-gap / 3, -gap / 3, 2 * gap / 3], rel=1e-4
    )


def test_a_bonus_that_has_not_varied_is_not_magnified():
    episodes = [walk(member, [A, state], [[0, 0]]) for member, state in enumerate((B, C))]
    learner, batch = taught("count", episodes, population={"count_weight": None, "centre": False})
    assert not learner.exploration.bonus(batch).any()
