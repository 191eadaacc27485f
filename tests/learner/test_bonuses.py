"""Each bonus against a slow, literal version."""

from collections import Counter
from copy import deepcopy
from dataclasses import replace
from math import log, prod

import numpy as np
import pytest
import torch

from demar_core.errors import SettingsError
from demar_core.task import Features
from demar_learner.exploration.mixture_network import MixtureNetwork
from demar_learner.exploration.mixture_table import table_surprise
from demar_learner.exploration.nearest import as_references, neighbour_distances
from demar_learner.exploration.neighbours import Neighbours, random_projection, reference_rows
from demar_learner.learner import Learner
from demar_networks.inputs import Encoder
from demar_networks.kernels import cpu
from learning import CPU, GRID, REAL, make_batch, make_settings, random_episode, random_episodes, whole

STATE_TERM, POLICY_TERM = {"state_weight": 2, "policy_weight": 0}, {"state_weight": 0, "policy_weight": 2}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def arrivals(episodes):
    return Counter(tuple(state) for episode in episodes for state in episode.state[1:].tolist())


def count_bonus(episodes, members, episode, t):
    return arrivals(episodes)[tuple(episode.state[t + 1])] ** -0.5


def state_bonus(episodes, members, episode, t):
    state = tuple(episode.state[t + 1])
    others = [arrivals(e for e in episodes if e.member == member) for member in range(members)]
    own = others.pop(episode.member)
    bonus = -log((own[state] + 1) / (own.total() + 1))
    if others:
        rho = np.mean([visits[state] / max(visits.total(), 1) for visits in others])
        bonus -= log(rho + 1 / (1 + sum(visits.total() for visits in others)))
    return bonus


def table_bonus(episodes, members, episode, t):
    state = episode.state[t].tolist()
    taken = [e.actions[i].tolist() for e in episodes for i in range(e.steps) if e.state[i].tolist() == state]
    return -log((taken.count(episode.actions[t].tolist()) + 1) / (len(taken) + prod(episode.legal[t].sum(1))))


def distance_bonus(episodes, members, episode, t):
    """While all states still fit among the references."""
    deviation = np.concatenate([e.state[1:] for e in episodes]).std(0)
    distances = [[], []]
    for e in episodes:
        distances[e.member != episode.member] += [
            np.linalg.norm((e.state[i + 1] - episode.state[t + 1]) / deviation)
            for i in range(e.steps)
            if e is not episode or i != t
        ]
    return sum(log(1 + sorted(some)[4]) for some in distances if some)


@pytest.mark.parametrize(
    ("spec", "explore", "weights", "members", "playing", "literal"),
    [
        (GRID, "count", {"count_weight": 2}, 2, 2, count_bonus),
        (GRID, "population", STATE_TERM, 1, 1, state_bonus),
        (GRID, "population", STATE_TERM, 3, 3, state_bonus),
        (GRID, "population", STATE_TERM, 3, 2, state_bonus),
        (GRID, "population", POLICY_TERM, 2, 2, table_bonus),
        (REAL, "population", STATE_TERM, 1, 1, distance_bonus),
        (REAL, "population", STATE_TERM, 2, 1, distance_bonus),
        (REAL, "population", STATE_TERM, 2, 2, distance_bonus),
        (REAL, "population", STATE_TERM, 4, 3, distance_bonus),
    ],
)
def test_scores_hold_the_weighted_bonus_of_every_step(rng, spec, explore, weights, members, playing, literal):
    learner = Learner(spec, make_settings(members, explore=explore, population=weights), CPU)
    episodes = random_episodes(spec, 30, rng, playing)
    learner.ingest(episodes[:20])
    for episode, score in zip(episodes[20:], learner.ingest(episodes[20:]), strict=True):
        wanted = 2 * sum(literal(episodes, members, episode, t) for t in range(episode.steps))
        assert score.bonus == pytest.approx(wanted, rel=1e-4)
        assert (score.member, score.steps, score.task_return) == (
            episode.member,
            episode.steps,
            episode.task_return,
        )


def test_training_rewards_hold_fresh_bonuses_centred_on_each_members_steps(rng, monkeypatch):
    settings = make_settings(2, explore="population", population=STATE_TERM, learner={"reward_scale": 10})
    learner, episodes = Learner(GRID, settings, CPU), random_episodes(GRID, 20, rng, members=2)
    for episode in episodes:
        learner.ingest([episode])
    seen, update = [], learner.values.update
    monkeypatch.setattr(
        learner.values, "update", lambda *given, **plan: seen.append(given) or update(*given, **plan)
    )
    learner.tick()
    ((batch, rewards),) = seen
    # No two steps have the same reward, so it tells which step a row holds.
    bonus_of = {e.rewards[t]: 2 * state_bonus(episodes, 2, e, t) for e in episodes for t in range(e.steps)}
    for member, is_step in enumerate(batch.is_step):
        task = batch["rewards"][member, is_step].numpy()
        bonus = np.array([bonus_of[reward] for reward in task])
        np.testing.assert_allclose(rewards[member, is_step], 10 * (task + bonus - bonus.mean()), atol=1e-3)


@pytest.mark.parametrize("spec", [GRID, REAL])
def test_statistics_change_on_collection_only(rng, spec):
    learner = Learner(spec, make_settings(2, explore="population"), CPU)
    learner.ingest(random_episodes(spec, 6, rng, members=2))
    before = deepcopy(learner.exploration.state())
    for _ in range(3):
        learner.tick()
    np.testing.assert_equal(learner.exploration.state(), before)


def test_distinct_states_and_heat_maps(rng):
    learner = Learner(GRID, make_settings(2), CPU)
    states = np.int16([[0, 0, 0, 0], [2, 0, 0, 1], [2, 0, 0, 1], [2, 0, 2, 0]])
    learner.ingest([replace(random_episode(GRID, 3, rng, member=1), state=states)])
    assert learner.diagnostics().states_visited == 3
    assert learner.diagnostics().heat.tolist() == [[[0, 0, 0]] * 3, [[0, 0, 4], [2, 0, 0], [0, 0, 0]]]


def test_counting_real_states_is_refused():
    with pytest.raises(SettingsError, match="repeat exactly"):
        Learner(REAL, make_settings(explore="count"), CPU)


def test_the_table_copes_with_more_joint_actions_than_a_float_can_count():
    surprise = table_surprise(torch.ones(1, 1), torch.ones(1, 1), torch.ones(1, 1, 27, 36, dtype=torch.bool))
    assert surprise.item() == pytest.approx(27 * log(36) - log(2))


def test_the_fifth_neighbour_is_never_the_query_itself():
    points = torch.tensor([[0.1, 1.1, 3.1, 7.1, 15.1, 31.1, 63.1], [1.1] * 6 + [9], [1, 2, 3, 4, 5, 6, 7]])
    is_present = torch.arange(7) < torch.tensor([[7], [7], [5]])
    references = as_references(points[..., None], is_present)
    spread, repeated, too_few = neighbour_distances(torch.tensor([[[1.1], [1.6]]]), references[None])[0]
    assert spread.tolist() == pytest.approx([30, 13.5])
    assert repeated.tolist() == pytest.approx([0, 0.5], abs=1e-5)
    assert not too_few.any()


def test_the_other_members_give_references_in_turn():
    assert reference_rows([3, 0, 1, 3], 4).tolist() == [
        [[0, 1, 2, -1], [3, 4, 5, 6]],
        [[-1, -1, -1, -1], [0, 3, 4, 1]],
        [[3, -1, -1, -1], [0, 4, 1, 5]],
        [[4, 5, 6, -1], [0, 3, 1, 2]],
    ]


def test_the_projection_keeps_distances(rng):
    differences = rng.standard_normal((500, 200))
    projected = differences @ random_projection(200, rng)
    ratios = np.linalg.norm(projected, axis=1) / np.linalg.norm(differences, axis=1)
    assert projected.shape == (500, 32)
    assert ratios.mean() == pytest.approx(1, abs=0.03) and ratios.std() < 0.15


def test_saved_samples_of_wide_states_give_the_literal_bonus_and_resume_exactly(rng):
    spec = replace(REAL, state=Features(50))
    episodes = [random_episode(spec, 150, rng, number % 3) for number in range(9)]
    for episode in episodes:
        episode.state[:] = 1000 + episode.state * np.arange(50)  # far from 0, and one feature is constant
    unbroken, resumed = (Neighbours(50, 3, CPU, np.random.default_rng(7)) for _ in range(2))
    for episode in episodes:
        unbroken.record(episode, {})
    samples = [unbroken.state()[member]["columns"]["states"] for member in "012"]
    resumed.restore({str(m): {"seen": 450, "columns": {"states": rows}} for m, rows in enumerate(samples)})
    batch = make_batch(*(whole([episode]) for episode in episodes[:3]))
    assert torch.equal(resumed.bonus(batch), unbroken.bonus(batch))

    deviation = np.concatenate(samples).std(0, dtype=np.float64)
    embedding = random_projection(50, np.random.default_rng(7).spawn(1)[0])[1:] / deviation[1:, None]
    for member, bonuses in enumerate(resumed.bonus(batch)):
        others = np.concatenate([rows[:128] for m, rows in enumerate(samples) if m != member])
        wanted = np.zeros(150)
        for t, state in enumerate(episodes[member].state[1:]):
            for references in (samples[member], others):
                distances = np.linalg.norm((references - state)[:, 1:] @ embedding, axis=1)
                wanted[t] += log(1 + np.sort(distances[distances > 0])[4])
        np.testing.assert_allclose(bonuses[:-1], wanted, rtol=1e-4)


def test_the_mixture_network_learns_that_actions_go_together(rng):
    spec = replace(REAL, agents=2)
    mixture = MixtureNetwork(spec, Encoder(spec.observation, False, CPU), cpu, CPU, rng)

    def played(first, second):
        episode = random_episode(spec, len(first), rng)
        episode.legal[:], episode.actions[:] = [True, True, True, False], np.stack([first, second], 1)
        return episode

    def surprise(episode):
        return mixture.bonus(make_batch(whole([episode])))[0, :-1].mean().item()

    for _ in range(250):  # the first agent picks one of three legal actions, and the second copies it
        actions = rng.integers(3, size=50)
        mixture.record(played(actions, actions), {})
    assert surprise(played(actions, actions)) == pytest.approx((log(3) + 0) / 2, abs=0.08)
    assert 2 < surprise(played(actions, (actions + 1) % 3)) < -log(1e-4)


def test_the_mixture_network_is_a_distribution_over_legal_joint_actions(rng):
    mixture = MixtureNetwork(REAL, Encoder(REAL.observation, False, CPU), cpu, CPU, rng)
    episode, joint = random_episode(REAL, 1, rng), torch.cartesian_prod(*[torch.arange(4)] * 3)
    obs, legal = (torch.tensor(values[0]).repeat(64, 1, 1) for values in (episode.obs, episode.legal))
    chances = mixture.log_probabilities(obs, legal, joint).sum(1).exp()
    assert chances.sum().item() == pytest.approx(1)
    assert (chances > 0).sum() == prod(episode.legal[0].sum(1)) < 64


@pytest.mark.parametrize(("reward_free", "left"), [(False, 0.95**6), (True, 1)])
def test_bonuses_fade_for_the_member_that_succeeds(rng, reward_free, left):
    episodes = [random_episode(GRID, 4, rng, member, success=member == 1) for member in (0, 1) * 6]

    def last_bonuses(fade):
        env, population = {"reward_free": reward_free}, {"fade": fade}
        learner = Learner(GRID, make_settings(2, explore="population", population=population, env=env), CPU)
        return np.array([score.bonus for score in learner.ingest(episodes)[-2:]])

    np.testing.assert_allclose(last_bonuses(True), last_bonuses(False) * [1, left], rtol=1e-5)
