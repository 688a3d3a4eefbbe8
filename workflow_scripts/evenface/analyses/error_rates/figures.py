"""Each group's error rates and scores, and the FMR for each two groups."""

import textwrap
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
import pandas as pd
import seaborn
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from evenface.exhibits import style
from evenface.exhibits.cells import rate_of
from evenface.exhibits.display_names import group_label
from evenface.exhibits.rate_figures import NAMES, dots, height_of, limits
from evenface.stats.breakdowns import GROUP
from evenface.study.results import Results
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import RAW

QUANTILES = (np.arange(500) + 0.5) / 500
KINDS = {"Impostor pairs (two people)": "#dde1e7", "Genuine pairs (one person)": "#6b7686"}
"""Light and dark grey, since a colour stands for a group."""
MOST_WITH_NUMBERS = 12


def scores(results: Results) -> Figure:
    """Each group's raw scores, as the two halves of a violin, and a line at each threshold.

    The violins are those of evenly spaced quantiles, read off the curves of all the counted pairs.
    """
    curves, groups = results.tables["error_curves"], results.groups or [ALL]
    curves = curves[(curves["calibrator"] == RAW) & (curves["attribute"] == GROUP)]
    parts = [
        pd.DataFrame({"score": np.interp(QUANTILES, share, curve["threshold"])}).assign(
            group=group, kind=kind
        )
        for group, curve in curves[curves["group"].isin(groups)].groupby("group")
        for kind, share in zip(KINDS, (1 - curve["fmr"], curve["fnmr"]), strict=True)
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
    handles: list[Patch | Line2D] = [
        Patch(fc=colour, ec=style.INK, lw=0.6) for colour in KINDS.values()
    ]
    for index, point in enumerate(results.reported_points):
        threshold = results.points(RAW, point).at[ALL, "threshold"]
        look = style.series(index, color=style.INK, marker="", linewidth=1)
        handles.append(axes.axvline(threshold, **look))
    distances = curves["match_rule"].iloc[0].startswith("<")
    name = "Cosine similarity" if results.cosine else "Distance" if distances else "Score"
    axes.set(xlabel=name, ylabel="")
    axes.xaxis.set_major_locator(MaxNLocator(8 if style.WIDTH >= 7 else 4, steps=[1, 2, 5, 10]))
    style.key(figure, handles, [*KINDS, *map(style.threshold_label, results.reported_points)])
    return figure


def by_group(points: Mapping[str, pd.DataFrame], colours: Mapping[str, str]) -> Figure:
    """Each group's FMR and FNMR, with a row of panels for each named threshold."""
    attributes = next(iter(points.values()))["attribute"]
    groups = list(attributes.index)
    labels = style.row_labels(map(group_label, groups, attributes))
    narrow = style.WIDTH < 5
    figure, grid = style.panels(2 * len(points), height_of(labels), columns=1 if narrow else 2)
    for column, name in enumerate(NAMES):
        values = [[rate_of(row, name) for _, row in rows.iterrows()] for rows in points.values()]
        span = limits([value for panel in values for value in panel])
        for axes, title, panel in zip(grid[column::2], points, values, strict=True):
            dots(axes, panel, labels, span, [colours[group] for group in groups], panel[0].value)
            axes.set_title(textwrap.fill(f"{name.upper()} {title}", 48))
        if not narrow:
            grid[column - 2].set_xlabel(NAMES[name])
    return figure


def heat_map(cells: pd.DataFrame, groups: Sequence[str]) -> Figure:
    """Draw the rows of `fmr_matrix.csv` for one method and threshold."""
    place: Mapping[str, int] = {group: index for index, group in enumerate(groups)}
    rates, texts = np.full((len(groups),) * 2, np.nan), np.full((len(groups),) * 2, "", object)
    for cell in cells.itertuples():
        if cell.fmr > 0:
            text = wording.percent(cell.fmr) + ("" if cell.fmr_supported else "†")
        else:
            text = f"none;\n< {wording.percent(cell.fmr_high)}" if cell.impostors else "no pairs"
        both = place[cell.group_a], place[cell.group_b]
        rates[both, both[::-1]], texts[both, both[::-1]] = cell.fmr or np.nan, text

    em = matplotlib.rcParams["font.size"] / 72
    labels = style.row_labels(groups, 2 if len(groups) <= 1.2 * style.WIDTH else 1)
    longest = max(len(line) for label in labels for line in label.split("\n"))
    margin = 0.62 * em * longest + 0.3
    side = style.width_for(max(0.85 * len(groups), 2.8) + margin + 1.3) - margin - 1.3
    level = 0.62 * em * longest < side / len(groups)
    figure = style.blank(side + margin + 1.3, max(side, 1.5) + (0.5 if level else margin))
    axes, bar = figure.subplots(1, 2, width_ratios=(max(side, 1), 0.15))
    seen = cells.loc[cells["fmr"] > 0, "fmr"].tolist() or [0.01]
    norm = LogNorm(min(seen) / 2, max(seen) * 1.2)
    seaborn.heatmap(
        rates,
        **{"vmin": norm.vmin, "vmax": norm.vmax, "norm": norm, "cmap": "Blues", "linewidths": 0.5},
        **{"xticklabels": False, "yticklabels": False, "cbar_kws": {"label": "False match rate"}},
        ax=axes,
        cbar_ax=bar,
    )
    style.percent_axis(bar.yaxis, logarithmic=True)
    # Seaborn would annotate only the cells that have a colour, and so none without a false match.
    size = min(8, 72 * side / len(groups) / 6)
    for (row, column), text in np.ndenumerate(texts):
        dark = rates[row, column] > 0 and norm(rates[row, column]) > 0.6
        look = {"color": "white" if dark else style.INK, "ha": "center", "va": "center"}
        if len(groups) <= MOST_WITH_NUMBERS and size >= 5:
            axes.text(column + 0.5, row + 0.5, text, size=size, **look)
        elif text.endswith("†"):
            axes.text(column + 0.5, row + 0.5, "†", size=min(7, 5 * size), **look)
    middles = np.arange(len(groups)) + 0.5
    lines = max(label.count("\n") for label in labels) + 1
    small = min(72 * em, 72 * max(side, 1.5) / len(groups) / (1.2 * lines))
    axes.set_xticks(middles, labels, rotation=0 if level else 90, size=small)
    axes.set_yticks(middles, labels, rotation=0, size=small)
    axes.tick_params(length=0)
    axes.grid(False)
    return figure
