"""The figures that compare calibrators: rates by group, trade-offs, and probabilities.

`held` has a row for each scored pair, with `group`, `same`, `score`, and a column of held-out
scores for each method.
"""

from itertools import chain, cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit

from evenface.analyses.paper_metrics import curves
from evenface.exhibits import style
from evenface.exhibits.cells import rate_of
from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.group_colours import MOST_COLOURED, colours_of
from evenface.exhibits.rate_figures import NAMES, dots, height_of, limits, line_looks
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import FOLD_MEAN, RAW

MOST_PANELS = 8
FILLS = ("full", "none", "left", "top", "right", "bottom")
POINTS = 1600
PREDICTED, OBSERVED = "Predicted probability of a match", "Share of genuine pairs"


def by_calibrator(results: Results, name: str, target: float) -> Figure:
    """The `fmr` or `fnmr` under each calibrator, with a panel for each group.

    Many groups are easier to compare as the rows of a panel for each calibrator.
    """
    labels = [calibrator_label(method) for method in results.methods]
    points = [results.points(method, OperatingPoint(target)) for method in results.methods]
    values = {g: [rate_of(rows.loc[g], name) for rows in points] for g in results.groups}
    span = limits([value for panel in values.values() for value in panel])
    colour_of = colours_of(results.all_values())
    panels: list[tuple[list[Value], float | list[float]]]
    if len(values) <= max(MOST_PANELS, len(labels)):
        titles = [style.label(group, 22) for group in values]
        panels = [(panel, panel[0].value) for panel in values.values()]
        colours = [[colour_of[group]] * len(labels) for group in values]
    else:
        titles, labels = labels, style.row_labels(values)
        raw = [panel[0].value for panel in values.values()]
        panels = [(list(panel), raw) for panel in zip(*values.values(), strict=True)]
        colours = [[colour_of[group] for group in values]] * len(panels)
    extra = 0.15 * max(title.count("\n") for title in titles)
    figure, grid = style.panels(len(panels), height_of(labels) + extra, named=True)
    for axes, title, (panel, reference), paint in zip(grid, titles, panels, colours, strict=True):
        dots(axes, panel, labels, span, paint, target if name == "fmr" else reference)
        axes.set_title(title)
    figure.supxlabel(
        f"{NAMES[name]}, at the threshold for an overall FMR of {wording.rate(target)}"
    )
    return figure


def group_looks(results: Results) -> dict[str, dict[str, Any]]:
    """Return each group's look. Among many, those with the highest FMR or FNMR stand out."""
    points = results.points(RAW, results.reported_points[0]).drop(ALL)
    ranked = [points[name].sort_values(ascending=False, kind="stable").index for name in NAMES]
    return line_looks(results, results.groups or [ALL], chain(*zip(*ranked, strict=True)))


def featured(results: Results) -> str:
    """Return what a caption must add about `group_looks`, if anything."""
    crowded = len(results.groups) > MOST_COLOURED
    return " The groups with the highest raw error rates are coloured." if crowded else ""


def det(results: Results, held: pd.DataFrame) -> Figure:
    """Each group's DET curve, with a panel for each method and a marker at each threshold.

    The curves are those of `det_curves.csv`, or of `held` for results that lack it.
    """
    figure, grid = style.panels(len(results.methods), 2.9, sharex=True, sharey=True)
    looks, counted = group_looks(results), results.tables.get("det_curves")
    by_group = {} if counted is None else dict(list(counted.groupby(["calibrator", "group"])))
    sizes = results.points(RAW, results.reported_points[0]).loc[
        list(looks), ["impostors", "genuine"]
    ]
    sizes = sizes[(sizes > 0).all(axis=1)]  # a group with one kind of pair has no curve
    looks = {group: looks[group] for group in sizes.index}
    least = _log_axes(grid[0], *sizes.max().fillna(0))
    fills = list(zip(results.reported_points, cycle(FILLS)))
    for axes, method in zip(grid, results.methods, strict=True):
        marks = [
            (results.points(method, point), fill)
            for point, fill in reversed(fills)  # the first threshold's markers lie on top
            if method == RAW or not point.in_use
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
        axes.set_title(calibrator_label(method))
    figure.supxlabel("False match rate")
    figure.supylabel("False non-match rate")
    style.legend(figure, looks)
    handles = [Line2D([], [], color=style.INK, marker="o", **_mark(fill)) for _, fill in fills]
    style.key(figure, handles, [*map(style.threshold_label, results.reported_points)])
    return figure


def _mark(fill: str) -> dict[str, Any]:
    """A marker's shape tells its group, and its filling tells its threshold."""
    inside = {"mfc": "white"} if fill == "none" else {"fillstyle": fill, "mfcalt": "white"}
    return {"linestyle": "", "markersize": 7, "markeredgewidth": 1.1, **inside}


def worst_group(results: Results, held: pd.DataFrame) -> Figure:
    """Figure 2 of the Adaptive Calibration paper."""
    methods = results.calibrators or results.methods
    labels = [calibrator_label(method) for method in methods]
    lower = 0.7 + 0.22 * len(methods)
    figure = style.blank(style.WIDTH, 4.1 + lower)
    grid = figure.add_gridspec(2, 3, height_ratios=(3.6, lower))
    top = figure.add_subplot(grid[0, :])
    _log_axes(top, len(held) - held["same"].sum(), held["same"].sum())
    weights = held["weight"].to_numpy() if "weight" in held else None
    for index, method in enumerate(methods):
        curve = curves.worst_group(held[method], held["same"], held["group"], weights)
        _line(top, curve["fmr"], curve["worst_fnmr"], index)
    top.set(xlabel="False match rate, everyone", ylabel="Highest group false non-match rate")
    style.legend(figure, labels)
    for column, metric in enumerate(("auc_fpr", "auc_fnr", "auroc")):
        axes = figure.add_subplot(grid[1, column])
        for row, method in enumerate(methods):
            measured = results.get(method, metric, ALL, FOLD_MEAN)
            look = style.series(row, linestyle="none")
            axes.errorbar(measured.value, row, xerr=np.nan_to_num(measured.sd), **look)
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


def reliability(results: Results, held: pd.DataFrame) -> Figure:
    """Each group's reliability diagram, with a panel for each calibrator."""
    figure, grid = style.panels(len(results.calibrators), 2.5, sharex=True, sharey=True)
    for axes, method in zip(grid, results.calibrators, strict=True):
        _reliability(axes, results, held, method)
    figure.supxlabel(PREDICTED)
    figure.supylabel(OBSERVED)
    style.legend(figure, group_looks(results))
    return figure


def score_maps(results: Results, held: pd.DataFrame, score_name: str) -> Figure:
    """The probability against the score, with a panel for each calibrator."""
    figure, grid = style.panels(len(results.calibrators), 2.5, sharex=True, sharey=True)
    for axes, method in zip(grid, results.calibrators, strict=True):
        _score_map(axes, results, held, method)
    figure.supxlabel(score_name)
    figure.supylabel(PREDICTED)
    style.legend(figure, group_looks(results), linestyle="none")
    return figure


def against_baseline(
    results: Results, held: pd.DataFrame, methods: tuple[str, str], score_name: str
) -> Figure:
    """Figure 3 of the Adaptive Calibration paper, for the baseline and one other method."""
    wide = style.WIDTH >= 5
    figure, grid = style.panels(3, 0.31 * style.WIDTH if wide else 2, columns=3 if wide else 1)
    for axes, method in zip(grid[:2], methods, strict=True):
        _reliability(axes, results, held, method)
        axes.set(xlabel="Predicted probability", ylabel=OBSERVED)
    _score_map(grid[2], results, held, methods[1])
    bins = held.groupby(pd.cut(held["score"], 200), observed=True)[["score", methods[0]]].median()
    baseline = calibrator_label(methods[0])
    grid[2].plot(bins["score"], expit(bins[methods[0]]), color="black", label=baseline)
    grid[2].legend(loc="upper left", handlelength=1.2, borderaxespad=0.2)
    grid[2].set(xlabel=score_name, ylabel="Predicted probability")
    style.legend(figure, group_looks(results))
    return figure


def _parts(results: Results, held: pd.DataFrame) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return the look and the pairs of each group that has some."""
    parts = dict(list(held.groupby("group"))) if results.groups else {ALL: held}
    return [(look, parts[g]) for g, look in group_looks(results).items() if g in parts]


def _reliability(axes: Axes, results: Results, held: pd.DataFrame, method: str) -> None:
    axes.plot([0, 1], [0, 1], color=style.FAINT, linewidth=0.8)
    for look, pairs in _parts(results, held):
        weights = pairs["weight"].to_numpy() if "weight" in pairs else None
        bins = curves.reliability(expit(pairs[method]), pairs["same"], weights=weights)
        axes.plot(bins["predicted"], bins["observed"], **look)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), title=calibrator_label(method))


def _score_map(axes: Axes, results: Results, held: pd.DataFrame, method: str) -> None:
    parts = _parts(results, held)
    for look, pairs in parts:
        count = min(2 * len(pairs), max(POINTS // len(parts), 50))
        # Half are spread over the ranks, and half over the scale, where the curve bends.
        pairs = pairs.sort_values("score", kind="stable")
        scores = pairs["score"].to_numpy()
        even = scores.searchsorted(np.linspace(scores[0], scores[-1], count // 2))
        chosen = pairs.iloc[
            np.union1d(np.linspace(0, len(pairs) - 1, count // 2).astype(int), even)
        ]
        look = look | {"linestyle": "", "marker": look["marker"] or "o", "ms": 2.8, "mew": 0}
        axes.plot(chosen["score"], expit(chosen[method]), alpha=0.65, **look)
    axes.locator_params("x", nbins=5)
    axes.set(ylim=(-0.04, 1.04), title=calibrator_label(method))
