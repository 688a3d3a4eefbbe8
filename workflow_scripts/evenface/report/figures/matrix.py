"""FMR for each two groups, as a heat map."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
import pandas as pd
import seaborn
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from evenface import wording
from evenface.report.figures import style

MOST_WITH_NUMBERS = 12


def heat_map(cells: pd.DataFrame, groups: Sequence[str]) -> Figure:
    """Draw the rows of `fmr_matrix.csv` for one method and threshold."""
    place: Mapping[str, int] = {group: index for index, group in enumerate(groups)}
    rates, texts = np.full((len(groups),) * 2, np.nan), np.full((len(groups),) * 2, "", object)
    for cell in cells.itertuples():
        if cell.fmr > 0:
            text = wording.percent(cell.fmr) + "†" * (not cell.fmr_supported)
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
