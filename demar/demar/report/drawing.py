"""Charts and pictures, for pages as `data:` addresses. Only numbers are drawn: all words stay in the page."""

from base64 import b64encode
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, to_hex, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from PIL import Image

from demar.report.charts import Chart
from demar.report.formats import tick_label
from demar_core.arrays import Array

_INK, _GRID, _ALLOWED = "#444b54", "#e4e7eb", "#d3efd9"
HEAT = colormaps["viridis"].with_extremes(bad=_GRID)
_LOG_SPAN = 100
_MOST_MARKERS, _MOST_LOG_TICKS = 30, 6
_SELECTION_PIXELS = (100, 250)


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


def palette[Key: Hashable](keys: Iterable[Key]) -> dict[Key, str]:
    """A colour for each distinct key."""
    distinct = list(dict.fromkeys(keys))
    if len(distinct) <= 20:  # the ten strong colours first, then their pale forms
        colours = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])
    else:
        colours = colormaps["turbo"](np.linspace(0, 1, len(distinct)))
    return dict(zip(distinct, map(to_hex, colours), strict=False))


def draw_chart(chart: Chart, steps: list[int] | Array, colours: dict[str, str] | None = None) -> Drawing:
    figure = Figure(figsize=(4.2, 2.6), facecolor="white")
    axes = figure.add_axes((0.16, 0.11, 0.79, 0.85), facecolor="white")
    colours = colours or palette(chart.curves)
    plot_chart(axes, chart, steps, colours)
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    legend = {label: colours[label] for label in chart.curves}
    if chart.allowed is not None:
        legend["allowed by the rewards"] = _ALLOWED
    return Drawing(_address("svg+xml", image), legend, axes.get_yscale() != "linear")


def plot_chart(axes: Axes, chart: Chart, steps: list[int] | Array, colours: dict[str, str]) -> None:
    for label, values in reversed(chart.curves.items()):  # the first goes on top
        # Lines alone would hide a value that has no neighbour.
        colour, known = colours[label], np.pad(np.isfinite(values), 1)
        few = len(steps) * len(chart.curves) <= _MOST_MARKERS if chart.bands else len(steps) <= _MOST_MARKERS
        marked = known[1:-1] & (few | ~(known[:-2] | known[2:]))
        axes.plot(steps, values, "o-", color=colour, linewidth=1.3, markersize=3, markevery=marked)
        if label in chart.bands and np.isfinite(chart.bands[label]).any():
            axes.fill_between(steps, *chart.bands[label], color=colour, alpha=0.17, linewidth=0)
        if label in chart.truths:
            axes.plot(steps, chart.truths[label], "--", color=colour, linewidth=1)

    axes.set_xlim(0, 1.03 * steps[-1])
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(tick_label)
    _scale_values(axes, chart)
    if chart.allowed is not None:
        axes.set_ylim(axes.get_ylim())  # a wide range would flatten a healthy curve
        axes.fill_between(steps, *chart.allowed, color=_ALLOWED, zorder=0)
    for label, crosses in chart.crosses.items():
        if at := np.searchsorted(steps, crosses).clip(max=len(steps) - 1).tolist():
            heights = chart.curves[label][at].clip(*axes.get_ylim())  # the curve may have left the chart
            axes.plot(np.take(steps, at), heights, "X", color=colours[label], mec="black", clip_on=False)
    # Fixed places spare matplotlib from measuring every tick label twice.
    axes.set_title("", y=1)
    axes.xaxis.set_label_coords(0.5, -0.11)
    axes.yaxis.set_label_coords(-0.17, 0.5)
    axes.grid(color=_GRID)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=_INK)


def _scale_values(axes: Axes, chart: Chart) -> None:
    if chart.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return
    if chart.factors:
        _scale_factors(axes, *chart.factors)
    elif chart.log_limits:
        low, high = min(0, *chart.log_limits), max(0, *chart.log_limits)
        _scale_logarithmically(axes, low, high, min(1.0, _decade(max(-low, high) or 1.0) / 10))
    elif linear_to := _linear_range(chart):
        _scale_logarithmically(axes, axes.dataLim.ymin, axes.dataLim.ymax, linear_to)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(tick_label)


def _scale_factors(axes: Axes, low: float, high: float) -> None:
    first = np.floor(np.log10(low))
    decades = max(1, np.ceil(np.log10(high)) - first)
    stride = np.ceil(decades / _MOST_LOG_TICKS)
    ticks = 10.0 ** np.arange(first, first + decades + stride, stride)
    margin = 10 ** (0.04 * decades)
    axes.set_yscale("log")
    axes.set_yticks(np.outer(ticks, [1, 2, 5]).ravel()[:-2] if decades <= 2 else ticks)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(ticks[0] / margin, ticks[-1] * margin)


def _scale_logarithmically(axes: Axes, low: float, high: float, linear_to: float) -> None:
    """A symmetric log axis, which is linear within `linear_to` of zero, so that it takes any sign."""
    below, above = (np.log10(max(size / linear_to, 1)) for size in (-low, high))
    stride = int((below + above) // _MOST_LOG_TICKS) + 1
    axes.set_yscale("symlog", linthresh=linear_to, linscale=stride * 0.7)  # room for the label 0
    sizes = linear_to * 10.0 ** np.arange(0, max(below, above) + stride + 1, stride)
    axes.set_yticks([*-sizes[::-1], 0, *sizes])
    axes.yaxis.set_minor_locator(NullLocator())
    # Both ends reach a tick, as a log scale cannot be read beyond its last label.
    low, high = (-sizes[sizes >= -low][0] if below else low), (sizes[sizes >= high][0] if above else high)
    scale = axes.yaxis.get_transform()
    start, end = scale.transform(np.array([low, high if high > low else linear_to]))
    margin = 0.05 * (end - start)
    axes.set_ylim(*scale.inverted().transform(np.array([start - margin, end + margin])))


def _linear_range(chart: Chart) -> float | None:
    """Where a symmetric log axis should turn logarithmic, or None if a linear one serves."""
    sizes = np.abs(list(chart.curves.values()))
    sizes = sizes[sizes > 0]
    if chart.log_above is None or not sizes.size:
        return None
    smallest = max(sizes.min(), chart.log_above)
    return _decade(smallest) if sizes.max() > _LOG_SPAN * smallest else None


def _decade(size: float) -> float:
    return float(10 ** np.floor(np.log10(size)))


def most_visits(heat: Array) -> int:
    return max(2, int(heat.max()))


def heat_pictures(heat: Array, most: int) -> Array:
    """A pixel per cell of `heat` [M, y, x], on one logarithmic scale up to `most`: [M, y, x, RGBA]."""
    return HEAT(LogNorm(1, most)(heat.ravel()).reshape(heat.shape), bytes=True)


def draw_heat(heat: Array, most: int | None = None) -> HeatMaps:
    """y runs downwards."""
    most = most or most_visits(heat)
    images = [draw_picture(picture) for picture in heat_pictures(heat, most)]
    return HeatMaps(images, [to_hex(colour) for colour in HEAT(np.linspace(0, 1, 11))], most)


def selection_picture(steps: Array, selection: Array) -> Array:
    """Members' probabilities [T, M] stacked from the top, with steps from 0 across: [y, x, RGBA]."""
    (height, width), members = _SELECTION_PIXELS, selection.shape[1]
    edges = selection.cumsum(1)[steps.searchsorted(np.linspace(0, steps[-1], width)), :-1]
    member = (edges.T[:, None] < (np.arange(height)[:, None] + 0.5) / height).sum(0)
    return (255 * to_rgba_array(list(palette(range(members)).values()))).round().astype(np.uint8)[member]


def draw_picture(picture: Array) -> str:
    Image.fromarray(picture).save(image := BytesIO(), "png")
    return _address("png", image)


def _address(kind: str, image: BytesIO) -> str:
    return f"data:image/{kind};base64,{b64encode(image.getvalue()).decode()}"
