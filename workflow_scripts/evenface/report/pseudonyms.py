"""Pseudonyms in place of the names in result tables, before any page or figure reads them.

A pseudonym is a keyed hash, so hashing a list of names gives nothing without the key. The analyses
break ties and order their rows by name, and each trace of that order is removed too.

A table's schema says which columns may name someone. A column that it does not declare is withheld.
"""

import base64
import hmac
import json
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
from pandas.api.types import is_numeric_dtype

from evenface.analyses import schemas
from evenface.data.schemas import PAIR_COUNTS, PAIRS
from evenface.exhibits.standalone import StandaloneResults
from evenface.report.disclosure import GROUP, RESERVED, Disclosure, spelling
from evenface.stats.standing import is_compared
from evenface.study.results import Results, Tables
from evenface.util.notes import WITHHELD, anonymous
from evenface.util.schema import NUMERIC, Column, Ranking, Schema, person, text

if TYPE_CHECKING:
    from evenface.calibrators.production import ShippedCalibrator

PSEUDONYMS = Schema(
    "pseudonyms.csv",
    "each pseudonym in the pages and tables. It is private",
    [
        text("pseudonym", "As the pages give it"),
        text("kind", "`person`, `photo`, `group` or `value`"),
        person("name", "What it stands for"),
    ],
)
CHARACTERS = 8
"""40 bits: among a thousand pseudonyms, two are alike once in two million reports."""
GAPS = "gaps"
TIED = "one of several that tie"


@dataclass
class Pseudonyms:
    """Gives each name its pseudonym under a secret key, and remembers those that it gave."""

    key: str
    shown: Disclosure = field(default_factory=Disclosure)
    given: dict[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def load(cls, file: Path, dataset: str) -> Self:
        """Read the key that a run keeps among its working files, and what a data set may show."""
        kept = json.loads(file.read_bytes())
        return cls(kept["key"], Disclosure(**kept["datasets"][dataset]))

    def of(self, name: str, kind: str) -> str:
        """Return the pseudonym of a `person`, a `photo`, a `group` or a `value`."""
        if not name:
            return name
        digest = hmac.digest(self.key.encode(), f"{kind} {name}".encode(), "sha256")
        pseudonym = f"{kind} {base64.b32encode(digest).decode()[:CHARACTERS]}"
        self.given[pseudonym] = kind, name
        return pseudonym

    def value(self, value: str, attribute: str = GROUP) -> str:
        """Return a group, or a column's value: as it is if it is a category, else a pseudonym."""
        categories = self.shown.categories.get(attribute, ())
        if value in (*RESERVED, TIED) or spelling(value) in categories:
            return value
        return self.of(value, "group" if attribute == GROUP else "value")

    def groups(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table with pseudonyms in its column `group`, where a group needs one."""
        shown = {group: self.value(group) for group in table["group"].unique()}
        return table.assign(group=table["group"].map(shown))

    def calibrator(self, shipped: "ShippedCalibrator") -> "ShippedCalibrator":
        """Return a saved calibrator with pseudonyms in its groups' rates, for the report alone."""
        shown = copy(shipped)
        shown.group_rates = [row | {"group": self.value(row["group"])} for row in shown.group_rates]
        return shown

    def traces(self) -> pd.DataFrame:
        """Return what each pseudonym that was given stands for."""
        for group in self.shown.hidden_groups:  # one without pairs is in no analysis's table
            self.value(group)
        rows = [(pseudonym, *meaning) for pseudonym, meaning in sorted(self.given.items())]
        return pd.DataFrame(rows, columns=PSEUDONYMS.names)

    def results(self, results: Results) -> Results:
        """Return a study's results with pseudonyms."""
        tables = self.tables(results.tables)
        main = {name: tables[name] for name in ("metrics", "operating_points", "gaps")}
        groups = [*map(self.value, results.groups_of_systems)]
        return replace(results, tables=tables, groups_of_systems=groups, **main)

    def standalone(self, results: StandaloneResults) -> StandaloneResults:
        """Return a standalone study's results with pseudonyms."""
        return replace(results, tables=self.tables(results.tables), shown_group=self.value)

    def tables(self, tables: Tables) -> Tables:
        """Return tables that get their pseudonyms as they are read."""
        return _Renamed(self, tables)

    def table(self, tables: Tables, name: str) -> pd.DataFrame:
        """Return one of the tables with pseudonyms."""
        schema = _schema_of(name)
        table = _withhold_undeclared(tables[name].reset_index(drop=True), schema)
        columns = [column for column in schema.columns if column.name in table]
        if name == GAPS:
            table = self._without_ties(table, tables["operating_points"])
        if schema.ranking:
            table = _above_the_cut(table, schema.ranking)
        if schema.quotes_numbers_of:
            identifying = table[schema.quotes_numbers_of].isin(self.shown.identifiers)
            table = table[~identifying].reset_index(drop=True)
        for column in columns:
            if column.kind in ("person", "photo"):
                cells = table[column.name].fillna("")
                table[column.name] = [self.of(cell, column.kind) for cell in cells]
            elif column.kind == "note":
                table[column.name] = anonymous(table[column.name], self.shown.hidden_groups)
        if schema.ranking:
            table = _in_order_of_pseudonyms(table, schema, schema.ranking)
        groups = [column.name for column in columns if column.kind == "group"]
        self._rename(table, table.index, groups, GROUP)
        self._rename_values(table, schema, [column for column in columns if column.kind == "value"])
        return table

    def _rename_values(self, table: pd.DataFrame, schema: Schema, values: list[Column]) -> None:
        """Rename the values of the user's columns. Those with pseudonyms come last."""
        for of, unless in dict.fromkeys((column.of, column.unless) for column in values):
            columns = [c.name for c in values if (c.of, c.unless) == (of, unless)]
            attributes = table[of][table[unless].isna()] if unless else table[of]
            for attribute, rows in attributes.groupby(attributes, dropna=False).groups.items():
                hidden = self._rename(table, rows, columns, str(attribute))
                # Groups have one order throughout the report. A gap's rows are not by value.
                if hidden and attribute != GROUP and schema.name != GAPS:
                    _reorder(table, table.loc[rows], columns, hidden, schema)

    def _rename(
        self, table: pd.DataFrame, rows: pd.Index, columns: list[str], attribute: str
    ) -> set[str]:
        """Replace the values that may not be shown, and return their pseudonyms.

        The table's index counts its rows.
        """
        hidden: set[str] = set()
        for column in columns:
            values = filter(pd.notna, table[column].array.take(rows).unique().tolist())
            shown = {value: self.value(value, attribute) for value in values}
            if given := {value: new for value, new in shown.items() if value != new}:
                table[column] = table[column].astype("str").where(table[column].notna())
                table.loc[rows, column] = table.loc[rows, column].replace(given)
                hidden.update(given.values())
        return hidden

    def _without_ties(self, gaps: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
        """Give no pseudonym that ties with another, since a gap names the first by the alphabet."""
        points = points[is_compared(points["group"])]
        keys = ["calibrator", "attribute", "threshold"]
        for row, gap in gaps[gaps["attribute"] != GROUP].iterrows():
            for end in ("worst", "best", "raised"):
                named = gap[f"{end}_group"]
                if pd.notna(named) and self.value(named, gap["attribute"]) != named:
                    rates = points[(points[keys] == gap[keys]).all(axis=1)].drop_duplicates("group")
                    if (rates[gap["rate"]] == gap[end]).sum() > 1:
                        gaps.loc[row, f"{end}_group"] = TIED
        return gaps


class _Renamed(Mapping[str, pd.DataFrame]):
    def __init__(self, pseudonyms: Pseudonyms, tables: Tables) -> None:
        self._pseudonyms, self._tables = pseudonyms, tables

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._pseudonyms.table(self._tables, name)

    def __contains__(self, name: object) -> bool:
        return name in self._tables  # Mapping's own would rename the whole table to find out

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def pseudonymised(results: Results, key: Path | None) -> Results:
    """Return a study's results as pages may show them: with pseudonyms, if there is a key."""
    return Pseudonyms.load(key, results.dataset).results(results) if key else results


def pseudonymised_tables(dataset: str, tables: Tables, key: Path | None) -> Tables:
    """Do the same for the tables that span a data set's models."""
    return Pseudonyms.load(key, dataset).tables(tables) if key else tables


def _schema_of(name: str) -> Schema:
    """Return a table's schema. For a table that has none, it declares no column."""
    known = schemas() | {schema.name: schema for schema in (PAIRS, PAIR_COUNTS)}
    return known.get(name, Schema(name, "", []))


def _withhold_undeclared(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Withhold each column that the schema lacks, and each that holds text in place of numbers."""
    declared, numeric = {*schema.names}, {*schema.names_of(*NUMERIC)}

    def holds_text(name: str, dtype: object) -> bool:
        return not is_numeric_dtype(dtype) and any(isinstance(cell, str) for cell in table[name])

    withheld = [
        name
        for name, dtype in table.dtypes.items()
        if name not in declared or (name in numeric and holds_text(name, dtype))
    ]
    return table.assign(**dict.fromkeys(withheld, WITHHELD))


def _above_the_cut(table: pd.DataFrame, ranking: Ranking) -> pd.DataFrame:
    """End a full list above its last value: of all who tie there, it holds the first by name."""
    if ranking.longest is None:
        return table
    lists = table.groupby(list(ranking.within))[ranking.by]
    full = lists.transform("size") >= ranking.longest
    return table[~(full & (table[ranking.by] == lists.transform("last")))].reset_index(drop=True)


def _in_order_of_pseudonyms(table: pd.DataFrame, schema: Schema, ranking: Ranking) -> pd.DataFrame:
    """Order by pseudonym the sides of each pair, and the rows that the ranking leaves tied."""
    names = schema.names_of("person", "photo")
    if stems := sorted(name.removesuffix("_a") for name in names if name.endswith("_a")):
        a, b = (reduce(add, (table[f"{stem}_{side}"] for stem in stems)) for side in "ab")
        _swap(table, (a > b) & _unordered(table, schema))
    rank = table[[*ranking.within, ranking.by]]
    runs = (rank != rank.shift()).any(axis=1).cumsum()
    order = table.assign(run=runs).sort_values(["run", *names]).index
    return table.loc[order].reset_index(drop=True)


def _unordered(table: pd.DataFrame, schema: Schema) -> pd.Series:
    """Return which rows' two sides may change places."""
    if schema.ordered_sides is None:
        return pd.Series(True, table.index)
    column, mark = schema.ordered_sides
    return table[column] != mark


def _swap(table: pd.DataFrame, rows: pd.Series) -> None:
    """Let the two sides of these rows change places."""
    for a in [name for name in table if name.endswith("_a")]:
        b = f"{a[:-2]}_b"
        table[a], table[b] = table[a].mask(rows, table[b]), table[b].mask(rows, table[a])


def _reorder(
    table: pd.DataFrame, rows: pd.DataFrame, columns: list[str], hidden: set[str], schema: Schema
) -> None:
    """Let these rows change places, so that the `hidden` values follow the others, and rise."""
    rows = rows[~rows[columns[0]].isin(RESERVED)].copy()
    shown = [value for value in pd.unique(rows[columns].to_numpy().ravel()) if value not in hidden]
    rank = {value: place for place, value in enumerate([*shown, *sorted(hidden)])}
    if len(columns) == 2:  # a value for each side of a pair
        a, b = (rows[column].map(rank) for column in columns)
        _swap(rows, (a > b) & _unordered(rows, schema))
    values, places = rows.groupby(columns, sort=False), rows.index
    if values.size().nunique() == 1:  # they repeat in blocks, such as one for each threshold
        places = values.ngroup().sort_values(kind="stable").index
    rows = rows.sort_values(columns, kind="stable", key=lambda column: column.map(rank))
    table.loc[places] = rows.set_axis(places)
