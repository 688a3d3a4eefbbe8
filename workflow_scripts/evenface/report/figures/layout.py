"""Placing panels and ticks. Both are made cheap, since drawing is much of a small study's time."""

import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axis import XAxis
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.ticker import Locator

from evenface.wording import rate

PAD = 0.07
"""Inches around each panel's labels."""
MOST_TICKS = 5
"""On a logarithmic axis. Ticks and their labels are the dearest part of a small panel."""


class Grid(LayoutEngine):
    """Gives each row and column of a grid the room that its labels take, below the legends.

    Matplotlib's own engines measure every artist twice, which took longer than drawing them. This
    measures titles and axes once.
    """

    _adjust_compatible = _colorbar_gridspec = False

    def set(self) -> None:
        """It has no settings."""

    def execute(self, fig: Figure) -> None:
        """Place the legends, the figure's own labels and the panels."""
        (width, height), pad = fig.bbox.size, PAD * fig.dpi
        left, bottom, top = 0.0, 0.0, height
        for legend in fig.legends:
            legend.set_bbox_to_anchor((0.5, top / height))
            top -= legend.get_window_extent().height
        for text in fig.texts:
            box = text.get_window_extent()
            if text.get_rotation():
                text.set_x(pad / width)
                left = box.width + pad
            else:
                text.set_y(pad / height)
                bottom = box.height + pad
        specs: list[Any] = [axes.get_subplotspec() for axes in fig.axes]
        grid = specs[0].get_gridspec()
        across, down = np.full((grid.ncols, 2), pad), np.full((grid.nrows, 2), pad)
        for axes, spec in zip(fig.axes, specs, strict=True):
            outer: Any = axes.get_tightbbox(bbox_extra_artists=[], for_layout_only=True)
            inner, rows, columns = axes.bbox, spec.rowspan, spec.colspan
            # A tick at the very end may only come with the panel's final width.
            beyond = max(outer.x1 - inner.x1, 1.6 * _font_inches() * fig.dpi)
            for room, place, needed in (
                (across, (columns[0], 0), inner.x0 - outer.x0),
                (across, (columns[-1], 1), beyond),
                (down, (rows[0], 0), outer.y1 - inner.y1),
                (down, (rows[-1], 1), inner.y0 - outer.y0),
            ):
                room[place] = max(room[place], needed + pad)
        x = (left + _spans(across, grid.get_width_ratios(), width - left)) / width
        y = (top - _spans(down, grid.get_height_ratios(), top - bottom)) / height
        for axes, spec in zip(fig.axes, specs, strict=True):
            x0, x1 = x[spec.colspan[0], 0], x[spec.colspan[-1], 1]
            y0, y1 = y[spec.rowspan[-1], 1], y[spec.rowspan[0], 0]
            axes.set_position((x0, y0, x1 - x0, y1 - y0))


def _spans(margins: np.ndarray, ratios: list[float], length: float) -> np.ndarray:
    """Return where each panel begins and ends, if they share what their margins leave."""
    sizes = np.divide(ratios, sum(ratios)) * max(length - margins.sum(), length / 10)
    return np.c_[margins[:, 0], sizes, margins[:, 1]].cumsum().reshape(-1, 3)[:, :2]


def _font_inches() -> float:
    return matplotlib.rcParams["font.size"] / 72


class RoundRates(Locator):
    """The densest ticks of a logarithmic axis whose labels, in percent, do not touch."""

    def __init__(self, low: float, high: float) -> None:
        powers = range(0, math.floor(math.log10(low)) - 1, -1)
        multiples = range(9, 0, -1), (5, 2, 1), (3, 1)
        choices = [[m * 10.0**p for p in powers for m in own] for own in multiples]
        choices += [[10.0**p for p in powers[::stride]] for stride in range(1, 7)]
        self._choices = [[at for at in own if low <= at <= min(high, 1)] for own in choices]
        self._choices = [own for own in self._choices if 0 < len(own) <= MOST_TICKS] or [[]]
        self._decades, self._chosen = math.log10(high / low), (0.0, self._choices[0])

    def __call__(self) -> list[float]:
        axis: Any = self.axis
        level = isinstance(axis, XAxis)
        inches = axis.axes.bbox.size[0 if level else 1] / axis.axes.figure.dpi
        # An upright axis keeps its first choice, since the layout has made room for those labels.
        if inches != self._chosen[0] and (level or not self._chosen[0]):
            fits = (own for own in self._choices if self._fit(own, inches, level))
            self._chosen = inches, next(fits, self._choices[-1][:1])
        return self._chosen[1]

    def _fit(self, ticks: list[float], inches: float, level: bool) -> bool:
        ems = np.array([0.62 * len(rate(at)) + 1.1 if level else 1.8 for at in ticks])
        apart = -np.diff(np.log10(ticks)) / self._decades * inches
        return bool((apart >= (ems[1:] + ems[:-1]) / 2 * _font_inches()).all())
