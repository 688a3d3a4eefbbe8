"""Error rates with their intervals, as dots on a logarithmic axis, and the groups' lines."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenface.exhibits import style
from evenface.exhibits.group_colours import (
    COLOURED_AMONG_MANY,
    MOST_COLOURED,
    colours_of,
    places_of,
)
from evenface.study.results import Results, Value
from evenface.util.groups import ALL

NAMES = {"fmr": "False match rate", "fnmr": "False non-match rate"}
KEY = (
    "Bars are 95% intervals. A hollow dot rests on too few pairs, and an "
    "arrowhead at the edge means that no error was seen."
)


def line_looks(
    results: Results, groups: Sequence[str], ranked: Iterable[str] = ()
) -> dict[str, dict[str, Any]]:
    """Return the look of these groups' lines. Of too many, only the first `ranked` keep theirs."""
    every = [*results.all_values(), *groups]
    places, colours = places_of(every), colours_of(every)
    chosen = [name for name in dict.fromkeys([*ranked, *groups]) if name in groups and name != ALL]
    if len(chosen) > MOST_COLOURED:
        chosen = chosen[:COLOURED_AMONG_MANY]
    looks = {group: style.series(places[group], color=colours[group]) for group in chosen}
    looks[ALL] = style.series(0, color=colours[ALL], marker="*", linewidth=2)
    return {group: looks.get(group, style.OTHERS) for group in groups}


def limits(values: Sequence[Value]) -> tuple[float, float]:
    """Return an axis that holds every rate and upper limit. Long lower tails may run off it."""
    seen = [x for value in values for x in (value.value, value.ci_high) if x > 0] or [0.01]
    tails = [value.ci_low for value in values if value.ci_low > min(seen) / 10]
    return min(seen + tails) / 2, min(max(seen) * 1.5, 1.1)


def height_of(labels: Sequence[str]) -> float:
    """Return the inches that a panel of `dots` takes, with its title and its axis."""
    return 0.7 + 0.22 * _heights(labels).sum()


def _heights(labels: Sequence[str]) -> np.ndarray:
    return np.array([1 + 0.65 * label.count("\n") for label in labels])


def dots(
    axes: Axes,
    values: Sequence[Value],
    labels: Sequence[str],
    span: tuple[float, float],
    colours: Sequence[str],
    reference: float | Sequence[float],
) -> None:
    """Draw a row for each value, and a dashed line at `reference`, or at each row's own."""
    edge = span[0] * (span[1] / span[0]) ** 0.02
    axes.set(xscale="log", xlim=span)
    style.percent_axis(axes.xaxis, logarithmic=True)
    heights = _heights(labels)
    places = heights.cumsum() - heights / 2
    style.rows(axes, labels, places)
    value, _, low, high, supported = np.array(values, dtype=float).T
    for place in places[np.isnan(value)]:
        axes.text(edge, place, "no pairs", color=style.FAINT, va="center", size=8)
    axes.hlines(places, np.maximum(low, edge), high, colours)
    x, faces = np.where(value > 0, value, edge), np.where(supported != 0, colours, "white")
    for marker, seen in (("o", value > 0), ("<", value == 0)):
        if seen.any():
            paint: dict[str, Any] = {"c": faces[seen], "edgecolors": np.array(colours)[seen]}
            axes.scatter(x[seen], places[seen], 30, marker=marker, lw=1, zorder=2.5, **paint)
    look: dict[str, Any] = {"color": style.INK, "linewidth": 0.8, "linestyle": "--", "zorder": 1}
    if isinstance(reference, Sequence):
        x = np.where(np.greater(reference, 0), reference, np.nan)
        axes.vlines(x, places - 0.45, places + 0.45, **look)
    elif reference > 0:
        axes.axvline(reference, **look)


def by_category(
    values: Mapping[str, Sequence[Value]],
    name: str,
    reference: float,
    categories: Sequence[str],
    colours: Mapping[str, str] | None = None,
) -> Figure:
    """A panel for each group, with the `fmr` or `fnmr` of each category and then of all."""
    span = limits([value for panel in values.values() for value in panel])
    labels = [*style.row_labels(categories), "All"]
    extra = 0.15 * max(style.label(group, 22).count("\n") for group in values)
    figure, grid = style.panels(len(values), height_of(labels) + extra, named=True)
    for axes, (group, panel) in zip(grid, values.items(), strict=True):
        colour = colours[group] if colours else style.INK
        dots(axes, panel, labels, span, [colour] * len(panel), reference)
        axes.set_title(style.label(group, 22))
    figure.supxlabel(NAMES[name])
    return figure
