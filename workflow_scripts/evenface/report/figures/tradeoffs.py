"""One error rate against the other, over all thresholds.

`held` has a row for each scored pair, with `group`, `same`, and a column of held-out scores for
each method.
"""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evenface import wording
from evenface.core import curves
from evenface.core.names import FOLD_MEAN, RAW
from evenface.core.results import Results
from evenface.groups import ALL
from evenface.report.figures import rates, style

FILLS = ("full", "none", "left", "top", "right", "bottom")


def det(results: Results, held: pd.DataFrame) -> Figure:
    """Each group's DET curve, with a panel for each method and a marker at each threshold.

    The curves are those of `det_curves.csv`, or of `held` for results that lack it.
    """
    figure, grid = style.panels(len(results.methods), 2.9, sharex=True, sharey=True)
    looks, counted = rates.group_looks(results), results.tables.get("det_curves")
    by_group = {} if counted is None else dict(list(counted.groupby(["calibrator", "group"])))
    sizes = results.points(RAW, results.wheres[0]).loc[list(looks), ["impostors", "genuine"]]
    sizes = sizes[(sizes > 0).all(axis=1)]  # a group with one kind of pair has no curve
    looks = {group: looks[group] for group in sizes.index}
    least = _log_axes(grid[0], *sizes.max().fillna(0))
    fills = list(zip(results.wheres, cycle(FILLS)))
    for axes, method in zip(grid, results.methods, strict=True):
        marks = [
            (results.points(method, where), fill)
            for where, fill in reversed(fills)  # the first threshold's markers lie on top
            if method == RAW or not where.in_use
        ]
        for group, look in looks.items():
            if counted is None:
                pairs = held if group == ALL else held[held["group"] == group]
                curve = curves.det(pairs[method], pairs["same"])
            elif (curve := by_group.get((method, group))) is None:
                continue
            shown = curve[(curve["fmr"] > 0) & (curve["fnmr"] > 0)]
            axes.plot(shown["fmr"], shown["fnmr"], **dict(look, marker=""))
            for points, fill in marks if look is not style.OTHERS else ():
                at = np.maximum([points.at[group, "fmr"], points.at[group, "fnmr"]], least)
                axes.plot(*at, clip_on=False, zorder=3, **look | _mark(fill))
        axes.set_title(wording.calibrator_label(method))
    figure.supxlabel("False match rate")
    figure.supylabel("False non-match rate")
    style.legend(figure, looks)
    handles = [Line2D([], [], color=style.INK, marker="o", **_mark(fill)) for _, fill in fills]
    style.key(figure, handles, [*map(style.threshold_label, results.wheres)])
    return figure


def _mark(fill: str) -> dict[str, Any]:
    """A marker's shape tells its group, and its filling tells its threshold."""
    inside = {"mfc": "white"} if fill == "none" else {"fillstyle": fill, "mfcalt": "white"}
    return {"linestyle": "", "markersize": 7, "markeredgewidth": 1.1, **inside}


def worst_group(results: Results, held: pd.DataFrame) -> Figure:
    """Figure 2 of the Adaptive Calibration paper."""
    methods = results.calibrators or results.methods
    labels = [wording.calibrator_label(method) for method in methods]
    lower = 0.7 + 0.22 * len(methods)
    figure = style.blank(style.WIDTH, 4.1 + lower)
    grid = figure.add_gridspec(2, 3, height_ratios=(3.6, lower))
    top = figure.add_subplot(grid[0, :])
    _log_axes(top, len(held) - held["same"].sum(), held["same"].sum())
    for index, method in enumerate(methods):
        curve = curves.worst_group(held[method], held["same"], held["group"])
        _line(top, curve["fmr"], curve["worst_fnmr"], index)
    top.set(xlabel="False match rate, everyone", ylabel="Highest group false non-match rate")
    style.legend(figure, labels)
    for column, metric in enumerate(("auc_fpr", "auc_fnr", "auroc")):
        axes = figure.add_subplot(grid[1, column])
        for row, method in enumerate(methods):
            found = results.get(method, metric, ALL, FOLD_MEAN)
            look = style.series(row, linestyle="none")
            axes.errorbar(found.value, row, xerr=np.nan_to_num(found.sd), **look)
        kind = wording.kind_of(metric)
        axes.set_title(f"{kind.label}: {'higher' if kind.better > 0 else 'lower'} is better")
        low, high = axes.get_xlim()
        style.rows(axes, labels, np.arange(len(methods)))
        axes.set_xlim(max(low, -0.03 * high), min(high, 1.0005))
        style.percent_axis(axes.xaxis)
    return figure


def _log_axes(axes: Axes, impostors: float, genuine: float) -> list[float]:
    """Return where the axes begin, which is short of the rate that one error gives."""
    least = [min(0.6 / max(count, 1), 0.01) for count in (impostors, genuine)]
    axes.set(xscale="log", yscale="log", xlim=(least[0], 1), ylim=(least[1], 1))
    for axis in (axes.xaxis, axes.yaxis):
        style.percent_axis(axis, logarithmic=True)
    return least


def _line(axes: Axes, x: pd.Series, y: pd.Series, index: int) -> None:
    shown = (x > 0) & (y > 0)
    spacing = (0.03 * (index % 7), 0.22) if shown.sum() > 5 else None
    axes.plot(x[shown], y[shown], markevery=spacing, **style.series(index))
