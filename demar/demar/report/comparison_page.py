"""Fills a comparison's page."""

from dataclasses import dataclass

from demar.report.charts import comparison_chart
from demar.report.drawing import (
    HeatMaps,
    draw_chart,
    draw_heat,
    draw_picture,
    most_visits,
    palette,
    selection_picture,
)
from demar.report.grouping import Task, changes
from demar.report.measures import Measure
from demar.report.page import fill_template
from demar.report.runs import PROBLEMS, Run
from demar.report.scores import Overall, TaskScores
from demar.report.statistics import Statistic


@dataclass(frozen=True)
class _Members:
    run: Run
    heat: HeatMaps | None
    selection: str | None
    colours: list[str]


def render_comparison(
    tasks: list[TaskScores],
    overall: Overall | None,
    measure: Measure,
    statistic: Statistic,
    colours: dict[str, str],
    warnings: list[str],
) -> str:
    sections = []
    for scores in tasks:
        charts = [comparison_chart(scores, metric) for metric in scores.metrics]
        drawn = [(chart, draw_chart(chart, scores.steps, colours)) for chart in charts]
        sections.append((scores, drawn, _members(scores.task)))
    return fill_template(
        "comparison.html",
        sections=sections,
        overall=overall,
        measure=measure,
        statistic=statistic,
        colours=colours,
        warnings=warnings,
        run_count=sum(len(scores.task.runs) for scores in tasks),
        problems=PROBLEMS,
        changes=changes,
    )


def _members(task: Task) -> dict[str, list[_Members]]:
    """By variant, the pictures of each run that has any. A task's heat maps share one scale."""
    most = max((most_visits(run.heat) for run in task.runs if run.heat is not None), default=0)

    def pictures(run: Run) -> _Members:
        heat = None if run.heat is None else draw_heat(run.heat, most)
        selection = None if run.selection is None else selection_picture(run.steps, run.selection)
        colours = list(palette(range(run.members)).values())
        return _Members(run, heat, None if selection is None else draw_picture(selection), colours)

    return {
        label: drawn
        for label, runs in task.variants.items()
        if (drawn := [pictures(run) for run in runs if run.members])
    }
