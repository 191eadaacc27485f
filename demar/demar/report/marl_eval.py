"""A comparison's runs as JSON for marl-eval: environment, task, algorithm, run, step, metric."""

import json
import re
from collections import defaultdict
from typing import Any

import numpy as np

from demar.report.formats import distinct
from demar.report.runs import Run
from demar.report.scores import TaskScores

_MOST_STEPS = 100


def marl_eval_file(tasks: list[TaskScores]) -> tuple[bytes, list[str]]:
    """Also gives the environments that marl-eval cannot aggregate, as their variants or runs are uneven."""
    families = defaultdict(list)
    for scores in tasks:
        if "return" in scores.metrics:
            family = re.match(r"[a-z0-9]+(?=[/:])", scores.task.name)
            families[family[0] if family else "custom"].append(scores)
    data = {name: _environment(members) for name, members in families.items()}
    uneven = [name for name, environment in data.items() if not _is_even(environment)]
    return json.dumps(data, allow_nan=False, separators=(",", ":")).encode(), uneven


def _environment(tasks: list[TaskScores]) -> dict[str, Any]:
    """marl-eval ignores case, forbids commas, and wants the same steps and metrics throughout."""
    labels = sorted({label for scores in tasks for label in scores.task.variants})
    algorithms = dict(zip(labels, distinct(label.replace(",", ";") for label in labels), strict=True))
    metrics = [name for name in tasks[0].metrics if all(_is_complete(scores, name) for scores in tasks)]
    lengths = [int(scores.steps.searchsorted(scores.scored_step)) + 1 for scores in tasks]
    count, environment = min(_MOST_STEPS, *lengths), {}
    for name, scores, length in zip(distinct(each.task.name for each in tasks), tasks, lengths, strict=True):
        points = (np.arange(1, count + 1) * length // count - 1).tolist()
        environment[name] = {
            algorithms[label]: {
                f"run_{number}": _run(scores, label, run, metrics, points)
                for number, run in enumerate(outcome.values, 1)
            }
            for label, outcome in scores.metrics["return"].outcomes.items()
            if outcome.values
        }
    return environment


def _is_complete(scores: TaskScores, metric: str) -> bool:
    """Whether the metric has a value wherever there is a run to list."""
    return metric in scores.metrics and all(
        not np.isnan(scores.metrics[metric].outcomes[label].values.get(run, np.nan)).any()
        for label, outcome in scores.metrics["return"].outcomes.items()
        for run in outcome.values
    )


def _run(scores: TaskScores, label: str, run: Run, metrics: list[str], points: list[int]) -> dict[str, Any]:
    values = {name: scores.metrics[name].outcomes[label].values[run].tolist() for name in metrics}

    def at(point: int) -> dict[str, Any]:
        return {name: [own[point]] for name, own in values.items()}

    steps = {
        f"step_{number}": {"step_count": int(scores.steps[point])} | at(point)
        for number, point in enumerate(points, 1)
    }
    return steps | {"absolute_metrics": at(points[-1])}


def _is_even(environment: dict[str, Any]) -> bool:
    algorithms = {frozenset(task) for task in environment.values()}
    counts = {len(runs) for task in environment.values() for runs in task.values()}
    return len(algorithms) == len(counts) == 1
