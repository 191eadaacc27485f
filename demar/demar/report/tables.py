"""A comparison's numbers as CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, repeat
from typing import Any

import numpy as np

from demar.report.runs import PROBLEMS, Run
from demar.report.scores import Overall, TaskScores
from demar.spreadsheets import as_text
from demar_core.arrays import Array

Row = dict[str, Any]

ALL_TASKS = "all tasks"
_ESTIMATE = ("value", "low", "high")
_SCORE = ("task", "label", "metric", "statistic", "step", *_ESTIMATE, "scored", "runs", *PROBLEMS)


def score_rows(tasks: list[TaskScores], overall: Overall | None, metric: str, statistic: str) -> list[Row]:
    def row(names: Sequence[Any], score: Array, scored: int, runs: list[Run]) -> Row:
        counts = [sum(run.status == problem for run in runs) for problem in PROBLEMS]
        return dict(zip(_SCORE, (*names, *_numbers(score), scored, len(runs), *counts), strict=True))

    rows = []
    for scores in tasks:
        for name, measured in scores.metrics.items():
            for label, outcome in measured.outcomes.items():
                names = (scores.task.name, label, name, statistic, scores.scored_step)
                rows.append(row(names, outcome.score, len(outcome.scores), scores.task.variants[label]))
    if overall:
        for label, score in overall.scores.items():
            scored = sum(len(task.metrics[metric].outcomes[label].scores) for task in overall.tasks)
            rows.append(row((ALL_TASKS, label, metric, "iqm", None), score, scored, overall.runs(label)))
    return rows


def csv_files(tasks: list[TaskScores], scores: list[Row]) -> dict[str, bytes]:
    tables = {
        "scores.csv": chain([as_text(_SCORE)], (as_text(row.values()) for row in scores)),
        "runs.csv": _runs(tasks),
        "curves.csv": _curves(tasks),
        "evaluations.csv": _evaluations(tasks),
    }
    files = {}
    for name, rows in tables.items():
        csv.writer(text := StringIO()).writerows(rows)
        files[name] = text.getvalue().encode(errors="replace")
    return files


def _runs(tasks: list[TaskScores]) -> Iterator[Sequence[Any]]:
    names = list(dict.fromkeys(name for scores in tasks for name in scores.metrics))
    yield as_text(
        ["task", "label", "seed", "folder", "status", "last_step", "error", *names, "left_range_at"]
    )
    for scores, label, run in _each_run(tasks):
        own = {name: measured.outcomes[label].scores.get(run) for name, measured in scores.metrics.items()}
        facts = (run.seed, str(run.path), run.status, run.last_step, run.failure and run.failure.message)
        yield as_text([scores.task.name, label, *facts, *map(own.get, names), run.left_range_at])


def _curves(tasks: list[TaskScores]) -> Iterator[Sequence[Any]]:
    yield ("task", "label", "metric", "step", *_ESTIMATE)
    for scores in tasks:
        for name, measured in scores.metrics.items():
            for label, outcome in measured.outcomes.items():
                drawn = ~np.isnan(outcome.curve[0])
                columns = [scores.steps[drawn].tolist(), *map(_numbers, outcome.curve[:, drawn])]
                yield from _rows([scores.task.name, label, name], columns)


def _evaluations(tasks: list[TaskScores]) -> Iterator[Sequence[Any]]:
    recorded = {run: _recorded(run) for _, _, run in _each_run(tasks)}
    names = list(dict.fromkeys(chain.from_iterable(recorded.values())))
    yield as_text(["task", "label", "seed", "step", *names])
    for scores, label, run in _each_run(tasks):
        columns = [_numbers(recorded[run][name]) if name in recorded[run] else repeat(None) for name in names]
        yield from _rows([scores.task.name, label, run.seed], [run.steps.tolist(), *columns])


def _recorded(run: Run) -> dict[str, Array]:
    if run.selection is None:
        return run.metrics
    return run.metrics | {f"selection_{member}": chances for member, chances in enumerate(run.selection.T)}


def _each_run(tasks: list[TaskScores]) -> Iterator[tuple[TaskScores, str, Run]]:
    for scores in tasks:
        for label, runs in scores.task.variants.items():
            yield from ((scores, label, run) for run in runs)


def _rows(same: list[Any], columns: Sequence[Iterable[Any]]) -> Iterator[Sequence[Any]]:
    return zip(*map(repeat, as_text(same)), *columns, strict=False)


def _numbers(values: Array) -> list[float | None]:
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
