"""Which of a data set's values a report may show: the categories that several people share.

The result lists what may be shown, so a value that was never examined gets a pseudonym too.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from evenface.data.breakdown_settings import (
    BreakdownSettings,
    band_names,
    number_name,
    pair_numbers,
    plain_number,
    user_columns,
)
from evenface.data.columns import Column
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import column_key
from evenface.facial_hair.attributes import BEARD_AREAS
from evenface.report import personal_values
from evenface.report.settings import ReportSettings
from evenface.util import groups
from evenface.util.names import DIFFERENCE

GROUP = "group"
RESERVED = ("", groups.ALL, *groups.NOT_IN_GAPS)
"""Values that evenface gives a meaning to."""
FEWEST_PEOPLE, FEWEST_IN_A_CELL = 3, 2
"""How many must share a column's value, and how many a group or a crossing of shown values."""
FEWEST_AMONG_RARE = 10
"""The same in a column whose values mostly fall short, as surnames and addresses do."""
FEWEST_ROWS, MOST_VALUES, MOST_GROUPS = 10, 12, 24
"""Without identities: the rows that a value needs, and the values of a short list of categories."""


@dataclass
class Disclosure:
    """What the pages on one data set may show."""

    categories: dict[str, list[str]] = field(default_factory=dict)
    """The values to show, in `spelling`, for the groups and each column and crossing."""
    hidden_groups: list[str] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    """Columns of numbers that identify people, whose percentiles and cutoffs are left out."""
    notes: list[str] = field(default_factory=list)


def spelling(value: str) -> str:
    """Return the form in which values are compared."""
    return " ".join(value.casefold().split())


def disclosure(
    systems: Iterable[tuple[Dataset, DatasetSettings]], report: ReportSettings
) -> Disclosure:
    """Decide for a data set and its settings, or for all its systems together, in any order."""
    tables = [_Table(dataset, settings) for dataset, settings in systems]
    names = personal_values.letters(name for table in tables for name in table.names)
    told = {*map(column_key, report.name_columns)}
    decided = Disclosure()
    shown: dict[str, set[str]] = {}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        headings = {heading for table in tables for heading in table.headings(name)}
        personal = name in told or any(map(personal_values.is_personal_heading, headings))
        bands = {band for table in tables for band in table.bands(name)}
        cells = {
            cell
            for table in tables
            if name in table.columns
            for cell in table.columns[name].distinct
        } - {""}
        if name != GROUP and all(plain_number(cell) is not None for cell in cells):
            labels_people = personal or personal_values.is_numbering(name)
            if any(name in table.conditions for table in tables) and (
                labels_people or 2 * sum(map(personal_values.is_identifier, cells)) > len(cells)
            ):
                decided.identifiers.append(name)
                decided.notes.append(
                    f"The numbers in '{name}' may identify people, and are left out."
                )
            if not any(table.quotes_numbers(name) for table in tables):
                shown[name] = bands
                continue
        holders = {value: counted for (value,), counted in _holders(tables, [name]).items()}
        known = all(map(personal_values.is_category_heading, headings))
        shared = () if personal else _shared(holders, name == GROUP, known)
        shown[name] = bands | {value for value in shared if not _names_someone(value, names)}
        decided.notes += _note(name, holders.keys(), shown[name])
    for table in tables:
        for name in table.measured:
            shown.setdefault(name, set()).update(table.bands(name) or map(spelling, BEARD_AREAS))
    crossings = {
        key: columns
        for table in tables
        for key, columns in table.breakdown_settings.report_by.items()
    }
    for attribute, parts in crossings.items():
        if len(parts) > 1:
            reporting = [
                table for table in tables if attribute in table.breakdown_settings.report_by
            ]
            shown[attribute] = _crossed(reporting, parts, shown, names)
            values = {" ".join(cell) for cell in _holders(reporting, parts)}
            decided.notes += _note(attribute, values, shown[attribute])
    labels = {label for table in tables for label in table.columns[GROUP].distinct}
    decided.hidden_groups = sorted(
        label for label in labels if label not in RESERVED and spelling(label) not in shown[GROUP]
    )
    decided.categories = {name: sorted(values) for name, values in shown.items()}
    return decided


@dataclass
class _Holders:
    """What is known of those who have one value."""

    people: int = 0
    named_rows: int = 0
    nameless_rows: int = 0
    text: str = ""

    @property
    def nameless(self) -> bool:
        return self.nameless_rows > self.named_rows

    @property
    def is_common(self) -> bool:
        """Whether many rows have it, where nobody can count their people."""
        return self.nameless and self.nameless_rows >= FEWEST_ROWS


class _Table:
    """One system's identities and columns. A list of scores has all first sides, then the rest."""

    def __init__(self, dataset: Dataset, settings: DatasetSettings) -> None:
        self.breakdown_settings, self._group_by = (
            BreakdownSettings.of(settings),
            settings.group_by or [GROUP],
        )
        self._of_pairs = not (dataset.photos or dataset.attempts)
        if log := dataset.attempts:
            paths, self._people, labels = Column.full("", 0), log.identity, log.group
        elif dataset.pairs and self._of_pairs:
            listed = dataset.pairs
            paths, self._people, labels = listed.paths, listed.identities, listed.groups
        else:
            paths, self._people, labels = (
                Column.of(dataset.labels()[name]) for name in ("path", "identity", "group")
            )
        self.names = paths.distinct + self._people.distinct
        columns = {**user_columns(dataset, settings), GROUP: labels}
        self.columns = {name: Column.of(cells) for name, cells in columns.items()}
        if dataset.attempts:  # a user's further attempts add no person
            rows = Column.zipped(self._people, *self.columns.values()).first_rows()
            self._people = self._people[rows]
            self.columns = {name: column[rows] for name, column in self.columns.items()}
        reported = {name for entry in self.breakdown_settings.report_by.values() for name in entry}
        self._reported, self.measured = reported, reported - self.columns.keys()
        self.conditions = set(settings.condition_columns)

    def headings(self, name: str) -> list[str]:
        return [*map(column_key, self._group_by)] if name == GROUP else [name]

    def bands(self, name: str) -> list[str]:
        """Return the values that come from the config, or are no photo's own."""
        if edges := self.breakdown_settings.bins.get(name):
            return band_names(edges)
        if self.breakdown_settings.sides.get(name) != DIFFERENCE or name not in self.columns:
            return []
        numbers = (plain_number(text) for text in self.columns[name].distinct)
        differences = pair_numbers(name, DIFFERENCE, (n for n in numbers if n is not None))
        return [*map(number_name, differences)]

    def quotes_numbers(self, name: str) -> bool:
        """Tell whether each number of a column is a value of the results."""
        return name in self._reported and not self.bands(name)

    def holders(self, names: Sequence[str]) -> dict[tuple[str, ...], _Holders]:
        """Count the people who have each combination of these columns' values.

        A value on both sides of a pair may be either person's, as an account's address is. So a
        pair adds one person, and only if neither of its two was counted.
        """
        values, people = Column.zipped(*map(self._labels, names)), self._people
        rows = np.arange(len(values))
        across = np.roll(rows, len(rows) // 2 if self._of_pairs else 0)
        partner = np.where(values.codes == values.codes[across], across, rows)
        blank = people.holds("")
        has_names, alone = ~(blank | blank[partner]), people.codes == people.codes[partner]
        named = values[has_names].counts()
        by_value = {
            cell: _Holders(0, named[cell], n - named[cell]) for cell, n in values.counts().items()
        }
        counted: dict[tuple[str, ...], set[str]] = defaultdict(set)
        wanting = set(named)  # no test asks for more than FEWEST_AMONG_RARE
        for kind in alone, ~alone:
            asked = np.flatnonzero(kind & has_names & values.where(wanting.__contains__))
            sides = Column.zipped(values[asked], people[asked], people[partner[asked]])
            for value, person, other in sides.distinct:
                if value in wanting:
                    both = {person.casefold(), other.casefold()}
                    by_value[value].people += (new := counted[value].isdisjoint(both))
                    counted[value].update(both if new else ())
                    if by_value[value].people == FEWEST_AMONG_RARE:
                        wanting.remove(value)
        return by_value

    def _labels(self, name: str) -> Column[str]:
        """Return each row's value as the results name it."""
        labels = {text: text for text in self.columns[name].distinct}
        if self.breakdown_settings.takes_numbers(name):
            edges, bands = self.breakdown_settings.bins.get(name, ()), self.bands(name)
            for text in labels:
                if (number := plain_number(text)) is None or math.isnan(number):
                    labels[text] = ""
                elif edges:
                    labels[text] = bands[sum(edge <= number for edge in edges)]
                else:
                    labels[text] = number_name(number)
        first: dict[str, str] = {}
        for text, label in sorted(labels.items()):
            labels[text] = first.setdefault(spelling(label), label)
        return self.columns[name].map(labels.__getitem__)


def _holders(tables: Iterable[_Table], names: Sequence[str]) -> dict[tuple[str, ...], _Holders]:
    """Return for each value the count of the system that knows most about its people."""
    best_known: dict[tuple[str, ...], _Holders] = {}
    for table in (table for table in tables if table.columns.keys() >= {*names}):
        for texts, holders in table.holders(names).items():
            value, holders.text = tuple(map(spelling, texts)), " ".join(texts)
            if groups.UNKNOWN not in value and {*texts}.isdisjoint(RESERVED):
                best_known[value] = max(best_known.get(value, holders), holders, key=_knowledge)
    return best_known


def _note(attribute: str, values: Collection[str], shown: Collection[str]) -> list[str]:
    what = "Groups" if attribute == GROUP else f"Values of '{attribute}'"
    hidden = sum(value not in shown for value in values)
    if not hidden:
        return []
    share = f"{hidden:,} of {len(values):,}"
    return [f"{what} that may name a person, and are given as pseudonyms: {share}."]


def _names_someone(value: str, names: Collection[str]) -> bool:
    return personal_values.is_identifier(value) or personal_values.holds_a_name(value, names)


def _knowledge(holders: _Holders) -> tuple[bool, int, int, str]:
    return not holders.nameless, holders.people, holders.nameless_rows, holders.text


def _shared(holders: Mapping[str, _Holders], are_groups: bool, known: bool) -> Iterator[str]:
    """Yield the values that several people have. `known` says that the heading is a category's."""
    fewest = FEWEST_IN_A_CELL if are_groups else FEWEST_PEOPLE
    rare = sum(held_by.people < fewest and not held_by.nameless for held_by in holders.values())
    if 2 * rare > len(holders) and not known:
        fewest = FEWEST_AMONG_RARE
    like_names = {
        value for value, held_by in holders.items() if personal_values.is_like_a_name(held_by.text)
    }
    if are_groups and len(holders) > MOST_GROUPS and 2 * len(like_names) > len(holders):
        known = False
    for value, held_by in holders.items():
        # Without identities, people cannot be counted. Only the column's form speaks for a value.
        plain = known or (len(holders) <= MOST_VALUES and value not in like_names)
        if held_by.people >= fewest or (plain and held_by.is_common):
            yield value


def _crossed(
    tables: Sequence[_Table],
    parts: Sequence[str],
    shown: Mapping[str, Collection[str]],
    names: Collection[str],
) -> set[str]:
    """Return the crossings whose every part is shown, and that are not one person's."""
    crossings = set()
    for table in tables:
        brought = [name for name in parts if name in table.columns]
        holders = _holders(tables, brought) if brought else {(): _Holders(FEWEST_IN_A_CELL)}
        cells = {
            cell for cell, of in holders.items() if of.people >= FEWEST_IN_A_CELL or of.is_common
        }
        if (
            table.breakdown_settings.sides.keys() & brought
        ):  # a pair may take its values from two photos
            cells |= {*product(*(shown[name] for name in brought))} - holders.keys()
        for cell in cells:
            given = dict(zip(brought, cell, strict=True))
            if all(value in shown[name] for name, value in given.items()):
                choices = ([given[name]] if name in given else shown[name] for name in parts)
                crossings |= {" ".join(values) for values in product(*choices)}
    return {value for value in crossings if not personal_values.holds_a_name(value, names)}
