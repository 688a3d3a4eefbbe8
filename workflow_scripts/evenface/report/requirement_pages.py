"""The table of requirements as the report and the brief show it, and the room for a signature."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evenface.exhibits import INK, Cell, Table
from evenface.exhibits.standards import STANDARDS
from evenface.report.pdf import Paper, Type
from evenface.report.requirements import Requirement
from evenface.util.names import EXTERNAL
from evenface.util.wording import EMPTY, factor, listed, percent, rate, threshold

LABELS = {
    "max_fmr": "Everyone's false match rate (FMR)",
    "max_fnmr": "Everyone's false non-match rate (FNMR), with failures",
    "max_fmr_over_everyone": "A group's FMR over everyone's",
    "max_fnmr_over_everyone": "A group's FNMR over everyone's, with failures",
    "max_fpir": "Wrong candidates in a search (FPIR)",
    "max_iapar": "Presentation attacks accepted (IAPAR), for remote capture",
}
OUTCOMES = {"kept": "✓ Kept", "broken": "✗ Broken", "unproven": "? Unproven"}
WIDTHS = (0.41, 0.13, 0.14, 0.19, 0.13)
"""Each column's share of the brief's width."""
ROW, SIGNATURE = 7.2, 24
"""The heights of a row and of the room for a signature, in millimetres."""
ROWS_ON_A_PAGE = 28


def shown_table(rows: Sequence[Requirement], standard: str, notes: Sequence[str]) -> Table:
    """Return the table. Where there are several studies, each row names its own."""
    untested = STANDARDS[standard].untested
    labels = LABELS | {name: label for name, (label, _) in untested.items()}
    several = len({(row.dataset, row.model) for row in rows if row.dataset}) > 1
    headings = "requirement", "attribute", "limit", "value", "outcome"
    caption = (
        "This is no statement of conformity. The limits follow a transcription of the standard, "
        "and what is not tested needs evidence of its own. An attribute counts as tested if a "
        "column that the gate judges bears its name."
    )
    return Table(
        "requirements",
        f"The requirements of {STANDARDS[standard].title}",
        " ".join([caption, *notes]),
        {name: name.capitalize() for name in headings},
        [_cells(row, labels[row.requirement], several) for row in rows],
        names=2,
    )


def _cells(row: Requirement, label: str, several: bool) -> list[Cell]:
    is_ratio = row.requirement.endswith("_over_everyone")
    as_limit, as_value = (factor, factor) if is_ratio else (rate, percent)
    limit = EMPTY if math.isnan(row.limit) else as_limit(row.limit)
    overridden = row.requirement in LABELS and row.limit != row.standard_limit
    study = row.dataset if row.model == EXTERNAL else f"{row.model} on {row.dataset}"
    note = f"Standard: {as_limit(row.standard_limit)}" if overridden else ""
    value = EMPTY if math.isnan(row.value) else as_value(row.value)
    at = "" if math.isnan(row.threshold) else f"Threshold {threshold(row.threshold)}"
    return [
        Cell(label, {"": row.requirement}, study if several and row.dataset else ""),
        Cell.name(row.attribute or EMPTY, row.attribute),
        Cell(limit, {"": row.limit}, note),
        Cell(value, {"": row.value}, row.group or at),
        Cell.name(OUTCOMES.get(row.outcome, "Not tested"), row.outcome),
    ]


def unjudged(rows: Sequence[Requirement]) -> list[str]:
    """Return a warning if a study keeps every limit while attributes of the standard go unseen."""
    short = {(row.dataset, row.model) for row in rows if row.outcome in ("broken", "unproven")}
    names = dict.fromkeys(
        row.attribute
        for row in rows
        if row.attribute and row.outcome == "not_tested" and (row.dataset, row.model) not in short
    )
    text = "The standard also asks about {}, which the gate did not judge."
    return [text.format(listed([*names]))] if names else []


def in_pages(table: Table) -> list[Table]:
    """Return the table in parts that each fit on a page, above the room for a signature."""
    starts = range(0, len(table.rows), ROWS_ON_A_PAGE)
    return [replace(table, rows=table.rows[start : start + ROWS_ON_A_PAGE]) for start in starts]


def draw_table(paper: Paper, table: Table, left: float, y: float, width: float) -> None:
    """Draw one of those parts, with its title and caption."""
    y = paper.put(table.title, left, y, width, 7, Type(13, bold=True)) + 1.5
    y = paper.put(table.caption, left, y, width, 20, Type(8.5)) + 3
    paper.set_line_width(0.1)
    paper.set_draw_color(INK)
    for number, row in enumerate([[*map(Cell.name, table.columns.values())], *table.rows]):
        x = left
        for cell, share in zip(row, WIDTHS, strict=True):
            look = Type(8, bold=number == 0 or cell.text == OUTCOMES["broken"])
            room = 3.8 if cell.detail else ROW - 0.6
            paper.put(cell.text, x, y + 0.3, share * width - 2, room, look)
            paper.put(cell.detail, x, y + 3.9, share * width - 2, 3.1, Type(6.5))
            x += share * width
        y += ROW
        paper.line(left, y, left + width, y)


def draw_signature(paper: Paper, tester: str, left: float, bottom: float, width: float) -> None:
    """Draw the tester's name above a line for the date and one for the signature."""
    paper.put(f"Tested by: {tester}", left, bottom - SIGNATURE + 3, width, 8, Type(9))
    paper.set_line_width(0.2)
    paper.set_draw_color(INK)
    for label, start, end in ("Date", 0, 0.3), ("Signature", 0.36, 1):
        paper.line(left + start * width, bottom - 4, left + end * width, bottom - 4)
        paper.put(label, left + start * width, bottom - 3.5, 30, 3.5, Type(7))
