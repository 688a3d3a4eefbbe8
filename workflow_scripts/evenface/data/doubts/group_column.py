"""A study without groups, whose tables have a column that may hold them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from evenface.data.columns import Column
from evenface.data.labels import DEMOGRAPHIC, NO_LABEL
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import MissingColumn, column_key, read_sheet
from evenface.data.values import SAME
from evenface.errors import InputError
from evenface.util import groups

OURS = ("score", "same", "identity", "identity_a", "identity_b", "path", "path_a", "path_b")
OF_LOGS = ("time", "accepted", "transaction", "attack")
NO_GROUP = re.compile(
    r"(?<![a-z])(id|set|type|kind|mode)(?![a-z])|name|file|path|image|time|date|fold|split|"
    "partition|model|version|system|decision|result|status|outcome|match|pred|error|label|note|"
    "comment|probe|ref|subject|identity"
)
"""The names of columns that often have a few values, and are not about groups of people."""
MOST_VALUES = 12
SIDE = re.compile(r"_[ab]$")


def check_group_column(dataset: Dataset, settings: DatasetSettings) -> None:
    """Refuse to compare nobody where groups were asked for, or a column looks as if it had them."""
    named = settings.named_columns
    if not settings.group_by or any(group != groups.UNKNOWN for _, group in dataset.people()):
        return
    if [*settings.group_by] != ["group"]:
        raise InputError(
            f"No row of {settings.people or settings.table or settings.pairs_source} has a known "
            f"value in each column of `group_by` ({', '.join(settings.group_by)}), so no groups "
            "would be compared. Fill them in, or set `group_by: []` to compare none."
        )
    if any(map(DEMOGRAPHIC.search, named)):
        return
    likely = [
        (not DEMOGRAPHIC.search(name), SIDE.sub("", name), source)
        for source, name, values in _unused_columns(settings)
        if SIDE.sub("", name) not in named and _may_hold_groups(name, values)
    ]
    if likely:
        _, name, source = min(likely)
        raise InputError(
            f"{source} has no column 'group' with values, so no groups would be compared. But its "
            f"column '{name}' may hold them. Set `group_by: [{name}]`, or `group_by: []` to "
            "compare none."
        )


def _unused_columns(settings: DatasetSettings) -> Iterator[tuple[str, str, Column[str]]]:
    """Read the tables again, since their readers keep only the columns that the config names."""
    tables = [
        (settings.table or settings.pairs or settings.genuine, settings.header),
        (settings.people, settings.people_header),
        (settings.labels, settings.labels_header),
    ]
    for file, header in tables:
        with suppress(MissingColumn):
            if file:
                sheet = read_sheet(
                    file,
                    [OURS],
                    settings.columns,
                    [*OURS, "fold", *OF_LOGS],
                    header=header,
                    keep_others=True,
                    one_of_several=True,
                )
                for title, values in sheet.others:
                    yield str(sheet), column_key(title), values


def _may_hold_groups(name: str, column: Column[str]) -> bool:
    values = [value for value in column.distinct if value.casefold() not in NO_LABEL]
    if len(values) < 2:
        return False
    if DEMOGRAPHIC.search(name):
        return True
    words = all(re.fullmatch(r"[^\W\d][^/\\.]*", value) for value in values)
    flags = all(value.casefold() in SAME for value in values)
    few = len(values) <= min(MOST_VALUES, len(column) / 10)
    return few and words and not flags and not NO_GROUP.search(name)
