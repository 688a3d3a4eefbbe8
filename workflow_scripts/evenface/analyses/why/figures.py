"""The conditions of photos, the parts of a gap, and what discarding photos buys and costs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenface.exhibits import style

PARTS = {"accounted": "Goes with the condition", "remainder": "Remains among similar pairs"}
Looks = Mapping[str, dict[str, Any]]
"""How each group's line is drawn."""


def parts_of_gap(rows: pd.DataFrame, labels: list[str]) -> Figure:
    """A row for each condition, and a panel for each part. A dashed line is the whole gap."""
    labels = style.row_labels(labels, 2)
    figure, grid = style.panels(2, 0.6 + 0.3 * len(rows), 1 if style.WIDTH < 5 else 2, sharex=True)
    for axes, (part, title) in zip(grid, PARTS.items(), strict=True):
        places = np.arange(len(rows))
        value, low, high = (100 * rows[f"{part}{end}"] for end in ("", "_low", "_high"))
        axes.hlines(places, low, high, style.INK)
        axes.plot(value, places, "o", color=style.INK, markersize=5.5)
        for place in places[value.isna()]:
            axes.text(0, place, "  no similar pairs", color=style.FAINT, va="center", size=8)
        axes.axvline(0, color=style.FAINT, linewidth=0.8)
        axes.axvline(100 * rows["gap"].iloc[0], color=style.INK, linewidth=0.8, linestyle="--")
        style.rows(axes, labels, places)
        axes.set_title(title)
    figure.supxlabel(f"Percentage points of {rows['rate'].iloc[0].upper()}")
    return figure


def discard_curves(table: pd.DataFrame, titles: dict[str, str], looks: Looks) -> Figure:
    """Two panels for each condition: each group's FNMR, and the share of photos that it loses."""
    figure, grid = style.panels(
        2 * len(titles), 2.1, 4 if len(titles) > 3 and style.WIDTH >= 8 else 2
    )
    highest = table.loc[table["group"].isin(looks), "fnmr"].max()
    for at, (condition, title) in enumerate(titles.items()):
        rows, (left, right) = table[table["condition"] == condition], grid[2 * at : 2 * at + 2]
        for axes, column in ((left, "fnmr"), (right, "discarded")):
            _lines(axes, rows, looks, column)
        left.set(title=style.label(title, 30), ylabel="FNMR", ylim=(0, 1.05 * highest or 0.01))
        right.set(ylabel="Group's photos lost", ylim=(0, 1.03))
        for axes in (left, right):
            style.percent_axis(axes.yaxis)
    style.legend(figure, looks)
    figure.supxlabel("Share of all photos discarded")
    return figure


def _lines(axes: Axes, rows: pd.DataFrame, looks: Looks, column: str) -> None:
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
    changes = {"clip_on": False, "linestyle": ""} if named else {"clip_on": False, "ms": 3}
    for group, look in looks.items():
        steps = rows[rows["group"] == group]
        axes.plot(steps["share"], steps[column], **look | changes)
    if named:
        axes.set_xlim(-0.5, len(shares) - 0.5)
    else:
        axes.set_xlim(left=0)
        style.percent_axis(axes.xaxis)
        axes.xaxis.set_major_locator(MaxNLocator(3))


def conditions(percentiles: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """A panel for each condition, with a box for each group.

    `percentiles` has five rows for each `condition` and `group`, whose `value` is a whisker's end,
    a quartile or the median.
    """
    groups, names = (list(percentiles[key].unique()) for key in ("group", "condition"))
    labels = style.row_labels(groups, 2)
    lines = max(label.count("\n") for label in labels) + 1
    figure, grid = style.panels(len(names), 0.6 + len(groups) * (0.12 + 0.1 * lines), named=True)
    for axes, condition in zip(grid, names, strict=True):
        seaborn.boxplot(
            percentiles[percentiles["condition"] == condition],
            **{"x": "value", "y": "group", "order": groups, "whis": (0, 100), "width": 0.6},
            **{"hue": "group", "palette": colours, "saturation": 1, "legend": False},
            **{"linecolor": style.INK, "linewidth": 0.8},
            **{"showcaps": False, "showfliers": False, "medianprops": {"linewidth": 1.8}},
            orient="y",
            ax=axes,
        )
        style.rows(axes, labels, np.arange(len(groups)))
        axes.set(xlabel="", ylabel="", title=style.label(condition, 22))
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure
