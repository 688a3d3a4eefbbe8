"""The keys `identity_pattern` and `people`: who is in a photo, and what is known of them.

Both add columns to a table. `sides` are the endings of its columns' names: `_a` and `_b` in a
table of pairs, and nothing in one of photos.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts.joins import UNLISTED_PEOPLE
from evenface.data.doubts.numbers import check_number_columns
from evenface.data.labels import GroupNames, examples
from evenface.data.paths import tidy
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key, read_sheet
from evenface.data.values import names
from evenface.errors import InputError
from evenface.util import groups

PAIR_SIDES, PHOTO = ("_a", "_b"), ("",)


def identity_finder(pattern: str) -> Callable[[str], str]:
    """Return what takes an identity from a path: the pattern's group, or all that it matches."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"`identity_pattern` is no regular expression: {error}.") from error
    if compiled.groups > 1:
        raise InputError(
            f"`identity_pattern` has {compiled.groups} groups. Keep the brackets around the "
            "identity, and write the others as (?:...)."
        )

    def identity(path: str) -> str:
        match = compiled.search(tidy(path)) or compiled.search(path)
        if not (path and match and match[compiled.groups]):
            raise InputError(
                f"`identity_pattern` ({pattern}) finds no identity in the path '{path}'. Correct "
                "one or the other."
            )
        return match[compiled.groups].strip()

    return cache(identity)


def add_identities(sheet: Sheet, pattern: str, sides: Sequence[str]) -> None:
    """Take each side's identity from its path."""
    identity = identity_finder(pattern)
    for side in sides:
        if f"path{side}" not in sheet.cells:
            raise InputError(
                f"`identity_pattern` takes identities from paths, and {sheet} has no column "
                f"'path{side}'. Name yours, as in `columns: {{path{side}: file}}`."
            )
        identities = sheet.converted(f"path{side}", identity)
        add_column(sheet, f"identity{side}", identities, "`identity_pattern`")


def add_people(sheet: Sheet, settings: DatasetSettings, sides: Sequence[str]) -> Sheet:
    """Add the columns of `people` that the config names, and return that table.

    Its other columns, such as a name, are never taken.
    """
    people = read_sheet(
        settings.people,
        ["identity"],
        settings.columns,
        settings.label_columns,
        header=settings.people_header,
        header_key="people_header",
        one_of_several=True,
    )
    if any(f"identity{side}" not in sheet.cells for side in sides):
        needed = " and ".join(f"'identity{side}'" for side in sides)
        raise InputError(
            f"`people` is joined by identity, and {sheet} has no {needed}. Name yours under "
            "`columns`, or take them from the paths with `identity_pattern`."
        )
    people.cells.update({name: names(people, name) for name in people.cells})
    listed = people.filled("identity")
    _check_repeats(people)
    check_number_columns(people, settings)
    group_by = [*map(column_key, settings.group_by)]
    if people.cells.keys() >= {*group_by}:  # so that a message on a group names this file's row
        GroupNames().of_rows(people, group_by, reserved=groups.MIXED)
    place = dict(zip(listed.distinct, listed.first_rows().tolist(), strict=True))
    identities = [names(sheet, f"identity{side}") for side in sides]
    everyone = {name for column in identities for name in column.distinct} - {""}
    if unlisted := everyone - place.keys():
        problem = (
            f"{people} lacks {len(unlisted):,} of the {len(everyone):,} people of {sheet}: "
            f"{examples(unlisted)}. It has such as {examples(place)}. Spell them alike, add their "
            "rows, or remove them from both."
        )
        if unlisted == everyone:
            raise InputError(problem)
        UNLISTED_PEOPLE.unless_confirmed(settings.confirm, problem)
    for side, column in zip(sides, identities, strict=True):
        rows = column.array(lambda name: place.get(name, -1), int)
        for name in people.columns:
            if name != "identity":
                values = (people.cells[name] + [""])[rows]
                add_column(sheet, f"{name}{side}", values, str(people))
    return people


def _check_repeats(people: Sheet) -> None:
    identities = people.cells["identity"]
    first = identities.first_rows()[identities.codes]
    for name, column in people.cells.items():
        if len(differing := np.flatnonzero(column.codes != column.codes[first])):
            row = int(differing[0])
            raise people.error(
                people.numbers[row],
                f"'{identities[row]}' has the {name} '{column[row]}' here and "
                f"'{column[first[row]]}' in row {people.numbers[first[row]]}. Give each person "
                "one row.",
            )


def add_column(sheet: Sheet, name: str, values: Column[str], source: str) -> None:
    """Add a column. If the table has one of that name, each fills the other's empty cells."""
    if name in sheet.cells:
        present = names(sheet, name)
        empty = present.holds("")
        if len(differing := np.flatnonzero(~(present.equals(values) | empty | values.holds("")))):
            row = int(differing[0])
            raise sheet.error(
                sheet.numbers[row],
                f"the {name} is '{present[row]}', but {source} gives '{values[row]}'. Correct "
                "one, or keep the column in one place alone.",
            )
        values = (present + values)[np.arange(len(present)) + len(present) * empty]
    sheet.cells[name] = values
