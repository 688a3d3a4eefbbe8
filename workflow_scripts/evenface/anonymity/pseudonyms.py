"""Pseudonyms in place of the names in result tables, before any page or figure reads them.

A pseudonym is a keyed hash, so hashing a list of names gives nothing without the key. The analyses
break ties and order their rows by name, and each trace of that order is removed too.
"""

import base64
import hmac
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from evenface.anonymity.columns import NO_NAMES
from evenface.core.culprits import SHOWN
from evenface.core.results import Results, Tables
from evenface.groups import ALL, NOT_IN_GAPS

KINDS = {"identity": "person", "path": "photo"}
CHARACTERS = 8
"""40 bits: among a thousand pseudonyms, two are alike once in two million reports."""
TIED = "one of several that tie"


@dataclass
class Pseudonyms:
    """Gives each name its pseudonym under a secret key, and remembers those that it gave."""

    key: str
    name_columns: Collection[str] = ()
    """The user's further columns whose values name people."""
    given: dict[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def load(cls, file: Path) -> Self:
        """Read the key that a run keeps among its working files."""
        return cls(**json.loads(file.read_bytes()))

    def of(self, name: str, kind: str) -> str:
        """Return the pseudonym of a `person`, a `photo` or a `value`."""
        if not name or (kind == "value" and name in NO_NAMES):
            return name
        digest = hmac.digest(self.key.encode(), f"{kind} {name}".encode(), "sha256")
        pseudonym = f"{kind} {base64.b32encode(digest).decode()[:CHARACTERS]}"
        self.given[pseudonym] = kind, name
        return pseudonym

    def traces(self) -> pd.DataFrame:
        """Return what each pseudonym that was given stands for."""
        rows = [(pseudonym, *own) for pseudonym, own in sorted(self.given.items())]
        return pd.DataFrame(rows, columns=["pseudonym", "kind", "name"])

    def results(self, results: Results) -> Results:
        """Return a study's results with pseudonyms."""
        tables = self.tables(results.tables)
        main = {name: tables[name] for name in ("operating_points", "gaps")}
        return replace(results, tables=tables, **main)

    def tables(self, tables: Tables) -> Tables:
        """Return tables that get their pseudonyms as they are read."""
        return _Renamed(self, tables)

    def table(self, tables: Tables, name: str) -> pd.DataFrame:
        """Return one of the tables with pseudonyms."""
        table = tables[name].reset_index(drop=True)
        if name == "gaps":
            table = self._without_ties(table, tables["operating_points"])
        elif name in ("worst_errors", "error_identities"):
            table = _above_the_cut(table, "score" if name == "worst_errors" else "errors")
        for column in table:
            if kind := KINDS.get(column.removesuffix("_a").removesuffix("_b")):
                table[column] = [self.of(one, kind) for one in table[column].fillna("")]
        if name in ("worst_errors", "label_errors"):
            a, b = (table[f"identity_{side}"] + table[f"path_{side}"] for side in "ab")
            _swap(table, (a > b) & (table["kind"] != "photo_of_someone_else"))
        if name in ("worst_errors", "error_identities", "label_errors"):
            table = _ties_by_pseudonym(table)
        return self._values(table) if self.name_columns else table

    def _names_people(self, attribute: str) -> bool:
        return any(name in self.name_columns for name in [attribute, *attribute.split(", ")])

    def _values(self, table: pd.DataFrame) -> pd.DataFrame:
        """Replace the values of the columns that name people, and order the rows by pseudonym."""
        if "discards" in table:
            subject, columns = table["condition"].where(table["cutoff"].isna(), ""), ["discards"]
        elif "attribute" in table:
            subject, columns = table["attribute"], ["value_a", "value_b"]
            if "value_a" not in table:
                columns = [name for name in table if name.split("_")[-1] == "group"]
        else:
            return table
        for name in filter(self._names_people, subject.unique() if columns else ()):
            rows = table[subject == name].copy()
            for column in columns:
                named = rows[column].fillna("")
                given = {one: self.of(one, "value") for one in set(named) - {TIED}}
                rows[column] = named.map(given | {TIED: TIED})
            if "ordered" in rows:
                _swap(rows, (rows["value_a"] > rows["value_b"]) & (rows["ordered"] == 0))
            table.loc[rows.index] = rows
            if "worst_group" not in rows:
                _reorder(table, rows[~rows[columns[0]].isin(NO_NAMES)], columns)
        return table

    def _without_ties(self, gaps: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
        """Name no value that ties with another, since a gap names the first by the alphabet."""
        points = points[~points["group"].isin([ALL, *NOT_IN_GAPS])]
        keys = ["calibrator", "attribute", "threshold"]
        for row, gap in gaps[gaps["attribute"].map(self._names_people).astype(bool)].iterrows():
            own = points[(points[keys] == gap[keys]).all(axis=1)].drop_duplicates("group")
            for end in ("worst", "best", "raised"):
                if (own[gap["rate"]] == gap[end]).sum() > 1:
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


def for_passing_on(results: Results, key: Path | None) -> Results:
    """Return a study's results as pages may show them: with pseudonyms, if there is a key."""
    return Pseudonyms.load(key).results(results) if key else results


def tables_for_passing_on(tables: Tables, key: Path | None) -> Tables:
    """Do the same for the tables that span a data set's models."""
    return Pseudonyms.load(key).tables(tables) if key else tables


def _above_the_cut(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """End a full list above its last value: of all who tie there, it holds the first by name."""
    lists = table.groupby(["group", "kind"])[measure]
    cut = (lists.transform("size") >= SHOWN) & (table[measure] == lists.transform("last"))
    return table[~cut].reset_index(drop=True)


def _swap(table: pd.DataFrame, rows: pd.Series) -> None:
    """Let the two sides of these rows change places."""
    for a in [name for name in table if name.endswith("_a")]:
        b = f"{a[:-2]}_b"
        table[a], table[b] = table[a].mask(rows, table[b]), table[b].mask(rows, table[a])


def _ties_by_pseudonym(table: pd.DataFrame) -> pd.DataFrame:
    """Order by pseudonym each run of rows that the table's own ranking leaves tied."""
    measure = next(name for name in ("evidence", "errors", "score") if name in table)
    ranking = table.filter(["group", "kind", measure])
    runs = (ranking != ranking.shift()).any(axis=1).cumsum()
    names = [name for name in table if name.split("_")[0] in KINDS]
    return table.loc[table.assign(run=runs).sort_values(["run", *names]).index].reset_index(
        drop=True
    )


def _reorder(table: pd.DataFrame, rows: pd.DataFrame, columns: list[str]) -> None:
    """Let these rows change places, so that their values rise wherever the table lists them."""
    values, places = rows.groupby(columns, sort=False), rows.index
    if values.size().nunique() == 1:  # they repeat in blocks, such as one for each threshold
        places = values.ngroup().sort_values(kind="stable").index
    table.loc[places] = rows.sort_values(columns, kind="stable").set_axis(places)
