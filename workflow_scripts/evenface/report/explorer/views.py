"""What the explorer holds: for each method and breakdown, the curves of its larger cells.

The page is meant to be passed on. A cell of a few people is left out, and so is its name, which
under a column such as `email` would be a person's. Thresholds are round numbers.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenface.exhibits.display_names import attribute_label, calibrator_label, group_label
from evenface.exhibits.group_colours import colours_of, places_of
from evenface.exhibits.threshold_text import shortened
from evenface.report.headline import headline_of
from evenface.stats.breakdowns import GROUP
from evenface.stats.direction import signed
from evenface.stats.rates import share
from evenface.stats.standing import is_compared
from evenface.stats.support import MIN_PEOPLE, enough_errors
from evenface.stats.sweep import roundest
from evenface.study.results import Results
from evenface.util import wording
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import EXTERNAL, RAW

COUNTS = {"fmr": ("false_matches", "impostors"), "fnmr": ("false_non_matches", "genuine")}
FEWEST_STEPS = 12
"""A breakdown whose share of the page would give it fewer thresholds is left out."""
MOST_FMR, MOST_FNMR = 0.5, 0.95
"""The page has no use for thresholds beyond these rates of everyone's."""


@dataclass
class View:
    """One method's curves under one breakdown.

    Attributes:
        curves: its rows of `error_curves`. A cell's rows lie together, by rising strictness.
        points: its rows of `operating_points`.
        steps: the number of rows that each cell has.
        withheld: the number of cells that are too small to show.
        values: all the breakdown's values, in the order that gives them their colours.
    """

    curves: pd.DataFrame
    points: pd.DataFrame
    steps: int
    withheld: int
    values: Sequence[str]

    @classmethod
    def of(cls, curves: pd.DataFrame, points: pd.DataFrame, values: Sequence[str]) -> "View":
        """Leave out the small cells."""
        everyone, named = curves["group"] == ALL, {*points["group"]} - {ALL, *NOT_IN_GAPS}
        # Without a named cell, `unknown` is everyone over again.
        shown = curves[everyone | ((curves["people"] >= MIN_PEOPLE) & bool(named))]
        withheld = len(named - {*shown["group"].unique()})
        return cls(shown, points, int(everyone.sum()), withheld, values)

    def content(self, allowance: float) -> dict[str, Any]:
        """Return it as plain values, with about `allowance` points on all its curves together."""
        cells, everyone = len(self.curves) // self.steps, self.curves.head(self.steps)
        crowded = cells > 1 and allowance / cells < FEWEST_STEPS
        curves, cells = (everyone, 1) if crowded else (self.curves, cells)
        marks = dict(self._marks(everyone))
        kept = _chosen(everyone, [*marks.values()], max(allowance / cells, FEWEST_STEPS))
        curves = curves.iloc[(np.arange(cells)[:, None] * self.steps + kept).ravel()]
        places = kept.searchsorted([*marks.values()])
        names = curves["group"].iloc[:: len(kept)].tolist()
        # `operating_points` has as many rows for each point, and everyone's is the first of them.
        by_point = self.points.groupby((self.points["group"] == ALL).cumsum() - 1)
        points = [by_point.get_group(number).set_index("group").loc[names] for number in marks]
        thresholds = everyone["threshold"].to_numpy()[kept]
        for at, point in zip(places, points, strict=True):
            if not math.isnan(point.at[ALL, "target_fmr"]):
                thresholds[at] = _rounded(point.loc[ALL], thresholds[at + 1 : at + 2])
        for at, point in zip(places, points, strict=True):  # which a target may share its step with
            if math.isnan(point.at[ALL, "target_fmr"]):
                thresholds[at] = point.at[ALL, "threshold"]
        colours, turns = colours_of(self.values), places_of(self.values)
        failed = self.points.groupby("group")["failed_share"].first().loc[names]
        return {
            "thresholds": thresholds.tolist(),
            "rules": everyone["match_rule"].iloc[kept].tolist(),
            "marks": [
                {"step": int(at), "target": _plain(point["target_fmr"].to_numpy()[:1])[0]}
                for at, point in zip(places, points, strict=True)
            ],
            "names": [group_label(name, everyone["attribute"].iloc[0]) for name in names],
            "looks": [{"colour": colours[name], "place": turns[name]} for name in names],
            "failed": _plain(failed.to_numpy(), 6),
            "compared": is_compared(names).tolist(),
            "withheld": self.withheld,
            "crowded": crowded,
            **{rate: list(_curves(curves, cells, rate, places, points)) for rate in COUNTS},
        }

    def _marks(self, everyone: pd.DataFrame) -> Iterator[tuple[int, int]]:
        """Yield the number of each operating point that has a threshold, and its step."""
        steps = [*zip(everyone["threshold"], everyone["match_rule"], strict=True)]
        points = self.points.loc[self.points["group"] == ALL, ["threshold", "match_rule"]]
        for number, point in enumerate(points.itertuples(index=False, name=None)):
            if point in steps:
                yield number, steps.index(point)


def views_of(results: Results) -> dict[str, dict[str, View]]:
    """Return a study's views by method and then by breakdown, in the order of its tables."""
    keys = ["calibrator", "attribute"]
    views: dict[str, dict[str, View]] = {}
    points = results.operating_points.groupby(keys)
    for (method, attribute), curves in results.tables["error_curves"].groupby(keys, sort=False):
        views.setdefault(method, {})[attribute] = View.of(
            curves, points.get_group((method, attribute)), results.all_values(attribute)
        )
    return views


def described(
    results: Results, views: dict[str, dict[str, View]], allowance: float
) -> dict[str, Any]:
    """Return all that the page's script is told of one study."""
    raw = "cosine similarity" if results.cosine else "score"
    distances = views[RAW][GROUP].curves["match_rule"].iloc[0].startswith("<")
    targets = results.operating_points["target_fmr"].dropna().unique().tolist()
    headline = headline_of(replace(results, targets=targets)).point
    named = results.model != EXTERNAL
    return {
        "label": f"{results.model} on {results.dataset}" if named else results.dataset,
        "opening": {"threshold": headline.threshold}
        if headline.in_use
        else {"target": headline.target},
        "unit": "pairs" if results.nameless else "people",
        "methods": [
            {
                "label": calibrator_label(method),
                "calibrated": method != RAW,
                "score": "log-odds" if method != RAW else "distance" if distances else raw,
                "views": [
                    {"label": attribute_label(name, results.sides(name)), **view.content(allowance)}
                    for name, view in by_name.items()
                ],
            }
            for method, by_name in views.items()
        ],
    }


def _chosen(everyone: pd.DataFrame, marks: list[int], most: float) -> np.ndarray:
    """Return the marked steps, and up to `most` others, spread over the range that is of use."""
    useful = np.flatnonzero(~(everyone["fmr"] > MOST_FMR) & ~(everyone["fnmr"] > MOST_FNMR))
    ends = [*useful, *marks] if len(useful) > 1 else [0, len(everyone) - 1]
    first, last = max(min(ends) - 1, 0), min(max(ends) + 1, len(everyone) - 1)
    spread = np.linspace(first, last, int(min(most, last - first + 1))).round()
    return np.union1d(spread, marks).astype(int)


def _rounded(point: pd.Series, following: np.ndarray) -> float:
    """Return a round threshold that decides every counted pair as a target's own does.

    It is the one that the report prints, unless that is inexact or lies beyond the following step.
    """
    rising = point["match_rule"].startswith(">")
    low, *limits = signed(np.r_[point["threshold"], point["lowest_match"], following], rising)
    high = min((limit for limit in limits if limit > low), default=low + abs(low) / 1000)
    reported = shortened(point)
    if not reported.startswith(wording.ABOUT) and low <= signed(float(reported), rising) < high:
        return float(reported)
    return signed(roundest(float(low), float(high)), rising)


def _curves(
    curves: pd.DataFrame, cells: int, rate: str, places: np.ndarray, points: list[pd.DataFrame]
) -> Iterator[dict[str, Any]]:
    """Yield each cell's curve of one rate.

    `changes` are the differences between successive counts of errors, which compress well. They
    begin after the `estimated` steps. `rates` are those of the first steps, as far as any rate is
    not the quotient of its counts.
    """
    errors, pairs, rates, supported = (
        curves[name].to_numpy(float, copy=True).reshape(cells, -1)
        for name in (*COUNTS[rate], rate, f"{rate}_supported")
    )
    limits = np.empty((cells, len(points), 2))
    for at, point in zip(places, points, strict=True):
        supported[_carried_by_few(errors, supported, at, point, rate)] = 0
    for number, (at, point) in enumerate(zip(places, points, strict=True)):
        supported[:, at], rates[:, at] = point[f"{rate}_supported"], point[rate]
        limits[:, number] = point[[f"{rate}_low", f"{rate}_high"]]
    weighted = (np.abs(rates - share(errors, pairs)) > 1e-9 * rates).any(axis=1)
    for cell in range(cells):
        estimated = int(np.isnan(errors[cell]).sum())
        given = _plain(rates[cell, :estimated], 3)
        if weighted[cell]:
            given += _plain(rates[cell, estimated:], 6)
            for at in places:
                given[at] = _plain(rates[cell, [at]])[0]
        yield {
            "pairs": int(pairs[cell, 0]),
            "estimated": estimated,
            "changes": np.diff(errors[cell, estimated:], prepend=0).astype(np.int64).tolist(),
            "rates": given,
            "supported": (supported[cell].astype(np.uint8) + ord("0")).tobytes().decode(),
            "limits": [_plain(interval, 9) for interval in limits[cell]],
        }


def _carried_by_few(
    errors: np.ndarray, supported: np.ndarray, at: int, point: pd.DataFrame, rate: str
) -> np.ndarray:
    """Return the steps of each curve at which a few people make half of the errors, or more.

    A sweep counts nobody's own errors. But if the tables say that a few carry a rate at one step,
    those errors are still there at a step that has up to twice as many.
    """
    steady = point["supported"][ALL] == 1 or math.isnan(point["target_fmr"][ALL])
    carried = steady & (supported[:, at] == 1) & (point[f"{rate}_supported"].to_numpy() == 0)
    return carried[:, None] & enough_errors(errors) & (errors <= 2 * errors[:, [at]])


def _plain(values: np.ndarray, digits: int = 17) -> list[float | None]:
    """Return rates for JSON, with fewer digits unless that would round one towards 100%."""
    return [
        None if math.isnan(rate) else rate if rate > 0.999 else float(f"{rate:.{digits}g}")
        for rate in values.tolist()
    ]
