"""Names of groups, and the checks on identities that hold for every format."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evenface import groups
from evenface.datasets.records import Photo
from evenface.datasets.sheets import Sheet, column_key
from evenface.datasets.values import MISSING, names
from evenface.errors import InputError, suggest
from evenface.notes import QUOTED, quoting


class GroupNames:
    """Turns labels into group names, and refuses those that would be misread."""

    def __init__(self) -> None:
        self._spellings: dict[str, tuple[str, str]] = {}

    def of(self, values: Sequence[str], where: str) -> str:
        """Return the group for the values of the `group_by` columns, found at `where`."""
        if not values or any(value.casefold() in ("", groups.UNKNOWN) for value in values):
            return groups.UNKNOWN
        name = " ".join(" ".join(values).split())
        if name in (groups.ALL, groups.MIXED):
            raise InputError(
                f"{where}: the results use '{groups.ALL}' for everyone and '{groups.MIXED}' for "
                f"pairs across groups, so no group can be called '{name}'. Rename it; "
                f"'{name.title()}' will do."
            )
        first, first_where = self._spellings.setdefault(name.casefold(), (name, where))
        if first != name:
            raise InputError(
                f"{where}: the groups '{name}' and '{first}' ({first_where}) differ only in case. "
                "Spell them alike, or give them different names."
            )
        return name

    def of_rows(self, sheet: Sheet, columns: Sequence[str], reserved: str = "") -> list[str]:
        """Return each row's group. The `reserved` name is let through, with its usual meaning."""
        if not columns:
            return [groups.UNKNOWN] * len(sheet.numbers)
        known: dict[tuple[str, ...], str] = {(reserved,): reserved} if reserved else {}
        found = []
        labels = zip(*(names(sheet, column) for column in columns), strict=True)
        for number, values in zip(sheet.numbers, labels, strict=True):
            if values not in known:
                known[values] = self.of(values, f"{sheet.file}, row {number}")
            found.append(known[values])
        return found


class Demographics:
    """Makes the photos of a public data set, whose default group is race and sex together."""

    def __init__(self, group_by: Sequence[str]) -> None:
        self._group_by = [column_key(column) for column in group_by]
        self._known: dict[tuple[str, ...], tuple[str, dict[str, str]]] = {}

    def photo(self, path: str, identity: str, file: str, **labels: str) -> Photo:
        """Return a photo that has the `labels`, among them `race` and `sex`, as its columns."""
        key = tuple(labels.values())
        if key not in self._known:
            self._known[key] = self._group(labels), labels
        group, columns = self._known[key]
        return Photo(path, identity, group, file, columns)

    def _group(self, labels: dict[str, str]) -> str:
        values = []
        for column in self._group_by:
            if column != "group" and column not in labels:
                raise InputError(
                    f"group_by: this data set has no '{column}'. {suggest(column, labels)}"
                )
            values += [labels["race"], labels["sex"]] if column == "group" else [labels[column]]
        return GroupNames().of(values, "group_by")


def breakdown_columns(settings: Mapping[str, Any]) -> list[str]:
    """Return the columns that `report_by` names, alone or in an intersection."""
    entries = ([e] if isinstance(e, str) else e for e in settings.get("report_by", ()))
    return list(dict.fromkeys(column_key(name) for entry in entries for name in entry))


def named_columns(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return each column that an analysis is asked to use, with the first key that names it."""
    found = dict.fromkeys(breakdown_columns(settings), "report_by")
    for key in ("explain_by", "discard_by"):
        for name in settings.get(key, ()):
            found.setdefault(column_key(name), key)
    return found


def examples(found: Iterable[str], most: int = 3) -> str:
    """Return the first few names, quoted, for a message."""
    found = sorted(found)
    return ", ".join(f"'{name}'" for name in found[:most]) + (", ..." if len(found) > most else "")


def label_notes(labels: Counter[tuple[str, str]], grouped: bool) -> list[str]:
    """Return warnings about the photos' (identity, group), where they may not be what was meant.

    `grouped` says whether groups were expected.
    """
    groups_of: dict[str, set[str]] = defaultdict(set)
    for identity, group in labels:
        if identity and group != groups.MIXED:
            groups_of[identity].add(group)
    spellings: dict[str, list[str]] = defaultdict(list)
    for identity in groups_of:
        spellings[identity.casefold()].append(identity)
    notes = []
    blank = sum(count for (_, group), count in labels.items() if group == groups.UNKNOWN)
    if blank and (grouped or blank < labels.total()):
        notes.append(
            f"Photos whose group is blank or unknown: {blank:,} of {labels.total():,}. Their pairs "
            f"are reported as '{groups.UNKNOWN}', and enter no gap."
        )
    unnamed: Counter[str] = Counter()
    for (identity, _), count in labels.items():
        if identity and identity.casefold() in MISSING:
            unnamed[identity] += count
    if repeated := [identity for identity, count in unnamed.items() if count > 1]:
        notes.append(
            quoting(
                f"Identities that look like a missing value: {QUOTED}. Each is taken "
                "as one person. If it stands for people who are not known, remove those rows.",
                examples(repeated),
            )
        )
    if shared := [identity for identity, its in groups_of.items() if len(its) > 1]:
        notes.append(
            quoting(
                f"Identities under more than one group: {len(shared):,} ({QUOTED}). "
                "Each is taken as one person. If they are different people, give them different "
                "names.",
                examples(shared),
            )
        )
    if alike := [name for ways in spellings.values() if len(ways) > 1 for name in ways]:
        notes.append(
            quoting(
                f"Identities that differ only in case: {len(alike):,} ({QUOTED}). "
                "They are taken as different people. If they are one, spell them alike.",
                examples(alike),
            )
        )
    return notes
