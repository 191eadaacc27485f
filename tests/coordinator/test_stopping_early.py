"""`evaluation.stop_after`."""

import numpy as np

from demar_coordinator.coordinator import Coordinator
from demar_core.messages import Diagnostics, Score, Weights
from demar_core.settings import Settings

MEASURES = {"q_true": 1.0}


def coordinator_for(stop_after):
    coordinator = Coordinator(Settings(task="", evaluation={"every": 10, "stop_after": stop_after}))
    coordinator.publish(Weights(*np.zeros((3, 1))))
    return coordinator


def advance(coordinator, steps=10, measures=MEASURES):
    coordinator.record([Score(0, steps, 0.0, 0.0)])
    coordinator.review(Diagnostics(0, {}, None, None, measures))


def evaluate(coordinator, success):
    coordinator.record_evaluation(coordinator.evaluations[0].step, [{"return": 0, "success": success}])


def test_a_run_ends_once_it_has_stayed_solved_and_carries_on_without_the_setting():
    coordinator, ended = coordinator_for(20), []
    for success in (1, 1, 0.9, 1, 1, 1):
        advance(coordinator)
        evaluate(coordinator, success)
        ended.append(coordinator.finished)
    assert ended == [False] * 5 + [True]
    for stop_after in (20, 30, None):
        resumed = coordinator_for(stop_after)
        resumed.restore(coordinator.state())
        assert resumed.finished == (stop_after == 20)


def test_a_cluster_that_has_run_ahead_ends_on_one_more_evaluation():
    coordinator = coordinator_for(10)
    for steps in (10, 10, 3):
        advance(coordinator, steps)
    evaluate(coordinator, 1), evaluate(coordinator, 1)
    assert not coordinator.collected  # or the learner would never report the figures for that evaluation
    advance(coordinator, 2, measures=None)  # it has not heard of the early end yet
    assert not (coordinator.collected or coordinator.evaluations or coordinator.steps_to_evaluation)
    coordinator.review(Diagnostics(0, {}, None, None, MEASURES))
    assert coordinator.collected and not coordinator.finished
    evaluate(coordinator, 0)
    assert coordinator.finished and (coordinator.history[-1]["step"], coordinator.history[-1]["q_true"]) == (
        25,
        1,
    )
