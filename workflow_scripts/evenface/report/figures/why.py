"""The parts of a gap, and what discarding photos buys and costs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenface.report.figures import style

PARTS = {"accounted": "Goes with the condition", "remainder": "Remains among similar pairs"}


def parts_of_gap(rows: pd.DataFrame, labels: list[str]) -> Figure:
    """A row for each condition, and a panel for each part. A dashed line is the whole gap."""
    labels = style.row_labels(labels, 2)
    figure, grid = style.panels(2, 0.6 + 0.3 * len(rows), 1 if style.WIDTH < 5 else 2, sharex=True)
    for axes, (part, title), colour in zip(grid, PARTS.items(), style.COLOURS, strict=False):
        places = np.arange(len(rows))
        value, low, high = (100 * rows[f"{part}{end}"] for end in ("", "_low", "_high"))
        axes.hlines(places, low, high, colour)
        axes.plot(value, places, "o", color=colour, markersize=5.5)
        for place in places[value.isna()]:
            axes.text(0, place, "  no similar pairs", color=style.FAINT, va="center", size=8)
        axes.axvline(0, color=style.FAINT, linewidth=0.8)
        axes.axvline(100 * rows["gap"].iloc[0], color=style.INK, linewidth=0.8, linestyle="--")
        style.rows(axes, labels, places)
        axes.set_title(title)
    figure.supxlabel(f"Percentage points of {rows['rate'].iloc[0].upper()}")
    return figure


def discard_curves(table: pd.DataFrame, titles: dict[str, str], groups: list[str]) -> Figure:
    """Two panels for each condition: each group's FNMR, and the share of photos that it loses."""
    figure, grid = style.panels(
        2 * len(titles), 2.1, 4 if len(titles) > 3 and style.WIDTH >= 8 else 2
    )
    highest = table.loc[table["group"].isin(groups), "fnmr"].max()
    for at, (condition, title) in enumerate(titles.items()):
        rows, (left, right) = table[table["condition"] == condition], grid[2 * at : 2 * at + 2]
        for axes, column in ((left, "fnmr"), (right, "discarded")):
            _lines(axes, rows, groups, column)
        left.set(title=style.label(title, 30), ylabel="FNMR", ylim=(0, 1.05 * highest or 0.01))
        right.set(ylabel="Group's photos lost", ylim=(0, 1.03))
        for axes in (left, right):
            style.percent_axis(axes.yaxis)
    style.legend(figure, groups)
    figure.supxlabel("Share of all photos discarded")
    return figure


def _lines(axes: Axes, rows: pd.DataFrame, groups: list[str], column: str) -> None:
    """Steps on a number are joined. Each category is a filter of its own, and stands apart."""
    if named := rows["cutoff"].isna().all():
        shares = rows.groupby(rows["discards"].fillna(""), sort=False)["share"].first()
        rows = rows.assign(share=shares.index.get_indexer(rows["discards"].fillna("")))
        level = len(shares) <= 4
        names = [
            style.label(name or "none", 8 if level else 12, 1 + level) for name in shares.index
        ]
        between = "\n" if level else ", "
        labels = [f"{name}{between}{share:.0%}" for name, share in zip(names, shares, strict=True)]
        axes.set_xticks(range(len(shares)), labels, rotation=0 if level else 90, size="small")
    for index, group in enumerate(groups):
        own, look = rows[rows["group"] == group], style.series(index, clip_on=False)
        axes.plot(own["share"], own[column], **look | ({"linestyle": ""} if named else {"ms": 3}))
    if named:
        axes.set_xlim(-0.5, len(shares) - 0.5)
    else:
        axes.set_xlim(left=0)
        style.percent_axis(axes.xaxis)
        axes.xaxis.set_major_locator(MaxNLocator(3))
