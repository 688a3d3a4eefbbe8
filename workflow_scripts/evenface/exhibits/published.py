"""Helpers for the tables that set our results beside a paper's."""

from evenface.exhibits import Cell, cells
from evenface.study.results import Value

TITLE = "Beside the published values"
SOURCE = {"source": "Source"}
OURS, THEIRS = Cell.name("Here", "here"), Cell.name("Published", "published")


def parse_table(text: str) -> dict[str, list[str]]:
    """Return the values of each line of a text, by the line's first word."""
    return {name: values for name, *values in map(str.split, text.strip().splitlines())}


def published_cell(printed: str, metric: str, in_percent: bool = True) -> Cell:
    """Return a published value in our units, with the digits that the paper gives it."""
    if printed == "-":
        return cells.measured(Value(), metric)
    parts = printed.split("±")
    cell = cells.measured(
        Value(*(float(f"{part}e-2" if in_percent else part) for part in parts)), metric
    )
    if in_percent:
        cell.text, cell.detail = parts[0], "".join(f"± {part}" for part in parts[1:])
    return cell


def ours_and_theirs(names: list[Cell], ours: list[Cell], theirs: list[Cell]) -> list[list[Cell]]:
    """Return two rows with the same names: our values, and the published ones."""
    return [[*names, OURS, *ours], [*names, THEIRS, *theirs]]
