"""The search rule and its reading of metrics, on made-up results."""

import pytest

from demar.tuning.outcomes import Ending, Stable, Unstable, instability, rows_until, stable_outcome
from demar.tuning.search import Candidate, search
from made_up_runs import rows_of

QMIX = Candidate()


def exploded(loss=1.0, ending=Ending.ABOVE):
    return Unstable(ending, 100, loss)


def biased(score, error=0.0):
    return Stable(score, error, q_estimate=20, q_true=10)


def searched(world, usual=0.002):
    """The candidates tried, as (regulariser, H, N_H, K), and the search's end."""
    outcomes = {}
    while not (state := search(outcomes, usual)).conclusion:
        assert not outcomes.keys() & state.rounds[-1].candidates, "a trial is asked for twice"
        outcomes |= {each: world(each) for each in state.rounds[-1].candidates}
    return [(each.regularizer, *each.mixers, each.agent_nets[0]) for each in outcomes], state


def test_a_task_without_overestimation_takes_two_trials_and_keeps_qmix():
    tried, end = searched(lambda each: Stable(5.0 + 0.1 * each.mixers[0], error=0.5))
    assert tried == [(0, 1, 1, 1), (0, 3, 2, 1)]
    assert end.choice == QMIX and "cannot be told" in end.conclusion


def test_mixers_that_clearly_play_better_are_kept():
    _, end = searched(lambda each: Stable(5.0 * each.mixers[0], error=0.5))
    assert end.choice == Candidate(0, (3, 2)) and "highest return" in end.conclusion


def test_the_regulariser_rises_until_q_holds_and_mixers_may_do_with_less():
    def world(each):
        holds = each.regularizer * each.mixers[0] > 0.1
        return Stable(10 - 10 * each.regularizer) if holds else exploded()

    tried, end = searched(world)
    assert tried == [*((alpha, 1, 1, 1) for alpha in (0, 0.01, 0.05, 0.2)), (0.2, 3, 2, 1), (0.05, 3, 2, 1)]
    assert end.choice == Candidate(0.05, (3, 2))


@pytest.mark.parametrize(
    ("loss", "first"), [(1.5e-3, 2e-5), (0.2, 0.002), (6, 0.05), (1e6, 20_000), (None, 8e-5)]
)
def test_the_first_regulariser_follows_the_scale_of_the_loss(loss, first):
    assert search({QMIX: exploded(loss)}, 1e-4).rounds[-1].candidates == (Candidate(first),)


def test_the_regulariser_falls_while_that_pays():
    scores = {0.01: 1.0, 0.002: 4.0, 0.0004: 4.1}
    tried, end = searched(
        lambda each: Stable(scores[each.regularizer], 0.2) if each.regularizer else exploded()
    )
    assert [trial[:2] for trial in tried] == [(0, 1), (0.01, 1), (0.002, 1), (0.0004, 1), (0.0004, 3)]
    assert end.choice == Candidate(0.0004)


def test_agent_networks_come_last_and_only_while_bias_remains():
    tried, end = searched(lambda each: biased(each.mixers[1]) if each.agent_nets == (1, 1) else Stable(9))
    assert tried == [(0, 1, 1, 1), (0, 3, 2, 1), (0, 10, 4, 1), (0, 10, 9, 1), (0, 10, 9, 3)]
    assert end.choice == Candidate(0, (10, 9), (3, 2))
    tried, _ = searched(lambda each: biased(1) if each.mixers[0] < 10 else Stable(1))
    assert tried[-1] == (0, 10, 4, 1)


def test_ensembles_stop_growing_once_they_cost_return_and_the_bias_is_named():
    tried, end = searched(lambda each: biased(-each.mixers[0] - each.agent_nets[0]))
    assert tried == [(0, 1, 1, 1), (0, 3, 2, 1), (0, 1, 1, 3)]
    assert end.choice == QMIX and "still overestimated" in end.conclusion


def test_larger_ensembles_are_no_answer_to_a_q_that_is_too_low():
    tried, end = searched(lambda each: exploded(ending=Ending.BELOW))
    assert max(trial[1] for trial in tried) == 3 and max(trial[3] for trial in tried) == 1
    assert end.choice is None


def test_where_no_regulariser_suffices_ensembles_join_the_largest_that_leaves_the_mixer_working():
    def world(each):
        if each.mixers == (10, 4):
            return Stable(1)
        return Unstable(Ending.ABOVE, 900, 1.0, is_muted=True) if each.regularizer > 0.1 else exploded()

    tried, end = searched(world)
    assert [trial[0] for trial in tried] == [0, 0.01, 0.05, 0.2, 0.05, 0.01, 0.05]
    assert end.choice == Candidate(0.05, (10, 4)) and "only stable" in end.conclusion


def test_a_hopeless_task_ends_without_a_choice():
    tried, end = searched(lambda each: exploded(ending=Ending.DIVERGED))
    assert (len(tried), tried[-1][1:], end.choice) == (11, (10, 9, 10), None)


def q_rows(*estimates):
    """The rewards allow -10 to 10, and the losses are 1, 2, 3..."""
    count, flags = len(estimates), [int(abs(value) > 10) for value in estimates]
    columns = {"q_low": [-10] * count, "q_high": [10] * count, "loss": range(1, count + 1)}
    return rows_of([0] * count, late=0, q_estimate=estimates, q_out_of_range=flags, **columns)


@pytest.mark.parametrize(
    ("estimates", "is_whole", "diverged_at", "expected"),
    [
        ((1, 2, 3, 20, 30), False, None, None),
        ((1, 2, 3, 20, 30, 40), False, None, Unstable(Ending.ABOVE, 400, 2)),
        ((1, 2, 3, 20, 30, 40, 1), True, 900, Unstable(Ending.ABOVE, 400, 2)),
        ((1, -20), True, None, Unstable(Ending.BELOW, 200, 1)),
        ((40, 30, 20, 15, 5), True, None, None),
        ((1, 20, 30, 1, 40, 1), True, None, None),
        ((1, 2, 3, 20), False, 450, Unstable(Ending.DIVERGED, 450, 2)),
        ((), False, 50, Unstable(Ending.DIVERGED, 50, None)),
    ],
)
def test_instability(estimates, is_whole, diverged_at, expected):
    assert instability(q_rows(*estimates), is_whole, diverged_at) == expected


@pytest.mark.parametrize(("slopes", "expected"), [([1, 1e-4, 1e-4, 5], True), ([1, 1e-4, 0.01, 5], False)])
def test_a_mixer_is_muted_if_its_sensitivity_is_often_tiny(slopes, expected):
    assert instability(rows_of([0] * 4, sensitivity=slopes), False, 500).is_muted == expected


def test_a_longer_run_counts_up_to_the_steps_asked_for():
    assert [row["step"] for row in rows_until(rows_of([0] * 5), 200)] == [103, 203]


def test_a_score_is_from_the_last_quarter_of_each_seed():
    runs = [
        rows_of([99] * 6 + late, q_estimate=[9] * 6 + [4, 6], q_true=[2] * 8) for late in ([1, 1], [3, 3])
    ]
    assert stable_outcome(runs) == Stable(2, pytest.approx(1), 5, 2, 0, q_fall=4)


@pytest.mark.parametrize(
    ("estimate", "true", "width", "fall", "expected"),
    [
        (13, 10, 0, 0, True),
        (12, 10, 0, 0, False),
        (-30, -70, 0, 0, True),
        (-30, -70, 0, 5, False),  # it only lags
        (0.4, 0, 100, 0, False),
        (0.6, 0, 100, 0, True),
        (None, None, 0, 0, False),
    ],
)
def test_overestimation(estimate, true, width, fall, expected):
    assert Stable(0, 0, estimate, true, width, fall).overestimates == expected
