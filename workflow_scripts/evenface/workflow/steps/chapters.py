"""Writing chapters of the report for the step that assembles the page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from evenface.exhibits import Chapter, Section, Table
from evenface.exhibits.table_files import write_table
from evenface.util.files import filling
from evenface.workflow.steps.tables import write_json


def write_tables(
    chapters: Iterable[Chapter],
    folder: Path,
    scope: Sequence[str] = (),
    names: Mapping[str, str] | None = None,
) -> None:
    """Fill the folder with these chapters' tables, but for those that another step wrote."""
    sections = [one for chapter in chapters for one in chapter.sections if isinstance(one, Section)]
    with filling(folder) as scratch:
        for exhibit in (exhibit for section in sections for exhibit in section.exhibits):
            if isinstance(exhibit, Table):
                write_table(exhibit, scratch, scope, names)


def write_chapters(
    chapters: list[Chapter],
    tables: Path,
    file: Path,
    scope: Sequence[str] = (),
    names: Mapping[str, str] | None = None,
) -> None:
    """Write the chapters' tables into a folder, and their description into a file."""
    write_tables(chapters, tables, scope, names)
    write_json([asdict(chapter) | {"figures": None} for chapter in chapters], file)
