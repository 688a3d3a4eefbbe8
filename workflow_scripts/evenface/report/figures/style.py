"""What all figures share. Series differ in marker and dashes as well as in colour."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evenface.wording import group_label, rate

WIDTH = 10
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


def series(index: int, **changes: Any) -> dict[str, Any]:
    """Return the look of the series with this place in a legend."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        **changes,
    }


def panels(
    count: int, height: float, columns: int = COLUMNS, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure of `count` panels in rows that are each `height` inches tall."""
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = Figure((min(WIDTH, 2 + 4 * columns), rows * height + 0.5), layout="constrained")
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
    columns = max(min(len(names), int(figure.get_figwidth() * 12 / (longest + 9))), 1)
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
        axis.set_major_locator(ticker.MaxNLocator(4))


def label(name: str, width: int = 26) -> str:
    """Return a user's name for a figure: wrapped, with code points for what no font here draws."""
    text = "".join(c if _drawable(c) else f"[U+{ord(c):04X}]" for c in group_label(name))
    return "\n".join(textwrap.wrap(text, width, max_lines=4, placeholder="…")) or text


def find_fonts(names: Iterable[str]) -> None:
    """Load the fonts that these names need. Call it before making a figure."""
    for name in names:
        label(name)


@cache
def _drawable(character: str) -> bool:
    fonts = [f for f in font_manager.fontManager.ttflist if not f.name.startswith("Last Resort")]
    families = matplotlib.rcParams["font.family"]
    for font in sorted(fonts, key=lambda font: (font.name not in families, font.fname)):
        plain = font.style == "normal" and font.weight == 400
        if plain and font_manager.get_font(font.fname).get_char_index(ord(character)):
            matplotlib.rcParams["font.family"] = list(dict.fromkeys([*families, font.name]))
            return True
    return False


def save(figure: Figure, folder: Path, name: str) -> None:
    """Write the figure as PNG and PDF."""
    figure.savefig(folder / f"{name}.png", dpi=160)
    figure.set_layout_engine("none")
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
