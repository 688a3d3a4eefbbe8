"""Which of a data set's further columns name people."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from evenface import groups
from evenface.datasets.breakdowns import Sorting, own_columns, plain_number
from evenface.datasets.records import Dataset
from evenface.datasets.sheets import column_key
from evenface.errors import InputError

NO_NAMES = ("", groups.ALL, *groups.NOT_IN_GAPS)
"""Values that evenface gives a meaning to."""


def name_columns(
    dataset: Dataset, settings: Mapping[str, Any], report: Mapping[str, Any]
) -> list[str]:
    """Return the columns whose values get pseudonyms. Refuse groups that name people."""
    if not report.get("anonymise"):
        return []
    rows: list[Any] = [photo[:3] for photo in dataset.photos]
    rows = rows or [pair[side:6:2] for side in (0, 1) for pair in dataset.pairs or ()]
    paths, people, labels = zip(*rows, strict=True)
    names = {_plain(name) for name in {*paths, *people} if plain_number(name) is None}
    if _names_people(labels, people, names):
        raise InputError(
            "`report.anonymise` keeps the groups' names, but these name single people. Set "
            "`group_by` to a column whose values many people share, or rename the groups."
        )
    told, sorting = {*map(column_key, report.get("name_columns", ()))}, Sorting.of(settings)
    reported = {name for entry in sorting.report_by.values() for name in entry}

    def shown(name: str, values: Sequence[str]) -> bool:
        words = any(plain_number(value) is None for value in set(values))
        return name not in sorting.bins and (name in reported or words)

    return [
        name
        for name, values in own_columns(dataset, settings).items()
        if shown(name, values) and (name in told or _names_people(values, people, names))
    ]


def name_notes(columns: Sequence[str]) -> list[str]:
    """Say which columns were taken to name people."""
    return [f"The values of '{name}' name people, and are given as pseudonyms." for name in columns]


def _names_people(values: Sequence[str], people: Sequence[str], names: Collection[str]) -> bool:
    """Tell whether a value is an identity or a path, or most values belong to one person each."""
    held = {both for both in zip(values, people, strict=True) if both[0].casefold() not in NO_NAMES}
    if any(_plain(value) in names for value, _ in held):
        return True
    holders = Counter(value for value, person in held if person)
    return sum(count == 1 for count in holders.values()) > len(holders) / 2


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
