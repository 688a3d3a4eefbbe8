"""The results of one data set and model, ready to be looked up."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import pandas as pd

from evenface.study.settings import Counting
from evenface.util import names
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import POOLED, RAW
from evenface.util.wording import percent, rate, threshold

Tables = Mapping[str, pd.DataFrame]
"""Tables by the stems of their files."""


def stacked(parts: Mapping[str, Tables]) -> Tables:
    """Put each method's tables one below the other, with a first column `calibrator`."""
    return {
        name: pd.concat(
            {method: tables[name] for method, tables in parts.items()}, names=["calibrator"]
        )
        .reset_index("calibrator")
        .reset_index(drop=True)
        for name in parts[RAW]
    }


class Value(NamedTuple):
    """One row of `metrics.csv`. What it lacks is NaN."""

    value: float = math.nan
    sd: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    supported: float = math.nan


class OperatingPoint(NamedTuple):
    """An operating point: a target FMR, or a threshold of the user's."""

    target: float = math.nan
    threshold: float = math.nan
    instead: float | None = None
    """The overall FMR that was achieved, if that fell short of the target."""

    @property
    def in_use(self) -> bool:
        """Whether it is the user's own threshold."""
        return math.isnan(self.target)

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        if self.in_use:
            return f"your threshold of {threshold(self.threshold)}"
        if self.instead is None:
            return f"an overall FMR of {rate(self.target)}"
        reached = percent(self.instead) if self.instead else "0"
        return f"an overall FMR of {reached} (short of the target of {rate(self.target)})"

    @property
    def stem(self) -> str:
        """Its name in that of a file."""
        return f"at_{self.threshold:.15g}" if self.in_use else f"{self.target:g}"

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return its rows of a table with `target_fmr` and `threshold`."""
        if self.in_use:
            return table[table["target_fmr"].isna() & (table["threshold"] == self.threshold)]
        return table[table["target_fmr"] == self.target]


@dataclass
class Results:
    """The tables of all the analyses of one data set and model, and what they are about."""

    dataset: str
    model: str
    targets: list[float]
    metrics: pd.DataFrame
    operating_points: pd.DataFrame
    gaps: pd.DataFrame
    tables: Tables = field(default_factory=dict)
    """All of them. Results of format version 1 lack `differences` and `det_curves`."""
    counting: Counting | None = None
    cosine: bool = True
    """Whether the raw score is the cosine of two embeddings, and not one that the user gave."""
    file_holds_faces: Callable[[str], bool] | None = None
    """Tells whether a calibrator's saved file is biometric data, which depends on its fit."""
    groups_of_systems: Sequence[str] = ()
    """If it is one of several systems, the groups that any of them has."""

    @classmethod
    def of(cls, dataset: str, model: str, tables: Tables, counting: Counting, cosine: bool) -> Self:
        """Return the results that these tables hold."""
        main = tables["metrics"], tables["operating_points"], tables["gaps"]
        return cls(dataset, model, list(counting.target_fmr), *main, tables, counting, cosine)

    def at_target(self, target: float, method: str = RAW) -> OperatingPoint:
        """Return a target, with the FMR that the method got in its place if it was not reached."""
        everyone = self.points(method, OperatingPoint(target)).loc[ALL]
        return OperatingPoint(
            target, instead=everyone["fmr"] if everyone.get("reached") == 0 else None
        )

    @cached_property
    def reported_points(self) -> list[OperatingPoint]:
        """The user's own thresholds, then the targets."""
        points = self.operating_points
        user_thresholds = points.loc[points["target_fmr"].isna(), "threshold"].unique()
        return [
            *(OperatingPoint(threshold=float(value)) for value in user_thresholds),
            *map(self.at_target, self.targets),
        ]

    @cached_property
    def attributes(self) -> list[str]:
        """The entries of `report_by`."""
        return [name for name in self.operating_points["attribute"].unique() if name != "group"]

    def sides(self, attribute: str) -> str:
        """Return which photo gives a pair its value, for each column of an entry of `report_by`."""
        return self._sides.get(attribute, names.BOTH)

    @cached_property
    def methods(self) -> list[str]:
        """The raw score, then the calibrators."""
        return list(self.metrics["calibrator"].unique())

    @cached_property
    def calibrators(self) -> list[str]:
        """The calibrators, in the config's order."""
        return [name for name in self.methods if name != RAW]

    @cached_property
    def groups(self) -> list[str]:
        """The groups, with pairs of mixed or unknown groups last. Empty if nobody has a group."""
        points = self.operating_points
        group_names = list(points.loc[points["attribute"] == "group", "group"].unique())[1:]
        return [] if len(group_names) == 1 and group_names[0] in NOT_IN_GAPS else group_names

    def all_values(self, attribute: str = "group") -> list[str]:
        """Return a breakdown's values, in the order that gives them their colours."""
        points = self.operating_points
        values = points.loc[points["attribute"] == attribute, "group"].unique()
        return [*self.groups_of_systems, *values] if attribute == "group" else [*values]

    @property
    def has_gaps(self) -> bool:
        """Whether there are two groups to compare."""
        return len(set(self.groups) - {*NOT_IN_GAPS}) > 1

    @property
    def nameless(self) -> bool:
        """Whether the pairs name no identities."""
        return math.isnan(self.get(RAW, "identities").value)

    @property
    def subject(self) -> str:
        """The model and the data set, for a caption."""
        return f"Model {self.model} on {self.dataset}."

    def get(self, method: str, metric: str, group: str = ALL, scope: str = POOLED) -> Value:
        """Return one measurement, which is all NaN if it was not made."""
        return self._values.get((method, group, scope, metric), Value())

    def points(self, method: str, point: OperatingPoint, attribute: str = "group") -> pd.DataFrame:
        """Return the operating points of everyone and of each value, indexed by the value."""
        key = method, point.in_use, point.threshold if point.in_use else point.target, attribute
        if key not in self._points:
            table = point.of(self.operating_points)
            rows = table[(table["calibrator"] == method) & (table["attribute"] == attribute)]
            rows = rows.set_index("group")
            self._points[key] = rows.reindex([ALL, *self.groups]) if attribute == "group" else rows
        return self._points[key].copy()

    def gaps_at(self, method: str, point: OperatingPoint) -> pd.DataFrame:
        """Return the rows of `gaps.csv` for one method and threshold."""
        return point.of(self.gaps[self.gaps["calibrator"] == method])

    def change(self, method: str, measure: str, target: float, group: str = ALL) -> Value:
        """Return a calibrator's `fmr`, `fnmr`, `worst_fmr` or `fmr_gap` less beta's."""
        if "differences" in self.tables:
            return self._changes.get((method, group, measure, target), Value())
        if measure != "fnmr":
            return self.get(method, names.delta(names.at(measure, target)), group)
        value, sd, low, high, supported = self.change(method, "tpr", target, group)
        return Value(-value, sd, -high, -low, supported)

    @cached_property
    def _points(self) -> dict[tuple, pd.DataFrame]:
        return {}

    @cached_property
    def _sides(self) -> dict[str, str]:
        stated = self.operating_points.reindex(columns=["attribute", "sides"]).dropna()
        return dict(stated.drop_duplicates("attribute").to_numpy().tolist())

    @cached_property
    def _changes(self) -> dict[tuple, Value]:
        return {
            (row.calibrator, row.group, row.rate, row.target_fmr): Value(
                row.difference, math.nan, row.ci_low, row.ci_high, row.supported
            )
            for row in self.tables["differences"].itertuples()
        }

    @cached_property
    def _values(self) -> dict[tuple[str, ...], Value]:
        columns = ["calibrator", "group", "scope", "metric", *Value._fields]
        rows = self.metrics[columns].itertuples(index=False, name=None)
        return {row[:4]: Value(*row[4:]) for row in rows}
