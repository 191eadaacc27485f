"""Puts a task's runs on common steps, and sums each variant up as curves and scores."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from demar.report.grouping import Task
from demar.report.measures import OVERFLOW, Measure
from demar.report.runs import Run
from demar.report.statistics import CURVE_RESAMPLES, SCORE_RESAMPLES, Statistic, stratified_iqm
from demar_core.arrays import Array

_MOST_POINTS = 200


@dataclass(frozen=True)
class Outcome:
    """One metric of one variant."""

    values: dict[Run, Array]
    """At the task's steps [T], for the runs that have any."""
    scores: dict[Run, float]
    score: Array
    """Centre, low and high [3]."""
    curve: Array
    """The same at each step [3, T], and NaN beyond the variant's longest run."""


@dataclass(frozen=True)
class Measured:
    """One metric on one task."""

    measure: Measure
    worst: float
    best: float
    outcomes: dict[str, Outcome]


@dataclass(frozen=True)
class TaskScores:
    task: Task
    steps: Array
    scored_step: int
    """One of `steps`."""
    metrics: dict[str, Measured]

    def held(self, label: str) -> int:
        """How many runs are scored by an evaluation from before the scored step."""
        return sum(
            not run.failure and 0 < run.last_step < self.scored_step for run in self.task.variants[label]
        )


@dataclass(frozen=True)
class Overall:
    tasks: list[TaskScores]
    """Those that have the metric."""
    scores: dict[str, Array]
    """Centre, low and high [3], for each variant that has scores on all of them."""
    absent: list[str]
    """The other variants."""

    def runs(self, label: str) -> list[Run]:
        return [run for scores in self.tasks for run in scores.task.variants[label]]


def score_task(task: Task, measures: list[Measure], statistic: Statistic, step: int | None) -> TaskScores:
    """By default, scores are taken at the smallest budget, so that no variant has had more steps."""
    settings = [run.settings for run in task.runs if run.settings]
    reach = max(run.reach for run in task.runs)
    # A run that stopped because it was solved would have ended there under any larger budget.
    budgets = [run.settings.steps for run in task.runs if run.settings and not run.is_solved]
    scored_step = min(reach, step or min(budgets, default=reach))
    every = max((each.evaluation.every for each in settings), default=1)
    stride = every * max(1, ceil(reach / every / _MOST_POINTS))
    steps = np.union1d(np.arange(stride, reach, stride), [scored_step, reach])

    metrics = {}
    for measure in measures:
        seen = np.hstack([run.metrics.get(measure.name, []) for run in task.runs])
        if np.isfinite(seen).any():
            worst, best = measure.extremes(seen[np.isfinite(seen)])
            outcomes = {
                label: _outcome(runs, measure, worst, steps, scored_step, statistic)
                for label, runs in task.variants.items()
            }
            metrics[measure.name] = Measured(measure, worst, best, outcomes)
    return TaskScores(task, steps, scored_step, metrics)


def _outcome(
    runs: list[Run], measure: Measure, worst: float, steps: Array, scored_step: int, statistic: Statistic
) -> Outcome:
    values = {run: _values_at(steps, run, measure, worst) for run in runs}
    values = {run: own for run, own in values.items() if not np.isnan(own).all()}
    table = np.reshape(list(values.values()), (-1, len(steps)))
    final = table[:, steps.searchsorted(scored_step)]
    scores = {run: float(score) for run, score in zip(values, final, strict=True) if not np.isnan(score)}
    curve = statistic(table, CURVE_RESAMPLES)
    if not any(run.is_solved for run in runs):
        curve[:, steps > max(run.reach for run in runs)] = np.nan
    return Outcome(values, scores, statistic(final[~np.isnan(final), None], SCORE_RESAMPLES)[:, 0], curve)


def _values_at(steps: Array, run: Run, measure: Measure, worst: float) -> Array:
    """Evaluations come a little after they fall due, so a step takes the first one at or after it.

    After its last one, a run that ended badly has the worst value, and any other keeps its own.
    A diverged run's Q overflows instead: the worst that was recorded may look healthy.
    """
    values = run.metrics.get(measure.name, np.full(len(run.steps), np.nan))
    if measure.kind == "share":  # an environment may mention success only when there is one
        values = np.where(np.isnan(values), 0.0, values)
    afterwards = {"diverged": np.inf, "failed": worst}.get(run.status, values[-1] if len(values) else np.nan)
    values = np.append(values, afterwards)[run.steps.searchsorted(steps)]
    return np.where(np.isinf(values), OVERFLOW if measure.kind == "size" else worst, values)


def score_overall(tasks: list[TaskScores], metric: str) -> Overall | None:
    """Each task's scores are scaled so that its worst value is 0 and its best is 1."""
    tasks = [task for task in tasks if metric in task.metrics]
    if len(tasks) < 2:
        return None
    scores, absent = {}, []
    for label in sorted({label for each in tasks for label in each.task.variants}):
        strata = [_normalised(task.metrics[metric], label) for task in tasks]
        if all(map(len, strata)):
            scores[label] = stratified_iqm(strata)
        else:
            absent.append(label)
    return Overall(tasks, scores, absent)


def _normalised(measured: Measured, label: str) -> Array:
    scores = np.array(list(measured.outcomes[label].scores.values()) if label in measured.outcomes else [])
    worst, best = measured.measure.badness(np.array([measured.worst, measured.best]))
    return (worst - measured.measure.badness(scores)).clip(0) / (worst - best or 1.0)
