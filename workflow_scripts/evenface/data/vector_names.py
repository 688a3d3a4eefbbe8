"""Finding each photo's vector by the names that were saved beside the vectors."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from evenface.data.paths import tidy
from evenface.data.stored_vectors import StoredVectors
from evenface.errors import InputError

ROW_NUMBERS = re.compile(r"|row|index|level_0|unnamed: 0|__index_level_0__", re.IGNORECASE)
"""The headers under which programs number their rows."""
EXTENSION = re.compile(r"(\.[a-z][a-z\d]{1,3})+$")


def naming_columns(stored: StoredVectors) -> dict[str, Sequence[str]]:
    """Return the labels, but for those that only number the rows."""
    return {
        header: column
        for header, column in stored.labels.items()
        if not (ROW_NUMBERS.fullmatch(header) and all(map(str.isdecimal, column)))
    }


def rows_by_name(stored: StoredVectors, paths: Sequence[str]) -> list[int] | None:
    """Return the row of each path's vector, or None if no column names the photos.

    Names may differ from the paths in the folder that they all start with, in case and in their
    extension, as long as each still fits one photo.
    """
    columns = [[*map(tidy, column)] for column in naming_columns(stored).values()]
    columns = [column for column in columns if len(set(column)) > len(column) / 2]
    if not columns:
        return None
    wanted = [keys for keys in _spellings(paths) if len(set(keys)) == len(keys)]
    nearest: tuple[int, str] = 0, ""
    spellings = (
        spelt for at_once in zip(*map(_spellings, columns), strict=True) for spelt in at_once
    )
    for names, keys in product(spellings, wanted):
        count = Counter(names)
        amiss = [index for index, key in enumerate(keys) if count[key] != 1]
        if not amiss:
            row = {name: index for index, name in enumerate(names)}
            return [row[key] for key in keys]
        fault = "more than once" if count[keys[amiss[0]]] else ""
        problem = f"and {paths[amiss[0]]} {fault}" if fault else f"but not {paths[amiss[0]]}"
        fitting = len(keys) - len(amiss)
        if fitting > nearest[0] and not (fitting < len(keys) / 2 and names[0].isdecimal()):
            nearest = fitting, problem
    if nearest[0]:
        raise InputError(
            f"{stored.source} names its photos, {nearest[1]}. Give each row of the table one "
            "vector, under the same path."
        )
    return None


def _spellings(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield the paths as they are, and then in ever looser forms."""
    yield paths
    loose = [EXTENSION.sub("", path.casefold()) for path in paths]
    for forms in paths, loose:
        start = posixpath.commonprefix([min(forms), max(forms)]).rfind("/") + 1
        yield [form[start:] for form in forms]
    yield loose
