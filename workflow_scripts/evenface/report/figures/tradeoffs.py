"""One error rate against the other, over all thresholds.

`held` has a row for each scored pair, with `group`, `same`, and a column of held-out scores for
each method.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenface import wording
from evenface.core import curves
from evenface.core.names import FOLD_MEAN, RAW
from evenface.core.results import Results
from evenface.groups import ALL
from evenface.report.figures import style


def det(results: Results, held: pd.DataFrame) -> Figure:
    """Each group's DET curve, with a panel for each method.

    The curves are those of `det_curves.csv`, or of `held` for results that lack it.
    """
    figure, grid = style.panels(len(results.methods), 2.5, sharex=True, sharey=True)
    groups, counted = results.groups or [ALL], results.tables.get("det_curves")
    everyone = results.points(RAW, results.wheres[0]).loc[ALL]
    for axes, method in zip(grid, results.methods, strict=True):
        _log_axes(axes, everyone["impostors"], everyone["genuine"])
        for index, group in enumerate(groups):
            if counted is None:
                pairs = held if group == ALL else held[held["group"] == group]
                curve = curves.det(pairs[method], pairs["same"])
            else:
                curve = counted[(counted["calibrator"] == method) & (counted["group"] == group)]
            _line(axes, curve["fmr"], curve["fnmr"], index)
        axes.set_title(wording.calibrator_label(method))
    figure.supxlabel("False match rate")
    figure.supylabel("False non-match rate")
    style.legend(figure, groups)
    return figure


def worst_group(results: Results, held: pd.DataFrame) -> Figure:
    """Figure 2 of the Adaptive Calibration paper."""
    methods = results.calibrators or results.methods
    labels = [wording.calibrator_label(method) for method in methods]
    lower = 0.7 + 0.22 * len(methods)
    figure = Figure((style.WIDTH, 4.1 + lower), layout="constrained")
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
        axes.set_yticks(range(len(methods)), labels if column == 0 else [""] * len(methods))
        low, high = axes.get_xlim()
        axes.set(ylim=(len(methods) - 0.4, -0.6), xlim=(max(low, -0.03 * high), min(high, 1.0005)))
        axes.tick_params(axis="y", length=0)
        style.percent_axis(axes.xaxis)
    return figure


def _log_axes(axes: Axes, impostors: float, genuine: float) -> None:
    least = [min(1 / max(count, 1), 0.01) for count in (impostors, genuine)]
    axes.set(xscale="log", yscale="log", xlim=(least[0], 1), ylim=(least[1], 1))
    for axis in (axes.xaxis, axes.yaxis):
        style.percent_axis(axis, logarithmic=True)


def _line(axes: Axes, x: pd.Series, y: pd.Series, index: int) -> None:
    shown = (x > 0) & (y > 0)
    spacing = (0.03 * (index % 7), 0.22) if shown.sum() > 5 else None
    axes.plot(x[shown], y[shown], markevery=spacing, **style.series(index))
