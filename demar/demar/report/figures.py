"""A comparison's figures as PDF and PNG files. Unlike the page's pictures, they carry their own words."""

import re
import warnings
from io import BytesIO
from math import ceil
from textwrap import fill

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from demar.report.charts import comparison_chart
from demar.report.drawing import HEAT, heat_pictures, most_visits, palette, plot_chart, selection_picture
from demar.report.formats import distinct, tick_label
from demar.report.measures import Measure
from demar.report.runs import Run
from demar.report.scores import TaskScores
from demar.report.statistics import Statistic

# Publishers refuse the default Type 3 fonts.
_STYLE = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 9}
_DPI = 150
# Sizes are in inches. Automatic layout would draw everything twice.
_PANEL_WIDTH, _PANEL_HEIGHT, _LINE, _CHARACTER = 4.2, 2.9, 0.17, 0.075
_MOST_ROWS = 12
_SCALES = {"linear": "", "log": " (log)", "symlog": " (symmetric log)"}


def figure_files(
    tasks: list[TaskScores], measures: list[Measure], statistic: Statistic, colours: dict[str, str]
) -> dict[str, bytes]:
    having = {each: [scores for scores in tasks if each.name in scores.metrics] for each in measures}
    having = {measure: own for measure, own in having.items() if own}
    pictured = {scores.task.name: runs for scores in tasks if (runs := _first_seeds(scores))}
    names = iter(_file_names([*(each.name for each in having), *(f"members-{name}" for name in pictured)]))
    files = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for (measure, own), name in zip(having.items(), names, strict=False):
            figure = _curves(own, measure, statistic, colours)
            files[f"{name}.png"], files[f"{name}.pdf"] = _png(figure), _pdf([figure])
        pages = [_members(task, runs) for task, runs in pictured.items()]
        files |= {f"{name}.png": _png(page) for name, page in zip(names, pages, strict=True)}
        if pages:  # one file, since embedding the font takes longer than drawing a page
            files["members.pdf"] = _pdf(pages)
    return {f"figures/{name}": data for name, data in files.items()}


def _file_names(titles: list[str]) -> list[str]:
    return distinct(
        re.sub(r"\W+", "-", title, flags=re.ASCII)[:80].strip("-") or "metric" for title in titles
    )


def _png(figure: Figure) -> bytes:
    figure.savefig(data := BytesIO(), format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
    return data.getvalue()


def _pdf(pages: list[Figure]) -> bytes:
    with PdfPages(data := BytesIO(), metadata={"CreationDate": None}) as document:
        for page in pages:
            document.savefig(page)
    return data.getvalue()


def _curves(
    tasks: list[TaskScores], measure: Measure, statistic: Statistic, colours: dict[str, str]
) -> Figure:
    """A panel for each task, above one legend."""
    columns = 2 if len(tasks) == 4 else min(3, len(tasks))
    width = columns * _PANEL_WIDTH
    labels = [label for label in colours if any(label in scores.task.variants for scores in tasks)]
    texts = [_wrapped(label, _PANEL_WIDTH - 0.8) for label in labels]
    widest = max(len(line) for text in texts for line in text.splitlines() or [""])
    legend_columns = min(len(texts), max(1, int(width / (0.7 + widest * _CHARACTER))))
    stacks = np.array_split([_height([text]) + 0.04 for text in texts], legend_columns)  # as a legend does
    legend_height = max(map(sum, stacks)) + 0.35
    titles = [_wrapped(scores.task.name, _PANEL_WIDTH - 1) for scores in tasks]
    row_height = _PANEL_HEIGHT + _height(titles)
    height = ceil(len(tasks) / columns) * row_height + legend_height

    figure, charts = Figure((width, height)), [comparison_chart(scores, measure.name) for scores in tasks]
    for index, (scores, title) in enumerate(zip(tasks, titles, strict=True)):
        left, bottom = index % columns * _PANEL_WIDTH, height - (index // columns + 1) * row_height
        box = _box(figure, left + 0.8, bottom + 0.5, _PANEL_WIDTH - 1, _PANEL_HEIGHT - 0.65)
        axes = figure.add_axes(box)
        plot_chart(axes, charts[index], scores.steps, colours)
        axes.set_title(title, fontsize=10, y=1)
        axes.set_xlabel("Environment steps")
        axes.set_ylabel(measure.title + _SCALES[axes.get_yscale()])

    lines = [Line2D([], [], color=colours[label]) for label in labels]
    legend = figure.legend(
        lines,
        ["label"] * len(lines),  # a legend may skip text that starts with an underscore
        loc="upper center",
        bbox_to_anchor=(0.5, legend_height / height),
        ncols=legend_columns,
        frameon=False,
        borderaxespad=0,
    )
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set_text(text)
    ended_badly = any(run.failure for scores in tasks for run in scores.task.runs)
    note = f"{statistic.name}, {statistic.interval}." + " Cross: diverged or failed." * ended_badly
    note += " Dashed: true Q." * any(chart.truths for chart in charts)
    figure.text(0.5, 0.08 / height, note, ha="center", fontsize=7.5, color="#57606a")
    return figure


def _first_seeds(scores: TaskScores) -> dict[str, Run]:
    """Each variant's lowest seed that has pictures, so that none is picked by its result."""
    first = {
        label: next((run for run in runs if run.members), None)
        for label, runs in scores.task.variants.items()
    }
    return dict([(f"{label}, seed {run.seed}", run) for label, run in first.items() if run][:_MOST_ROWS])


def _members(title: str, runs: dict[str, Run]) -> Figure:
    """A row for each run: its members' heat maps on one scale, then their selection probabilities."""
    heats = [run.heat for run in runs.values() if run.heat is not None]
    maps, most = max(map(len, heats), default=0), max(map(most_visits, heats), default=0)
    cell = min(1.3, 12 / max(maps, 1))
    has_selection = any(run.selection is not None for run in runs.values())
    width = max(_PANEL_WIDTH, maps * cell + 3.2 * has_selection + 0.3)
    title, names = _wrapped(title, width - 1), [_wrapped(name, width - 0.5) for name in runs]
    row_height = 1.6 + _height(names)
    height = len(runs) * row_height + _height([title]) + (0.8 if heats else 0.3)

    # One axes in inches holds every picture: an axes each would take ten times as long.
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.text(width / 2, height - 0.1, title, ha="center", va="top", fontsize=10)
    for row, (name, run) in enumerate(zip(names, runs.values(), strict=True), 1):
        bottom = height - _height([title]) - 0.2 - row * row_height + 0.3
        top = bottom + 1.2
        axes.text(0.2, top + 0.05, name, va="bottom")
        colours = list(palette(range(run.members)).values())
        for member, picture in enumerate([] if run.heat is None else heat_pictures(run.heat, most)):
            left, pixel = 0.2 + member * cell, (cell - 0.1 * cell / 1.3) / max(picture.shape[:2])
            right, low = left + pixel * picture.shape[1], top - pixel * picture.shape[0]
            axes.imshow(picture, extent=(left, right, low, top), interpolation="none")
            caption = f"member {member}" if cell > 0.8 else str(member)
            axes.text(left, low - 0.04, caption, va="top", fontsize=8, color=colours[member])
        if run.selection is not None:
            left = 0.25 + maps * cell
            picture = selection_picture(run.steps, run.selection)
            axes.imshow(picture, extent=(left, left + 3, bottom, top), interpolation="none")
            caption = f"selection probabilities, steps 0 to {tick_label(float(f'{run.last_step:.3g}'), 0)}"
            axes.text(left, bottom - 0.04, caption, va="top", fontsize=8)
    axes.set(xlim=(0, width), ylim=(0, height))

    if heats:
        scale = figure.add_axes(_box(figure, 0.3, 0.45, 3, 0.1))
        figure.colorbar(
            ScalarMappable(LogNorm(1, most), HEAT), scale, orientation="horizontal", label="Visits"
        )
        scale.xaxis.set_major_formatter(tick_label)
        scale.xaxis.set_minor_locator(NullLocator())
    return figure


def _box(
    figure: Figure, left: float, bottom: float, width: float, height: float
) -> tuple[float, float, float, float]:
    across, up = figure.get_size_inches()
    return left / across, bottom / up, width / across, height / up


def _wrapped(text: str, inches: float) -> str:
    return fill(text, int(inches / _CHARACTER), max_lines=6, placeholder="…")


def _height(texts: list[str]) -> float:
    return _LINE * max(text.count("\n") + 1 for text in texts)
