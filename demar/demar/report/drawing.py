"""Charts and heat maps as `data:` addresses. Only numbers are drawn: all words stay in the page."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, to_hex
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, SymmetricalLogLocator

from demar.report.charts import Chart
from demar.report.formats import tick_label
from demar_core.arrays import Array

_INK, _GRID = "#444b54", "#e4e7eb"
_HEAT = colormaps["viridis"].with_extremes(bad=_GRID)
_LOG_SPAN = 100
_MOST_MARKERS = 30


@dataclass(frozen=True)
class Drawing:
    image: str
    legend: dict[str, str]
    """Each curve's colour."""
    is_logarithmic: bool


@dataclass(frozen=True)
class HeatMaps:
    images: list[str]
    colours: list[str]
    """The scale at even intervals, from 1 visit to `most`."""
    most: int


def draw_chart(chart: Chart, steps: list[int]) -> Drawing:
    figure = Figure(figsize=(4.2, 2.6), facecolor="white")
    axes = figure.add_axes((0.16, 0.11, 0.79, 0.85), facecolor="white")
    legend = dict(zip(chart.curves, _colours(len(chart.curves)), strict=True))
    for label, values in reversed(chart.curves.items()):  # the first goes on top
        # Lines alone would hide a value that has no neighbour.
        known = np.pad(np.isfinite(values), 1)
        marked = known[1:-1] & ((len(steps) <= _MOST_MARKERS) | ~(known[:-2] | known[2:]))
        axes.plot(steps, values, "o-", color=legend[label], markersize=3, markevery=marked)

    axes.set_xlim(0, 1.03 * steps[-1])
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(tick_label)
    _scale_values(axes, chart)
    axes.grid(color=_GRID)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=_INK)

    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return Drawing(_address("svg+xml", image), legend, axes.get_yscale() != "linear")


def draw_heat(heat: Array) -> HeatMaps:
    """A pixel per cell of `heat` [M, y, x], with y downwards and one logarithmic scale for all members."""
    most = max(2, int(heat.max()))
    images = []
    for visits in heat:
        imsave(image := BytesIO(), _HEAT(LogNorm(1, most)(visits), bytes=True), format="png", origin="upper")
        images.append(_address("png", image))
    return HeatMaps(images, [to_hex(_HEAT(share)) for share in np.linspace(0, 1, 11)], most)


def _scale_values(axes: Axes, chart: Chart) -> None:
    if chart.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return
    if linear_to := _linear_range(chart):
        decades = np.log10(np.abs(axes.dataLim.intervaly).max() / linear_to)
        axes.set_yscale("symlog", linthresh=linear_to, linscale=max(1, decades / 8))  # room for the label 0
        axes.autoscale(axis="y")
        axes.yaxis.set_minor_locator(NullLocator())
        locator = SymmetricalLogLocator(linthresh=linear_to, base=10)
        locator.set_params(numticks=7)
        axes.yaxis.set_major_locator(locator)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(tick_label)


def _linear_range(chart: Chart) -> float | None:
    """Where a symmetric log axis should turn logarithmic, or None if a linear one serves."""
    sizes = np.abs(list(chart.curves.values()))
    sizes = sizes[sizes > 0]
    if chart.log_above is None or not sizes.size:
        return None
    smallest = max(sizes.min(), chart.log_above)
    return float(10 ** np.floor(np.log10(smallest))) if sizes.max() > _LOG_SPAN * smallest else None


def _colours(count: int) -> list[str]:
    colours = colormaps["tab10"] if count <= 10 else colormaps["turbo"].resampled(count)
    return [to_hex(colours(index)) for index in range(count)]


def _address(kind: str, image: BytesIO) -> str:
    return f"data:image/{kind};base64,{b64encode(image.getvalue()).decode()}"
