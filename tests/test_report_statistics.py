"""The statistics against SciPy and hand-computed values."""

import numpy as np
import pytest
from scipy import stats

from demar.report.statistics import STATISTICS, stratified_iqm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def estimate(name, scores):
    return STATISTICS[name](np.array(scores, float)[:, None], 20_000)[:, 0]


def scipy_interval(*strata):
    """`bootstrap` resamples each of its samples on its own, which is what stratifying means."""

    def iqm(*samples, axis):
        return stats.trim_mean(np.concatenate(samples, axis), 0.25, axis)

    return stats.bootstrap(
        strata, iqm, n_resamples=20_000, method="percentile", random_state=1
    ).confidence_interval


@pytest.mark.parametrize("runs", range(2, 14))
def test_the_iqm_of_each_point_is_scipys_trimmed_mean(runs):
    values = np.random.default_rng(runs).exponential(size=(runs, 7))
    np.testing.assert_allclose(STATISTICS["iqm"](values, 10)[0], stats.trim_mean(values, 0.25))


def test_the_interval_of_each_point_is_scipys_percentile_bootstrap():
    values = np.random.default_rng(0).normal(size=(10, 3))
    expected = np.transpose([scipy_interval(column) for column in values.T])
    np.testing.assert_allclose(STATISTICS["iqm"](values, 20_000)[1:], expected, atol=0.04)


def test_runs_are_resampled_within_their_tasks():
    tasks = np.random.default_rng(0).normal([[0], [3], [4], [9]], size=(4, 6))
    iqm, *interval = stratified_iqm(list(tasks))
    assert iqm == pytest.approx(stats.trim_mean(tasks.ravel(), 0.25))
    np.testing.assert_allclose(interval, scipy_interval(*tasks), atol=0.03)
    assert np.ptp(scipy_interval(tasks.ravel())) > 2 * np.ptp(interval)


def test_more_runs_do_not_make_a_task_weigh_more():
    # As if the second task had 0, 0, 0.2, 0.2: the middle half is 0.2, 0.2, 0.6, 0.8.
    assert stratified_iqm([np.array([0.6, 0.8, 1, 1]), np.array([0, 0.2])])[0] == pytest.approx(0.45)


def test_the_papers_statistics():
    np.testing.assert_allclose(estimate("median", [9, 1, 4, 2, 100, 3]), [3.5, 2.25, 7.75])
    # t is 4.3027 at two degrees of freedom, and the deviation is 2.
    np.testing.assert_allclose(estimate("mean", [1, 3, 5]), [3, -1.9683, 7.9683], atol=1e-4)


@pytest.mark.parametrize("name", STATISTICS)
def test_one_run_has_no_interval_and_a_gap_no_estimate(name):
    np.testing.assert_equal(estimate(name, [7]), [7, np.nan, np.nan])
    assert np.isnan(estimate(name, [])).all()
    assert np.isnan(estimate(name, [1, 2, 3, 4, np.nan])).all()


def test_a_task_with_one_run_leaves_no_interval():
    np.testing.assert_equal(stratified_iqm([np.array([1.0]), np.array([0.0, 0.0])]), [0.5, np.nan, np.nan])
