"""FMR for each two groups, as a heat map."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from evenface import wording
from evenface.report.figures import style

MOST_WITH_NUMBERS = 12


def heat_map(cells: pd.DataFrame, groups: Sequence[str]) -> Figure:
    """Draw the rows of `fmr_matrix.csv` for one method and threshold."""
    place: Mapping[str, int] = {group: index for index, group in enumerate(groups)}
    side = min(2.5 + 0.75 * len(groups), style.WIDTH - 1.5)
    figure = Figure((side + 1.5, side), layout="constrained")
    axes, grid = figure.subplots(), np.full((len(groups), len(groups)), np.nan)
    seen = cells.loc[cells["fmr"] > 0, "fmr"].tolist() or [0.01]
    norm = LogNorm(min(seen) / 2, max(seen) * 1.2)
    for cell in cells.itertuples():
        if cell.fmr > 0:
            text = wording.percent(cell.fmr) + "†" * (not cell.fmr_supported)
        else:
            text = f"none;\n< {wording.percent(cell.fmr_high)}" if cell.impostors else "no pairs"
        colour = "white" if cell.fmr > 0 and norm(cell.fmr) > 0.6 else style.INK
        one, other = place[cell.group_a], place[cell.group_b]
        for row, column in sorted({(one, other), (other, one)}):
            grid[row, column] = cell.fmr or np.nan
            if len(groups) <= MOST_WITH_NUMBERS:
                axes.text(column, row, text, ha="center", va="center", color=colour, size=8)
    bar = figure.colorbar(
        axes.imshow(grid, cmap="Blues", norm=norm), label="False match rate", shrink=0.8
    )
    style.percent_axis(bar.ax.yaxis, logarithmic=True)
    labels = [style.label(group, 18) for group in groups]
    axes.set_xticks(range(len(groups)), labels, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(groups)), labels)
    axes.grid(False)
    return figure
