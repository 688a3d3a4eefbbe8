"""Error rates with their intervals, as dots on a logarithmic axis."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenface import wording
from evenface.core.names import RAW
from evenface.core.results import Results, Value, Where
from evenface.groups import ALL
from evenface.report.figures import style
from evenface.report.study_tables import rate_of

NAMES = {"fmr": "False match rate", "fnmr": "False non-match rate"}
KEY = (
    "Bars are 95% intervals. A hollow dot rests on too few pairs, and an "
    "arrowhead at the edge means that no error was seen."
)
MOST_PANELS = 8


def by_group(points: Mapping[str, pd.DataFrame]) -> Figure:
    """Each group's FMR and FNMR, with a row of panels for each named threshold."""
    groups = list(next(iter(points.values())).index)
    labels = style.row_labels(groups)
    narrow = style.WIDTH < 5
    figure, grid = style.panels(2 * len(points), height_of(labels), columns=1 if narrow else 2)
    for column, name in enumerate(NAMES):
        values = [[rate_of(row, name) for _, row in rows.iterrows()] for rows in points.values()]
        span = limits([value for panel in values for value in panel])
        for axes, title, panel in zip(grid[column::2], points, values, strict=True):
            dots(axes, panel, labels, span, style.COLOURS[column], panel[0].value)
            axes.set_title(textwrap.fill(f"{name.upper()} {title}", 48))
        if not narrow:
            grid[column - 2].set_xlabel(NAMES[name])
    return figure


def by_calibrator(results: Results, name: str, target: float) -> Figure:
    """The `fmr` or `fnmr` under each calibrator, with a panel for each group.

    Many groups are easier to compare as the rows of a panel for each calibrator.
    """
    labels = [wording.calibrator_label(method) for method in results.methods]
    points = [results.points(method, Where(target)) for method in results.methods]
    values = {g: [rate_of(rows.loc[g], name) for rows in points] for g in results.groups}
    span = limits([value for panel in values.values() for value in panel])
    colour = style.COLOURS[list(NAMES).index(name)]
    panels: list[tuple[list[Value], float | list[float]]]
    if len(values) <= max(MOST_PANELS, len(labels)):
        titles = [style.label(group, 22) for group in values]
        panels = [(panel, panel[0].value) for panel in values.values()]
    else:
        titles, labels = labels, style.row_labels(values)
        raw = [panel[0].value for panel in values.values()]
        panels = [(list(panel), raw) for panel in zip(*values.values(), strict=True)]
    extra = 0.15 * max(title.count("\n") for title in titles)
    figure, grid = style.panels(len(panels), height_of(labels) + extra, named=True)
    for axes, title, (panel, reference) in zip(grid, titles, panels, strict=True):
        dots(axes, panel, labels, span, colour, target if name == "fmr" else reference)
        axes.set_title(title)
    figure.supxlabel(
        f"{NAMES[name]}, at the threshold for an overall FMR of {wording.rate(target)}"
    )
    return figure


def group_looks(results: Results) -> dict[str, dict[str, Any]]:
    """Return each group's look. Among many, those with the highest FMR or FNMR stand out."""
    points = results.points(RAW, results.wheres[0]).drop(ALL)
    ranked = [points[name].sort_values(ascending=False, kind="stable").index for name in NAMES]
    return style.looks(results.groups or [ALL], chain(*zip(*ranked, strict=True)))


def featured(results: Results) -> str:
    """Return what a caption must add about `group_looks`, if anything."""
    crowded = len(results.groups) > len(style.COLOURS)
    return " The groups with the highest raw error rates are coloured." * crowded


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
    colour: str,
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
    axes.hlines(places, np.maximum(low, edge), high, colour)
    for marker, seen in (("o", value > 0), ("<", value == 0)):
        for face, chosen in ((colour, seen & (supported != 0)), ("white", seen & (supported == 0))):
            if chosen.any():
                x = np.where(value > 0, value, edge)[chosen]
                axes.plot(x, places[chosen], marker, c=colour, mfc=face, ms=5.5)
    look: dict[str, Any] = {"color": style.INK, "linewidth": 0.8, "linestyle": "--", "zorder": 1}
    if isinstance(reference, Sequence):
        x = np.where(np.greater(reference, 0), reference, np.nan)
        axes.vlines(x, places - 0.45, places + 0.45, **look)
    elif reference > 0:
        axes.axvline(reference, **look)
