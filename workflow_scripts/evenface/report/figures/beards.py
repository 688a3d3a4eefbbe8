"""Error rates and scores by beard area, and the classifier's training."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from evenface.analyses.beards.categories import CATEGORIES
from evenface.core.results import Value
from evenface.report.figures import rates, style

FOCUSES = {
    "With a CS photo": ("CS-CS", "CA-CS", "CS-S2S"),
    "With a CA photo": ("CA-CA", "CA-CS", "CA-S2S"),
    "With an S2S photo": ("S2S-S2S", "CA-S2S", "CS-S2S"),
    "The same area": ("CA-CA", "CS-CS", "S2S-S2S"),
}
FEWEST_PAIRS = 20
"""The density of fewer is a spike, which would flatten the other curves."""

CURVES = {
    "train_loss": "Training loss",
    "val_bce": "Validation cross-entropy",
    "val_consistent_accuracy_compensated": "Validation accuracy: compensated, consistency enforced",
    "val_failed_share": "Failed validation predictions, uncompensated",
}


def by_category(
    values: Mapping[str, Sequence[Value]],
    name: str,
    reference: float,
    categories: Sequence[str] = CATEGORIES,
) -> Figure:
    """A panel for each group, with the `fmr` or `fnmr` of each category and then of all."""
    span = rates.limits([value for panel in values.values() for value in panel])
    labels = [*style.row_labels(categories), "All"]
    extra = 0.15 * max(style.label(group, 22).count("\n") for group in values)
    figure, grid = style.panels(len(values), rates.height_of(labels) + extra, named=True)
    colour = style.COLOURS[list(rates.NAMES).index(name)]
    for axes, (group, panel) in zip(grid, values.items(), strict=True):
        rates.dots(axes, panel, labels, span, colour, reference)
        axes.set_title(style.label(group, 22))
    figure.supxlabel(rates.NAMES[name])
    return figure


def distributions(histograms: pd.DataFrame, groups: Sequence[str], threshold: float) -> Figure:
    """Figures 3 to 6 of the facial-hair paper, with a row for each group."""
    figure, grid = style.panels(
        len(FOCUSES) * len(groups), 1.9, len(FOCUSES), sharex=True, sharey="row"
    )
    by_curve = histograms.groupby(["group", "category", "kind"])
    curves = {key: bins for key, bins in by_curve if bins["count"].sum() >= FEWEST_PAIRS}
    for row, group in enumerate(groups):
        for column, (title, categories) in enumerate(FOCUSES.items()):
            axes = grid[row * len(FOCUSES) + column]
            axes.axvline(threshold, color=style.INK, linewidth=0.8)
            axes.set(yticks=[], title="" if row else title)
            axes.set_ylabel("" if column else style.label(group, 18))
            for category in categories:
                look = style.series(CATEGORIES.index(category), marker="", linewidth=1.2)
                for kind in ("impostor", "genuine"):
                    if (bins := curves.get((group, category, kind))) is not None:
                        axes.plot(*_outline(bins), **look)
    figure.supxlabel("Cosine similarity: impostor pairs to the left, genuine pairs to the right")
    style.legend(figure, CATEGORIES, marker="")
    return figure


def _outline(bins: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return a density's points, merging bins until few pairs no longer make it jagged."""
    bins = bins.reset_index(drop=True)
    filled = bins.index[bins["count"] > 0]
    step = max(round((filled[-1] - filled[0] + 1) / (2 * bins["count"].sum() ** (1 / 3))), 1)
    merged = bins.groupby(bins.index // step).agg({"low": "min", "high": "max", "density": "mean"})
    near = merged["density"].rolling(3, center=True, min_periods=1).max() > 0
    return (merged["low"] + merged["high"]) / 2, merged["density"].where(near)


def training(histories: Mapping[str, pd.DataFrame]) -> Figure:
    """Each variant's curves, with a marker at its chosen epoch."""
    figure, grid = style.panels(len(CURVES), 2.4, columns=2)
    for axes, (column, title) in zip(grid, CURVES.items(), strict=True):
        for index, history in enumerate(histories.values()):
            chosen = (history["chosen"] == 1).tolist()
            look = style.series(index, markevery=chosen, markersize=7)
            axes.plot(history["epoch"], history[column], **look)
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if column == "train_loss":
            axes.set_yscale("log")
            axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        elif column != "val_bce":
            style.percent_axis(axes.yaxis)
    figure.supxlabel("Epoch")
    style.legend(figure, list(histories))
    return figure
