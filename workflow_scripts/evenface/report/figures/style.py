"""What all figures share. Series differ in marker and dashes as well as in colour."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from evenface.errors import InputError, suggest
from evenface.forks import aside
from evenface.wording import group_label, rate

WIDTH: float = 10
"""The widest figure, in inches. `settings` changes it, so read it as `style.WIDTH`."""
_exact_width = False
COLUMNS = 4
INK, FAINT = "#1c2430", "#8a93a0"
# Okabe and Ito's palette for colour-blind readers, with a darker stand-in for its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c7a1e")
MARKERS = "os^DvPX"
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2)), (0, (2.5, 2.5)))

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
        "figure.constrained_layout.w_pad": 0.06,
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
        "pdf.fonttype": 42,
    }
)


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


def panels(
    count: int, height: float, columns: int | None = None, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure of `count` panels in rows that are each `height` inches tall.

    A row has at most `columns` panels: by default four, or as many as the width leaves room for.
    """
    columns = columns or max(
        min(COLUMNS, int(WIDTH * 3.8 / matplotlib.rcParams["font.size"] - 0.2)), 1
    )
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    width = WIDTH if _exact_width else min(WIDTH, 2 + 4 * columns)
    figure = Figure((width, rows * height + 0.5), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in grid[count:]:
        unused.remove()
    for axes in grid[:count]:
        axes.tick_params(labelbottom=True)
    return figure, grid[:count]


def legend(figure: Figure, names: Sequence[str], **changes: Any) -> None:
    """Name the series above the panels."""
    handles = [Line2D([], [], **series(index, **changes)) for index in range(len(names))]
    labels = [label(name) for name in names]
    longest = max(len(line) for text in labels for line in text.split("\n"))
    characters = figure.get_figwidth() * 108 / matplotlib.rcParams["font.size"]
    columns = max(min(len(names), int(characters / (longest + 9))), 1)
    drawn = figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, handlelength=3
    )
    figure.set_figheight(figure.get_figheight() + drawn.get_window_extent().height / figure.dpi)


def percent_axis(axis: Axis, logarithmic: bool = False) -> None:
    """Label an axis of fractions in percent. Call it once the limits are set."""
    axis.set_major_formatter(lambda value, _: rate(value))
    if logarithmic:
        low, high = axis.get_view_interval()
        axis.set_major_locator(
            ticker.LogLocator(subs=(1, 3) if high / low < 100 else (1,), numticks=5)
        )
        axis.set_minor_formatter(ticker.NullFormatter())
    else:
        narrow = WIDTH < 7 and isinstance(axis, XAxis)
        axis.set_major_locator(ticker.MaxNLocator(2 if narrow else 4))


def label(name: str, width: int = 26) -> str:
    """Return a user's name for a figure: wrapped, with code points for what no font here draws."""
    text = "".join(c if _drawable(c) else f"[U+{ord(c):04X}]" for c in group_label(name))
    return "\n".join(textwrap.wrap(text, width, max_lines=4, placeholder="…")) or text


def find_fonts(names: Iterable[str]) -> None:
    """Load the fonts that these names need. Call it before making a figure."""
    for name in names:
        label(name)


def font_with(character: str) -> font_manager.FontEntry | None:
    """Return an installed font that has this character, if possible one that is in use."""
    fonts = [f for f in font_manager.fontManager.ttflist if not f.name.startswith("Last Resort")]
    families = matplotlib.rcParams["font.family"]
    for font in sorted(fonts, key=lambda font: (font.name not in families, font.fname)):
        plain = font.style == "normal" and font.weight == 400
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
            room = (WIDTH - 0.7) * len(place.colspan) / place.get_gridspec().ncols
            titles = (one for one in axes.get_children() if isinstance(one, Text))
            for text in (*(one for one in titles if one not in axes.texts), axes.xaxis.label):
                wrap(text, room)


def save(figure: Figure, folder: Path, name: str) -> None:
    """Write the figure as PNG and PDF. Within `forks.on_cores`, another process may do so."""
    aside(partial(_save, figure, folder, name))


def _save(figure: Figure, folder: Path, name: str) -> None:
    fit(figure)
    figure.savefig(folder / f"{name}.png", dpi=160)
    figure.set_layout_engine("none")
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
