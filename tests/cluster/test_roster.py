"""Who plays which evaluation, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from demar_coordinator.evaluation import Evaluation
from demar_coordinator.roster import SILENCE, Roster


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def roster(clock):
    roster = Roster(lambda: clock.now)
    for actor in "abc":
        roster.hear(actor, 0)
    return roster


@pytest.fixture
def due():
    return [Evaluation(None, {"step": step}, 0, [1.0]) for step in (100, 200)]


def test_each_evaluation_goes_to_one_free_actor_oldest_first(roster, due):
    assert [roster.assign(actor, due) for actor in "aabc"] == [due[0], None, due[1], None]


def test_one_that_has_results_is_not_played_again(roster, due):
    due[0].results = [{"return": 1.0}]
    assert roster.assign("a", due) is due[1]


def test_an_actor_keeps_its_evaluation_until_it_falls_silent(roster, due, clock):
    roster.assign("a", due[:1])
    clock.now = SILENCE - 1
    roster.hear("a", 100)
    clock.now += SILENCE - 1
    roster.hear("b", 0)
    assert (roster.count(), roster.assign("b", due[:1])) == (2, None)
    clock.now += 1
    assert (roster.count(), roster.assign("b", due[:1])) == (1, due[0])


def test_orders_that_never_arrived_are_given_again(roster, due):
    roster.assign("a", due)
    roster.hear("a", 0)
    assert roster.assign("b", due) is due[0]


def test_an_actor_that_leaves_frees_its_evaluation_and_gets_no_other(roster, due):
    roster.assign("a", due)
    roster.forget("a")
    assert (roster.count(), roster.assign("a", due), roster.assign("b", due)) == (2, None, due[0])
