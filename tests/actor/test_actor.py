from itertools import product

import numpy as np
import pytest

from demar_actor.actor import Actor, draw_members
from demar_core.errors import TaskError
from demar_core.messages import Assignment
from demar_core.task import Frame
from demar_learner.learner import Learner
from demar_networks.team import Teams
from learning import CPU, REAL, VDN, layers_of, make_settings


class Clock:
    """Shows the step and the seed, and pays the step's number. Episodes of even length terminate."""

    spec = REAL

    def __init__(self, length=None, legal=None):
        self._length, self._legal = length, legal

    def reset(self, seeds):
        self._frame, self._rng = Frame.blank(REAL, len(seeds)), np.random.default_rng(seeds)
        self._ends = np.full(len(seeds), self._length) if self._length else 1 + seeds % 6
        self._steps = np.zeros(len(seeds), int)
        self._frame.state[:, 1] = seeds % 1000
        return self._show(np.ones(len(seeds), bool))

    def step(self, actions):
        playing = self._steps < self._ends
        self._steps += playing
        return self._show(playing)

    def _show(self, playing):
        frame, ended = self._frame, self._steps == self._ends
        frame.obs[:], frame.state[:, 0], frame.reward[:] = (
            self._steps[:, None, None],
            self._steps,
            self._steps,
        )
        frame.terminated[:], frame.truncated[:] = ended & (self._ends % 2 == 0), ended & (self._ends % 2 == 1)
        drawn = self._rng.random(frame.legal[playing].shape)
        frame.legal[playing] = self._legal or (drawn < 0.3) | (drawn == drawn.max(2, keepdims=True))
        return frame

    def outcome(self, slot):
        return {"steps": float(self._steps[slot])}


def actor_and_weights(task, tables, **sections):
    """Each member's Q-values are always its row of `tables`."""
    settings = make_settings(len(tables), learner=VDN, **sections)
    learner = Learner(REAL, settings, CPU)
    learner.values.weights.zero_()
    weights = learner.weights()
    head = layers_of(learner.values, learner.values.weights)[0]["head"]
    head.bias.numpy()[:, 0] = tables
    weights.agents[:, 0] = learner.values.weights.numpy()
    return Actor(task, settings), weights


def collect(task, tables=((0, 0, 0, 0),), epsilon=0.0, episodes=40, seed=0, **sections):
    actor, weights = actor_and_weights(task, tables, **sections)
    return actor.collect(Assignment(weights, np.ones(len(tables)) / len(tables), epsilon, (seed,)), episodes)


def test_episodes_keep_their_true_lengths_and_endings():
    episodes = collect(Clock())
    assert {episode.steps for episode in episodes} == {1, 2, 3, 4, 5, 6}
    for episode in episodes:
        steps = list(range(episode.steps + 1))
        assert episode.obs[:, 0, 0].tolist() == episode.state[:, 0].tolist() == steps
        assert episode.rewards.tolist() == steps[1:]
        assert (len(episode.actions) + 1, episode.outcome) == (len(episode.legal), {"steps": episode.steps})
        assert episode.terminated == (episode.steps % 2 == 0)


@pytest.mark.parametrize("is_terminal", [False, True])
@pytest.mark.parametrize(("length", "max_steps"), [(3, None), (8, 3)])
def test_truncation_is_terminal_only_when_asked(is_terminal, length, max_steps):
    episodes = collect(Clock(length), env={"max_steps": max_steps, "timeout_is_terminal": is_terminal})
    assert {(episode.steps, episode.terminated) for episode in episodes} == {(3, is_terminal)}


def test_an_endless_episode_is_reported(monkeypatch):
    monkeypatch.setattr("demar_actor.actor.LONGEST_EPISODE", 20)
    with pytest.raises(TaskError, match=r"env\.max_steps"):
        collect(Clock(1000))


def test_the_best_legal_action_is_chosen_among_any_values():
    extremes = [np.nan, -np.inf, np.finfo(np.float32).min, -1e8, 0, np.inf]
    masks = [mask for mask in product([False, True], repeat=3) if any(mask)]
    values, legal = map(np.array, zip(*product(product(extremes, repeat=3), masks), strict=True))
    actions = Teams(REAL, make_settings()).choose(values.astype(np.float32)[:, None], legal[:, None])[:, 0]
    chosen = np.arange(len(actions)), actions
    assert legal[chosen].all()
    best = np.where(legal & ~np.isnan(values), values, -np.inf).max(1)
    assert (values[chosen] == best)[best >= -1e8].all()


@pytest.mark.parametrize("epsilon", [0.0, 0.5])
def test_no_illegal_action_is_played_whatever_the_q_values(epsilon):
    tables = [[np.nan] * 4, [-np.inf] * 4, [np.inf] * 4, [np.nan, np.inf, -np.inf, 0]]
    for episode in collect(Clock(), tables, epsilon):
        assert np.take_along_axis(episode.legal[:-1], episode.actions[..., None], 2).all()


@pytest.mark.parametrize("epsilon", [0.0, 0.3, 1.0])
def test_each_agent_explores_on_its_own_and_uniformly_over_legal_actions(epsilon):
    episodes = collect(Clock(50, [True, False, True, True]), [[0, 9, 5, -5]], epsilon, episodes=200)
    actions = np.concatenate([episode.actions for episode in episodes])
    chances = np.array([epsilon / 3, 0, 1 - 2 * epsilon / 3, epsilon / 3])
    pairs = np.bincount(4 * actions[:, 0] + actions[:, 2], minlength=16) / len(actions)
    assert pairs == pytest.approx(np.outer(chances, chances).ravel(), abs=0.012)


def test_each_slot_plays_as_its_member():
    episodes = collect(Clock(legal=[True] * 4), np.eye(4))
    assert {episode.member for episode in episodes} == {0, 1, 2, 3}
    assert all((episode.actions == episode.member).all() for episode in episodes)


def test_the_assignments_seed_decides_the_round():
    def played(seed):
        return [(e.member, e.actions.tolist()) for e in collect(Clock(), np.eye(4), 0.5, seed=seed)]

    assert played(1) == played(1) != played(2)


def test_evaluation_plays_every_member_greedily_from_the_same_starts():
    sections = {"actor": {"envs": 4}}
    actor, weights = actor_and_weights(Clock(legal=[True] * 4), np.eye(4)[:3], **sections)
    episodes = list(actor.evaluate(weights, (7,), 5))
    assert all((episode.actions == episode.member).all() for episode in episodes)
    starts = [[e.state[0, 1] for e in episodes if e.member == member] for member in range(3)]
    assert starts[0] == starts[1] == starts[2] and len(set(starts[0])) == 5


@pytest.mark.parametrize("slots", [1, 7])
def test_every_slot_draws_members_by_their_chances_and_a_round_is_as_even_as_can_be(slots):
    rng, selection = np.random.default_rng(0), np.array([0, 0.5, 0.15, 0, 0.35, 0])
    is_member = np.array([draw_members(selection, slots, rng) for _ in range(4000)])[..., None] == np.arange(
        6
    )
    np.testing.assert_allclose(is_member.mean(0), np.tile(selection, (slots, 1)), atol=0.03)
    assert (abs(is_member.sum(1) - slots * selection) < 1).all()
