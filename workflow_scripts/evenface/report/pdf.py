"""A PDF whose text stays text, in any script, and never outgrows the room that it is given."""

import unicodedata
from importlib.resources import files
from typing import NamedTuple

from fpdf import FPDF
from fpdf.enums import MethodReturnValue

from evenface.exhibits import INK
from evenface.util.wording import ONE_IN

FONTS = files("matplotlib") / "mpl-data" / "fonts" / "ttf"
LEADING = 0.47
"""Millimetres from line to line, for each point of the type's size."""
SMALLEST, ENDING = 6.5, 9
UNBROKEN = "\N{NO-BREAK SPACE}"
FIRST_JOINED, LAST_JOINED = "\u0590", "\u1cff"
"""From Hebrew to the scripts of South-East Asia, letters join or change places."""


class Type(NamedTuple):
    """How a text is set. `size` is in points."""

    size: float
    colour: str = INK
    bold: bool = False
    align: str = "L"


class Paper(FPDF):
    """A4, in millimetres. It never starts a page by itself."""

    def __init__(self) -> None:
        super().__init__(format="A4")
        self.set_auto_page_break(False)
        self.alias_nb_pages("")  # or a name with {nb} in it would show the number of pages
        self.c_margin = 0
        self.add_font("main", "", str(FONTS / "DejaVuSans.ttf"))
        self.add_font("main", "B", str(FONTS / "DejaVuSans-Bold.ttf"))
        self._further: list[str] = []
        self._lacking: set[str] = set()

    def put(self, text: str, x: float, y: float, width: float, room: float, look: Type) -> float:
        """Write from (x, y) down, and return where the text ends.

        What does not fit into a height of `room` is set smaller, and at last loses a part.
        Its end stays, since long names often differ only there.
        """
        text = " ".join(text.split())
        shown = "".join(c if self._can_draw(c, look) else f"[U+{ord(c):04X}]" for c in text)
        # Shaping is slow, and only these scripts need it.
        joined = any(FIRST_JOINED <= c <= LAST_JOINED or unicodedata.combining(c) for c in shown)
        self.set_text_shaping(joined)
        whole = ONE_IN.sub(lambda rate: rate[0].replace(" ", UNBROKEN), shown)
        lines, size = self._fitted(whole, width, room, look)
        if shown != text:  # which is what a search finds, and what is copied
            self._out(f"/Span <</ActualText <FEFF{text.encode('utf-16-be').hex()}>>> BDC")
        self.set_text_color(look.colour)
        for line in lines:
            self.set_xy(x, y)
            self.cell(width, LEADING * size, line.replace(UNBROKEN, " "), align=look.align)
            y += LEADING * size
        if shown != text:
            self._out("EMC")
        return y

    def _fitted(self, text: str, width: float, room: float, look: Type) -> tuple[list[str], float]:
        size, ending = look.size, text[-ENDING:]
        text = text[: int(width * room) + 80]  # which is more than fits, and quicker to measure
        while True:
            self.set_font("main", "B" if look.bold else "", size)
            lines = self.multi_cell(
                width, 1, text, align="L", dry_run=True, output=MethodReturnValue.LINES
            )
            assert isinstance(lines, list)
            most = max(int(room / (LEADING * size) + 1e-6), 1)
            if len(lines) <= most:
                return lines, size
            if size <= SMALLEST:
                return [*lines[: most - 1], f"{lines[most - 1][: -ENDING - 1]}…{ending}"], size
            size = max(size * min((most / len(lines)) ** 0.5, 0.92), SMALLEST)

    def _can_draw(self, character: str, look: Type) -> bool:
        """Tell whether a font has the character, and load an installed one that does if need be."""
        loaded = ["mainB" if look.bold else "main", *self._further]
        if any(ord(character) in self.fonts[name].cmap for name in loaded):  # type: ignore[union-attr]
            return True
        from evenface.exhibits.style import font_with

        if character in self._lacking or (font := font_with(character)) is None:
            self._lacking.add(character)
            return False
        self._further.append(name := f"further{len(self._further)}")
        self.add_font(name, "", font.fname)
        self.set_fallback_fonts(self._further, exact_match=False)
        return True
