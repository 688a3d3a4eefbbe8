"""What all figures share. Series differ in marker and dashes as well as in colour."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import Locator

from evenface.errors import InputError, suggest
from evenface.exhibits import COLOURS, FAINT, figure_files
from evenface.exhibits import INK as INK
from evenface.exhibits.display_names import group_label
from evenface.study.results import OperatingPoint
from evenface.util.wording import rate, threshold

WIDTH: float = 10
"""The widest figure, in inches. `settings` changes it, so read it as `style.WIDTH`."""
_exact_width = False
COLUMNS = 4
MARKERS = "os^DvPX"
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2)), (0, (2.5, 2.5)))
OTHERS: dict[str, Any] = {
    "color": "#c3c9d1",
    "marker": "",
    "linestyle": "-",
    "linewidth": 0.7,
    "zorder": 1.5,
}
"""The look of the series that are too many to have one each."""

matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "font.family": ["DejaVu Sans"],
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": FAINT,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e6e9ee",
        "figure.labelsize": 9.5,
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.07,
        "axes.titley": 1.0,  # or every drawing measures what the title might have to avoid
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
        "pdf.fonttype": 42,
    }
)


MOST_TICKS = 5
"""On a logarithmic axis. Ticks and their labels are the slowest part of a small panel to draw."""


@contextmanager
def settings(
    figure_width: float | None = None, font: str | None = None, font_size: float | None = None
) -> Iterator[None]:
    """Draw with these keys of the config's `report`. Every figure then has exactly that width."""
    global WIDTH, _exact_width
    size = font_size or (9 if (figure_width or WIDTH) >= 7 else 7)
    chosen = {"font.size": size, "axes.titlesize": size + 1, "figure.labelsize": size + 0.5}
    families = {"font.family": [_family(font), "DejaVu Sans"]} if font else {}
    before = WIDTH, _exact_width
    WIDTH, _exact_width = figure_width or WIDTH, bool(figure_width)
    _drawable.cache_clear()
    try:
        with matplotlib.rc_context({**chosen, **families}):  # type: ignore[dict-item]
            yield
    finally:
        WIDTH, _exact_width = before
        _drawable.cache_clear()


def _family(font: str) -> str:
    _rescan_fonts()
    known = {entry.name.casefold(): entry.name for entry in font_manager.fontManager.ttflist}
    known |= {"serif": "STIXGeneral", "sans-serif": "DejaVu Sans"}
    if font.casefold() not in known:
        raise InputError(f"report.font: '{font}' is not installed. {suggest(font, known)}")
    return known[font.casefold()]


def series(index: int, **changes: Any) -> dict[str, Any]:
    """Return the look of the series with this place in a legend."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        **changes,
    }


def width_for(inches: float) -> float:
    """Return the width of a figure that would like this one."""
    return WIDTH if _exact_width else min(WIDTH, inches)


def blank(width: float, height: float) -> Figure:
    """Return a figure for one grid of panels."""
    return Figure((width, height), layout="constrained")


def panels(
    count: int, height: float, columns: int | None = None, named: bool = False, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure of `count` panels in rows that are each `height` inches tall.

    A row has at most `columns` panels: by default four, or as many as the width leaves room for.
    `named` leaves room for the labels of `rows`.
    """
    panels_that_fit = WIDTH * 3.8 / matplotlib.rcParams["font.size"] - 0.2
    columns = columns or max(
        min(COLUMNS, int(panels_that_fit - (0.5 if named and WIDTH < 10 else 0))), 1
    )
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = blank(width_for(2 + 4 * columns), rows * height + 0.5)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in grid[count:]:
        unused.remove()
    for axes in grid[:count] if shared else ():
        axes.tick_params(labelbottom=True)
    return figure, grid[:count]


def row_labels(names: Iterable[str], lines: int = 3) -> list[str]:
    """Return labels for `rows` that take at most a third of the figure's width."""
    width = min(int(WIDTH * 40 / matplotlib.rcParams["font.size"]), 34)
    return [label(name, width, lines) for name in names]


def rows(axes: Axes, labels: Sequence[str], places: np.ndarray) -> None:
    """Give a panel rows that run downwards from 0. Only the first column of panels names them."""
    spec = axes.get_subplotspec()
    named = spec is None or spec.is_first_col()
    axes.tick_params(axis="y", length=0)
    axes.set_yticks(places if named else [], labels if named else [])
    axes.yaxis.grid(False)
    axes.set_ylim(places[-1] + 0.7, places[0] - 0.7)
    across = axes.get_yaxis_transform()
    axes.hlines(places, 0, 1, "#e6e9ee", linewidth=0.8, zorder=0.5, transform=across)


def legend(
    figure: Figure, names: Sequence[str] | Mapping[str, dict[str, Any]], **changes: Any
) -> None:
    """Name the series above the panels: those of `series` in their order, or with their looks."""
    if not isinstance(names, Mapping):
        names = {name: series(index) for index, name in enumerate(names)}
    distinct = {name: look for name, look in names.items() if look is not OTHERS}
    handles = [Line2D([], [], **look | changes) for look in distinct.values()]
    labels = row_labels(distinct, 2)
    if others := len(names) - len(distinct):
        handles.append(Line2D([], [], **OTHERS))
        labels.append(f"The other {others}")
    key(figure, handles, labels)


def key(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Add a legend above the panels and below any other, and make the figure that much taller."""
    if not labels:
        return
    characters = figure.get_figwidth() * 114 / matplotlib.rcParams["font.size"]
    lengths = [max(map(len, text.split("\n"))) + 8 for text in labels]
    columns = len(labels)
    while columns > 1 and sum(map(max, np.array_split(lengths, columns))) > characters:
        columns -= 1
    drawn = figure.legend(
        handles, labels, loc="upper center", ncols=columns, handlelength=3, borderaxespad=0.1
    )
    figure.set_figheight(figure.get_figheight() + drawn.get_window_extent().height / figure.dpi)
    # Constrained layout would put two legends in one place, so it gets the room below them all.
    top = 1.0
    for stacked in figure.legends:
        stacked.set_bbox_to_anchor((0.5, top))
        top -= stacked.get_window_extent().height / figure.bbox.height
    figure.set_layout_engine("constrained", rect=(0, 0, 1, top))


def threshold_label(point: OperatingPoint) -> str:
    """Return an operating point's name in a legend."""
    if point.in_use:
        return f"Your threshold, {threshold(point.threshold)}"
    return f"Threshold for FMR {rate(point.target)}"


def percent_axis(axis: Axis, logarithmic: bool = False) -> None:
    """Label an axis of fractions in percent. Call it once the limits are set."""
    axis.set_major_formatter(lambda value, _: rate(value))
    if logarithmic:
        axis.set_major_locator(RoundRates(*sorted(axis.get_view_interval())))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        narrow = WIDTH < 7 and isinstance(axis, XAxis)
        axis.set_major_locator(ticker.MaxNLocator(2 if narrow else 4))


def label(name: str, width: int = 26, lines: int = 4) -> str:
    """Return a user's name for a figure: wrapped, with code points for what no font here draws.

    One that is too long loses its middle, since names that begin alike differ at their ends.
    """
    text = "".join(c if _drawable(c) else f"[U+{ord(c):04X}]" for c in group_label(name))
    wrapped, kept = textwrap.wrap(text, width), min(len(text), width * lines)
    while len(wrapped) > lines:
        kept -= 1
        wrapped = textwrap.wrap(f"{text[: kept - kept // 3]}…{text[-1 - kept // 3 :]}", width)
    return "\n".join(wrapped) or text


def find_fonts(names: Iterable[str]) -> None:
    """Load the fonts that these names need. Call it before making a figure."""
    for name in names:
        label(name)


def font_with(character: str) -> font_manager.FontEntry | None:
    """Return an installed font that has this character, if possible one that is in use."""
    if not (font := _listed_font_with(character)):
        _rescan_fonts()
    return font or _listed_font_with(character)


def _rescan_fonts() -> None:
    """Bring matplotlib's list up to date. It reads that from a cache, which it never renews."""
    manager = font_manager.fontManager
    manager.ttflist = [font for font in manager.ttflist if Path(font.fname).is_file()]
    for file in sorted({*font_manager.findSystemFonts()} - {f.fname for f in manager.ttflist}):
        with suppress(Exception):  # as matplotlib's own scan passes over a file that it cannot read
            manager.addfont(file)


def _listed_font_with(character: str) -> font_manager.FontEntry | None:
    fonts = [f for f in font_manager.fontManager.ttflist if not f.name.startswith("Last Resort")]
    families = matplotlib.rcParams["font.family"]
    for font in sorted(fonts, key=lambda font: (font.name not in families, font.fname)):
        plain = font.style == "normal" and font.weight == 400
        with suppress(OSError, RuntimeError):  # it is gone, or damaged
            if plain and font_manager.get_font(font.fname).get_char_index(ord(character)):
                return font
    return None


@cache
def _drawable(character: str) -> bool:
    if font := font_with(character):
        families = [*matplotlib.rcParams["font.family"], font.name]
        matplotlib.rcParams["font.family"] = list(dict.fromkeys(families))
    return font is not None


def fit(figure: Figure) -> None:
    """Give a figure the width that was asked for, wrapping titles and labels that then overflow."""
    if not _exact_width:
        return
    figure.set_figwidth(WIDTH)

    def wrap(text: Text, inches: float) -> None:
        width = max(int(inches * 125 / float(text.get_fontsize())), 10)
        lines = text.get_text().split("\n")
        text.set_text("\n".join(textwrap.fill(line, width) for line in lines))

    for text in figure.texts:
        wrap(text, figure.get_figheight() if text.get_rotation() else WIDTH)
    for axes in figure.axes:
        if place := axes.get_subplotspec():
            panel_width = (WIDTH - 0.7) * len(place.colspan) / place.get_gridspec().ncols
            titles = (child for child in axes.get_children() if isinstance(child, Text))
            for text in (*(title for title in titles if title not in axes.texts), axes.xaxis.label):
                wrap(text, panel_width)


def save(figure: Figure, folder: Path, name: str) -> None:
    """Lay the figure out once, and write it as PNG and PDF."""
    fit(figure)
    figure_files.write(figure, folder, name)


class RoundRates(Locator):
    """The densest ticks of a logarithmic axis whose labels, in percent, do not touch."""

    def __init__(self, low: float, high: float) -> None:
        powers = range(0, math.floor(math.log10(low)) - 1, -1)
        multiples = range(9, 0, -1), (5, 2, 1), (3, 1)
        choices = [[m * 10.0**p for p in powers for m in factors] for factors in multiples]
        choices += [[10.0**p for p in powers[::stride]] for stride in range(1, 7)]
        self._choices = [
            [tick for tick in ticks if low <= tick <= min(high, 1)] for ticks in choices
        ]
        self._choices = [ticks for ticks in self._choices if 0 < len(ticks) <= MOST_TICKS] or [[]]
        self._decades, self._chosen = math.log10(high / low), (0.0, self._choices[0])

    def __call__(self) -> list[float]:
        axis: Any = self.axis
        horizontal = isinstance(axis, XAxis)
        inches = axis.axes.bbox.size[0 if horizontal else 1] / axis.axes.figure.dpi
        # An upright axis keeps its first choice, since the layout has made room for those labels.
        if inches != self._chosen[0] and (horizontal or not self._chosen[0]):
            fits = (ticks for ticks in self._choices if self._fit(ticks, inches, horizontal))
            self._chosen = inches, next(fits, self._choices[-1][:1])
        return self._chosen[1]

    def _fit(self, ticks: list[float], inches: float, horizontal: bool) -> bool:
        ems = np.array([0.62 * len(rate(tick)) + 1.1 if horizontal else 1.8 for tick in ticks])
        apart = -np.diff(np.log10(ticks)) / self._decades * inches
        em_inches = matplotlib.rcParams["font.size"] / 72
        return bool((apart >= (ems[1:] + ems[:-1]) / 2 * em_inches).all())
