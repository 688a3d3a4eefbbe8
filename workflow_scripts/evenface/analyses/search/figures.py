"""The curves of a one-to-many search. Each takes its rows of `identification_curves.csv`."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from evenface.exhibits import style
from evenface.exhibits.rate_figures import line_looks
from evenface.study.results import Results
from evenface.util.groups import ALL

FPIR = "False positive identification rate (FPIR)"


def by_size(results: Results, curve: pd.DataFrame) -> Figure:
    """FPIR against the size of the gallery, at one threshold."""
    figure, axes = _lines(results, curve, "gallery_size", "fpir")
    axes.set(xlabel="People in the gallery", ylabel=FPIR)
    _counts_on_x(axes)
    if axes.lines:
        axes.set_yscale("log")
    style.percent_axis(axes.yaxis, logarithmic=bool(axes.lines))
    return figure


def trade_off(results: Results, curve: pd.DataFrame) -> Figure:
    """FNIR against FPIR, as the threshold moves."""
    figure, axes = _lines(results, curve, "fpir", "fnir")
    axes.set(xlabel=FPIR, ylabel="False negative identification rate (FNIR)", ylim=(0, None))
    if axes.lines:
        axes.set_xscale("log")
    style.percent_axis(axes.xaxis, logarithmic=bool(axes.lines))
    style.percent_axis(axes.yaxis)
    return figure


def cmc(results: Results, curve: pd.DataFrame) -> Figure:
    """The cumulative match characteristic: the share of mates within each rank."""
    figure, axes = _lines(results, curve.assign(found=1 - curve["fnir"]), "rank", "found")
    low = min(1 - curve["fnir"].max(), 0.99) if curve["fnir"].notna().any() else 0
    room = (1 - low) / 20
    axes.set(xlabel="Rank", ylabel="Mates found within the rank", ylim=(low - room, 1 + room))
    _counts_on_x(axes)
    style.percent_axis(axes.yaxis)
    return figure


def _lines(results: Results, curve: pd.DataFrame, x: str, y: str) -> tuple[Figure, Axes]:
    """Draw a line for each group, less the points that a logarithmic FPIR cannot show."""
    groups = list(curve["group"].unique())
    groups = [ALL] if len(groups) <= 2 else groups  # a single group's line is everyone's
    shown = curve[curve["fpir"] != 0].dropna(subset=[x, y])
    figure, [axes] = style.panels(1, 3.4)
    figure.set_figwidth(style.WIDTH)
    badness = shown["fpir" if y == "fpir" else "fnir"].groupby(shown["group"]).mean()
    looks = line_looks(results, groups, badness.sort_values(ascending=False).index)
    for index, (group, look) in enumerate(looks.items()):
        if len(own := shown[shown["group"] == group]):
            spacing = (index % 3, 3) if len(own) > 5 else None
            axes.plot(own[x], own[y], markevery=spacing, **look)
    style.legend(figure, looks)
    return figure, axes


def _counts_on_x(axes: Axes) -> None:
    if axes.lines:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1 else "")
        axes.xaxis.set_minor_locator(NullLocator())
