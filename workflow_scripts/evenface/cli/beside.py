"""What `evenface init` looks for beside a user's table: its labels, people, vectors and matrix."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evenface.cli.headers import DEMOGRAPHICS, OTHER_NAMES, Table, names_for
from evenface.data.columns import Column
from evenface.data.label_file import bare_labels
from evenface.data.people_table import identity_finder
from evenface.data.sheets import has_column, read_sheet, usual_header
from evenface.data.table_files import TABLES, kind_of, read_array
from evenface.data.vectors import open_vectors
from evenface.errors import InputError

MOST_TRIED = 30
PATTERNS = (r"^([^/]+)/", r"([^/]+)/[^/]*$", r"([^/]+)[_-][^/_-]*$", r"([^/_-]+)[_-][^/]*$")
"""A path's first folder, its last, and its file's name before the last or the first dash."""
TRIED_PAIRS = 5000
FEWEST_DIMENSIONS = 16
"""A table with fewer numbers in a row may hold boxes, landmarks or measures of quality."""


def tables_in(folder: Path, but: Path | None = None) -> list[Path]:
    """Return the files that may be tables, unless they are too many to be one study's."""
    files = (file for file in sorted(folder.iterdir()) if not file.name.startswith((".", "~$")))
    kinds = {*TABLES} - {".npy"}  # which beside a table holds vectors or a matrix
    tables = [file for file in files if kind_of(file) in kinds and file.is_file() and file != but]
    return tables if len(tables) <= MOST_TRIED else []


def holds_scores(file: Path, named: dict[str, str]) -> bool:
    """Say whether a file's header has a column of scores."""
    with suppress(InputError):
        return has_column(file, (named.get("score", "score"), *names_for("score")))
    return False


def only(candidates: Collection[object], what: str, option: str) -> None:
    """Refuse to choose between several files."""
    if len(candidates) > 1:
        files = ", ".join(map(str, candidates))
        raise InputError(f"Several files could hold {what}: {files}. Name one with {option} FILE.")


def read_labels(file: Path, named: dict[str, str]) -> Table:
    """Read a table of labels, which may have no header."""
    if not has_column(file, (named.get("same", "same"), *names_for("same"))) and (
        bare := bare_labels(str(file))
    ):
        return Table(file, bare.cells, {})
    return replace(Table.read(file, named, ()), partial=True)


def find_labels(scores: Table) -> Table | None:
    """Return the one table beside the scores that has as many rows, and a label in each."""
    fitting = {}
    for file in tables_in(scores.file.parent, scores.file):
        with suppress(InputError):
            if not holds_scores(file, scores.named):
                labels = read_labels(file, scores.named)
                if labels.find("same") and len(labels) == len(scores):
                    fitting[file] = labels
    only(fitting, "the labels", "--labels")
    return next(iter(fitting.values()), None)


def identity_patterns(
    path_a: Column[str], path_b: Column[str], same: np.ndarray
) -> Iterator[tuple[str, Column[str]]]:
    """Yield each usual pattern that agrees with `same` throughout, and the identities it gives."""
    for pattern in PATTERNS:
        identity = identity_finder(pattern)
        for rows in slice(None, None, 1 + len(path_a) // TRIED_PAIRS), slice(None):
            try:
                identities = (path_a[rows] + path_b[rows]).map(identity)
            except InputError:
                break
            a, b = identities.codes.reshape(2, -1)
            if ((a == b) != same[rows]).any():
                break
        else:
            yield pattern, identities


@dataclass
class People:
    """A table of people: the header of its identities, and its other columns for those in use."""

    file: Path
    identity: str
    cells: dict[str, Column[str]]


def find_people(table: Table, identities: Collection[str], given: Path | None) -> People | None:
    """Return the one table beside this one that has a column with most of these identities."""
    fitting = {}
    for file in [given] if given else tables_in(table.file.parent, table.file):
        try:
            if not holds_scores(file, table.named) and (people := _people(file, {*identities})):
                fitting[file] = people
        except InputError:
            if given:
                raise
    known = {"group", *OTHER_NAMES["group"], *(name for names in DEMOGRAPHICS for name in names)}
    with_groups = {file: people for file, people in fitting.items() if known & {*people.cells}}
    only(with_groups or fitting, "the people", "--people")
    return next(iter((with_groups or fitting).values()), None)


def _people(file: Path, identities: set[str]) -> People | None:
    sheet = read_sheet(file, usual_header(file))
    listed = {
        name: len(identities.intersection(column.distinct))
        for name, column in sheet.cells.items()
        if len(column.distinct) > 0.9 * len(column)
    }
    # A column that merely counts the rows may hold the same numbers as the identities do.
    named = [name for name in listed if name in names_for("identity") or "id" in name.split("_")]
    identity = max(listed, key=lambda name: (listed[name], name in named), default="")
    if not identity or listed[identity] <= len(identities) / 2:
        return None
    if identity not in named and all(map(str.isdigit, identities)):
        return None
    in_use = sheet.only(sheet.cells[identity].where(identities.__contains__))
    return People(file, identity, {k: cells for k, cells in in_use.cells.items() if k != identity})


def with_vectors(
    files: Sequence[Path], kinds: Collection[str], paths: Sequence[str], dimensions: int = 2
) -> list[Path]:
    """Return the files of these kinds that have a vector, at least so long, for each path."""
    fitting = []
    for file in (file for file in files if kind_of(file) in kinds):
        with suppress(InputError):
            if open_vectors(file, paths).array.shape[1] >= dimensions:
                fitting.append(file)
    return fitting


def is_matrix(file: Path, rows: int) -> bool:
    """Say whether a .npy file holds everyone against everyone, and not a vector for each row."""
    if file.suffix.lower() != ".npy":
        return False
    with suppress(InputError):
        array = read_array(file)
        if array.shape == (rows, rows) and array.dtype.kind in "iuf":
            corner = np.nan_to_num(array[:500, :500].astype(float))
            halves = np.triu(corner, 1), np.tril(corner, -1).T
            if not (halves[0].any() and halves[1].any()):
                return True
            return bool(np.corrcoef(*(half[halves[0] != 0] for half in halves))[0, 1] > 0.8)
    return False
