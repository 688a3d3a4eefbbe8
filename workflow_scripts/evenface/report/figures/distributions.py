"""How scores and the conditions of photos are spread in each group."""

import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from evenface.core.breakdowns import GROUP
from evenface.core.names import RAW
from evenface.core.results import Results
from evenface.groups import ALL
from evenface.report.figures import style

QUANTILES = (np.arange(500) + 0.5) / 500
KINDS = {"Impostor pairs (two people)": "#f3c9a5", "Genuine pairs (one person)": "#0072b2"}
"""One is light and one dark, so that they differ in grey print."""


def scores(results: Results) -> Figure:
    """Each group's raw scores, as the two halves of a violin, and a line at each threshold.

    The violins are those of evenly spaced quantiles, read off the curves of all the counted pairs.
    """
    curves, groups = results.tables["error_curves"], results.groups or [ALL]
    curves = curves[(curves["calibrator"] == RAW) & (curves["attribute"] == GROUP)]
    parts = [
        pd.DataFrame({"score": np.interp(QUANTILES, share, own["threshold"])}).assign(
            group=group, kind=kind
        )
        for group, own in curves[curves["group"].isin(groups)].groupby("group")
        for kind, share in zip(KINDS, (1 - own["fmr"], own["fnmr"]), strict=True)
        if share.notna().all()
    ]
    labels = style.row_labels(groups, 2)
    figure, [axes] = style.panels(1, 0.3 + len(groups) * (0.55 if len(groups) < 9 else 0.37))
    figure.set_figwidth(style.WIDTH)
    seaborn.violinplot(
        pd.concat(parts, ignore_index=True),
        **{"x": "score", "y": "group", "order": groups, "hue": "kind", "hue_order": list(KINDS)},
        **{"split": True, "inner": None, "cut": 0, "bw_adjust": 0.5, "density_norm": "width"},
        **{"palette": KINDS, "saturation": 1, "linewidth": 0.6, "width": 0.92, "legend": False},
        orient="y",
        ax=axes,
    )
    style.rows(axes, labels, np.arange(len(groups)))
    handles: list[Patch | Line2D] = [Patch(fc=one, ec=style.INK, lw=0.6) for one in KINDS.values()]
    for index, where in enumerate(results.wheres):
        threshold = results.points(RAW, where).at[ALL, "threshold"]
        look = style.series(index, color=style.INK, marker="", linewidth=1)
        handles.append(axes.axvline(threshold, **look))
    distances = curves["match_rule"].iloc[0].startswith("<")
    name = "Cosine similarity" if results.cosine else "Distance" if distances else "Score"
    axes.set(xlabel=name, ylabel="")
    axes.xaxis.set_major_locator(MaxNLocator(8 if style.WIDTH >= 7 else 4, steps=[1, 2, 5, 10]))
    style.key(figure, handles, [*KINDS, *map(style.threshold_label, results.wheres)])
    return figure


def conditions(percentiles: pd.DataFrame) -> Figure:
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
            **{"color": "#b9dcf2", "linecolor": style.INK, "linewidth": 0.8},
            **{"showcaps": False, "showfliers": False, "medianprops": {"linewidth": 1.8}},
            orient="y",
            ax=axes,
        )
        style.rows(axes, labels, np.arange(len(groups)))
        axes.set(xlabel="", ylabel="", title=style.label(condition, 22))
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure
