"""Fills a run's own page from its folder."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import TypeAdapter, ValidationError

from demar.report.charts import member_charts, run_charts, value_charts
from demar.report.drawing import draw_chart, draw_heat
from demar.report.formats import figure, interval, setting
from demar.report.q_range import range_warning
from demar.report.runs import ending
from demar_coordinator.run_folder import RunFolder
from demar_coordinator.solving import has_stayed_solved
from demar_core.settings import dotted


def fill_template(name: str, **values: Any) -> str:
    templates = Environment(
        loader=PackageLoader("demar.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": figure, "interval": interval}
    return templates.get_template(name).render(values)


def render_page(folder: RunFolder) -> str:
    settings, rows, failure = folder.settings(), folder.read_metrics(), folder.failure()
    heat, steps = folder.checkpoint.part("coordinator")["heat"], [row["step"] for row in rows]
    last = dict(rows[-1]) if rows else {}
    last.pop("members", None)
    return fill_template(
        "run.html",
        settings=settings,
        failure=failure,
        ending=failure and ending(failure),
        last=last,
        is_solved=has_stayed_solved(rows, settings.evaluation.stop_after),
        last_figures=[(name, figure(value, name)) for name, value in last.items()],
        run_charts=[(chart, draw_chart(chart, steps)) for chart in run_charts(rows)],
        value_charts=[(chart, draw_chart(chart, steps)) for chart in value_charts(rows)],
        range_warning=range_warning(rows, settings),
        member_charts=[(chart, draw_chart(chart, steps)) for chart in member_charts(rows)],
        heat=None if heat is None else draw_heat(heat),
        resolved=[(key, setting(value)) for key, value in dotted(settings.plain()).items()],
        versions=_versions(folder).items(),
    )


def _versions(folder: RunFolder) -> dict[str, str]:
    """They are only shown, so a damaged file does not cost the run its page."""
    try:
        return TypeAdapter(dict[str, str]).validate_json(folder.versions.read_bytes())
    except ValidationError:
        return {folder.versions.name: "is damaged"}
