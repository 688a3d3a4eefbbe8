"""What calibrators make of the scores. `held` is as in `tradeoffs`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit

from evenface import wording
from evenface.core import curves
from evenface.core.results import Results
from evenface.groups import ALL
from evenface.report.figures import rates, style

POINTS = 1600
PREDICTED, OBSERVED = "Predicted probability of a match", "Share of genuine pairs"


def reliability(results: Results, held: pd.DataFrame) -> Figure:
    """Each group's reliability diagram, with a panel for each calibrator."""
    figure, grid = style.panels(len(results.calibrators), 2.5, sharex=True, sharey=True)
    for axes, method in zip(grid, results.calibrators, strict=True):
        _reliability(axes, results, held, method)
    figure.supxlabel(PREDICTED)
    figure.supylabel(OBSERVED)
    style.legend(figure, rates.group_looks(results))
    return figure


def score_maps(results: Results, held: pd.DataFrame, score_name: str) -> Figure:
    """The probability against the score, with a panel for each calibrator."""
    figure, grid = style.panels(len(results.calibrators), 2.5, sharex=True, sharey=True)
    for axes, method in zip(grid, results.calibrators, strict=True):
        _score_map(axes, results, held, method)
    figure.supxlabel(score_name)
    figure.supylabel(PREDICTED)
    style.legend(figure, rates.group_looks(results), linestyle="none")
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
    baseline = wording.calibrator_label(methods[0])
    grid[2].plot(bins["score"], expit(bins[methods[0]]), color="black", label=baseline)
    grid[2].legend(loc="upper left", handlelength=1.2, borderaxespad=0.2)
    grid[2].set(xlabel=score_name, ylabel="Predicted probability")
    style.legend(figure, rates.group_looks(results))
    return figure


def _parts(results: Results, held: pd.DataFrame) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return the look and the pairs of each group that has some."""
    parts = dict(list(held.groupby("group"))) if results.groups else {ALL: held}
    return [(look, parts[g]) for g, look in rates.group_looks(results).items() if g in parts]


def _reliability(axes: Axes, results: Results, held: pd.DataFrame, method: str) -> None:
    axes.plot([0, 1], [0, 1], color=style.FAINT, linewidth=0.8)
    for look, pairs in _parts(results, held):
        bins = curves.reliability(expit(pairs[method]), pairs["same"])
        axes.plot(bins["predicted"], bins["observed"], **look)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), title=wording.calibrator_label(method))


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
    axes.set(ylim=(-0.04, 1.04), title=wording.calibrator_label(method))
