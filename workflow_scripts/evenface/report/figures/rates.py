"""Error rates with their intervals, as dots on a logarithmic axis."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from evenface import wording
from evenface.core.results import Results, Value, Where
from evenface.report.figures import style
from evenface.report.study_tables import rate_of

NAMES = {"fmr": "False match rate", "fnmr": "False non-match rate"}
KEY = (
    "Bars are 95% intervals. A hollow dot rests on too few pairs, and an "
    "arrowhead at the edge means that no error was seen."
)


def by_group(points: Mapping[str, pd.DataFrame]) -> Figure:
    """Each group's FMR and FNMR, with a row of panels for each named threshold."""
    groups = list(next(iter(points.values())).index)
    labels = [style.label(group) for group in groups]
    lines = max(label.count("\n") for label in labels) + 1
    height = 0.7 + len(groups) * (0.12 + 0.14 * lines)
    figure, grid = style.panels(2 * len(points), height, columns=2, sharey=True)
    for column, name in enumerate(NAMES):
        values = [[rate_of(row, name) for _, row in rows.iterrows()] for rows in points.values()]
        span = limits([value for panel in values for value in panel])
        for axes, title, panel in zip(grid[column::2], points, values, strict=True):
            dots(axes, panel, labels, span, style.COLOURS[column], panel[0].value)
            axes.set_title(f"{name.upper()} {title}")
        grid[column - 2].set_xlabel(NAMES[name])
    return figure


def by_calibrator(results: Results, name: str, target: float) -> Figure:
    """The `fmr` or `fnmr` under each calibrator, with a panel for each group."""
    labels = [wording.calibrator_label(method) for method in results.methods]
    points = [results.points(method, Where(target)) for method in results.methods]
    values = {g: [rate_of(rows.loc[g], name) for rows in points] for g in results.groups}
    span = limits([value for panel in values.values() for value in panel])
    figure, grid = style.panels(len(values), 0.7 + 0.22 * len(labels), sharey=True)
    colour = style.COLOURS[list(NAMES).index(name)]
    for axes, (group, panel) in zip(grid, values.items(), strict=True):
        dots(axes, panel, labels, span, colour, target if name == "fmr" else panel[0].value)
        axes.set_title(style.label(group, 22))
        if span[0] < 1e-5:  # such long labels fit a narrow panel only at every other decade
            axes.xaxis.set_major_locator(LogLocator(base=100))
            axes.xaxis.set_minor_locator(NullLocator())
    figure.supxlabel(
        f"{NAMES[name]}, at the threshold for an overall FMR of {wording.rate(target)}"
    )
    return figure


def limits(values: Sequence[Value]) -> tuple[float, float]:
    """Return an axis that holds every rate and upper limit. Long lower tails may run off it."""
    seen = [x for value in values for x in (value.value, value.ci_high) if x > 0] or [0.01]
    tails = [value.ci_low for value in values if value.ci_low > min(seen) / 10]
    return min(seen + tails) / 2, min(max(seen) * 1.5, 1.1)


def dots(
    axes: Axes,
    values: Sequence[Value],
    labels: Sequence[str],
    span: tuple[float, float],
    colour: str,
    reference: float,
) -> None:
    """Draw a row for each value, and a dashed line at `reference`."""
    edge = span[0] * (span[1] / span[0]) ** 0.02
    axes.set(xscale="log", xlim=span, ylim=(len(values) - 0.4, -0.6))
    for row, value in enumerate(values):
        if math.isnan(value.value):
            axes.text(edge, row, "no pairs", color=style.FAINT, va="center", size=8)
            continue
        axes.plot([max(value.ci_low, edge), value.ci_high], [row, row], color=colour)
        face = "white" if value.supported == 0 else colour
        axes.plot(value.value or edge, row, "o" if value.value else "<", c=colour, mfc=face, ms=5.5)
    if reference > 0:
        axes.axvline(reference, color=style.INK, linewidth=0.8, linestyle="--", zorder=1)
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0)
    style.percent_axis(axes.xaxis, logarithmic=True)
