import json

import numpy as np
import pytest

from demar_coordinator.population import Population, selection_probabilities
from demar_core.messages import Score
from demar_core.settings import PopulationSettings


def population_of(*histories, **settings):
    """A history lists a member's episodes as (steps, task return, bonus)."""
    population = Population(PopulationSettings(size=len(histories), **{"history": 2} | settings))
    for member, history in enumerate(histories):
        for episode in history:
            population.record(Score(member, *episode))
    return population


def test_two_members_are_always_one_deviation_either_side_of_their_mean():
    better = 0.8 / (1 + np.exp(-2)) + 0.1
    assert selection_probabilities(np.array([3.0, 50.0]), 1.0, 0.2) == pytest.approx([1 - better, better])


@pytest.mark.parametrize("merit", [0.0, 0.1, -1e9])
def test_equal_merits_give_a_uniform_choice(merit):
    assert selection_probabilities(np.full(3, merit), 1.0, 0.2) == pytest.approx([1 / 3] * 3)


def test_a_low_temperature_leaves_the_others_their_uniform_share():
    assert selection_probabilities(np.array([1.0, 3.0, 2.0]), 1e-6, 0.3) == pytest.approx([0.1, 0.8, 0.1])


def test_selection_follows_the_formula_over_the_last_episodes():
    forgotten = (5, 1000.0, 1000.0)
    histories = [
        [forgotten, (10, 0.0, 8.0), (10, 1.0, 6.0)],
        [(2, 1.0, 1.0), (4, 1.0, 1.0)],
        [(20, 0.0, 9.0), (14, 0.0, 5.0)],
    ]
    # The usual bonus is 30 / 60 per step.
    merits = np.array([(1 + 14 - 10) / 2, (2 + 2 - 3) / 2, (0 + 14 - 17) / 2])
    weights = np.exp((merits - merits.mean()) / merits.std() / 2)
    population = population_of(*histories, temperature=2, uniform_share=0.3)
    assert population.selection() == pytest.approx(0.7 * weights / weights.sum() + 0.1)


def test_a_short_win_beats_a_long_episode_of_ordinary_bonuses():
    assert population_of([(10, 1.0, 10.0)] * 2, [(300, 0.0, 300.0)] * 2).selection().argmax() == 0


def test_members_take_turns_until_each_has_a_full_history():
    win, loss = (5, 1.0, 0.0), (5, 0.0, 0.0)
    assert population_of([], [], []).selection() == pytest.approx([1 / 3] * 3)
    assert population_of([win], [], []).selection().tolist() == [0, 0.5, 0.5]
    assert population_of([win] * 5, [loss], [win] * 2).selection().tolist() == [0, 1, 0]


def test_the_best_member_has_the_best_task_return_and_bonuses_only_break_ties():
    assert population_of([(5, 0.0, 99.0)], [(5, 1.0, 0.0)], [(5, 0.5, 9.0)]).best() == 1
    assert population_of([(5, 1.0, 1.0)], [(5, 1.0, 3.0)], [(5, 1.0, 2.0)]).best() == 1


def test_a_member_that_has_not_played_is_not_the_best():
    assert population_of([], [(5, -100.0, 0.0)], []).best() == 1


def test_a_restored_population_forgets_its_episodes_in_the_same_order():
    original = population_of([(5, 9.0, 1.0), (5, 0.0, 2.0)], [(3, 1.0, 0.5)] * 2, [(4, 2.0, 0.0)] * 2)
    restored = population_of([], [], [])
    restored.restore(json.loads(json.dumps(original.state())))
    for population in (original, restored):
        population.record(Score(0, 5, 0.0, 0.0))
    assert restored.selection().tolist() == original.selection().tolist()
    assert restored.best() == original.best() == 2


def test_without_rewards_the_task_return_does_not_steer_selection():
    population = Population(PopulationSettings(size=2, history=1), reward_free=True)
    population.record(Score(member=0, steps=10, task_return=100.0, bonus=1.0))
    population.record(Score(member=1, steps=10, task_return=0.0, bonus=2.0))
    assert population.selection().argmax() == 1
