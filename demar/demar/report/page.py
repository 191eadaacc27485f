"""Fills the page's template from a run folder."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined

from demar.report.charts import member_charts, run_charts
from demar.report.drawing import draw_chart, draw_heat
from demar.report.formats import figure
from demar_coordinator.run_folder import RunFolder
from demar_core.settings import dotted


def render_page(folder: RunFolder) -> str:
    settings, rows = folder.settings(), folder.read_metrics()
    heat, steps = folder.checkpoint.part("coordinator")["heat"], [row["step"] for row in rows]
    templates = Environment(
        loader=PackageLoader("demar.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["figure"] = figure
    last = dict(rows[-1]) if rows else {}
    last.pop("members", None)
    return templates.get_template("page.html").render(
        settings=settings,
        last=last,
        last_figures=[(name, figure(value, name)) for name, value in last.items()],
        run_charts=[(chart, draw_chart(chart, steps)) for chart in run_charts(rows)],
        member_charts=[(chart, draw_chart(chart, steps)) for chart in member_charts(rows)],
        heat=None if heat is None else draw_heat(heat),
        resolved=[
            (key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for key, value in dotted(settings.model_dump(mode="json")).items()
        ],
        versions=json.loads(folder.versions.read_bytes()).items(),
    )
