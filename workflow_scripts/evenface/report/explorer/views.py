"""What the explorer holds: for each method and breakdown, the curves of its larger cells.

The page is meant to be passed on. A cell of a few people is left out, and so is its name, which
under a column such as `email` would be a person's. Thresholds are round numbers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenface import wording
from evenface.core.breakdowns import GROUP
from evenface.core.direction import signed
from evenface.core.names import RAW
from evenface.core.rates import share
from evenface.core.results import Results
from evenface.core.support import MIN_PEOPLE
from evenface.core.sweep import roundest
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.report.thresholds import shortened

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
    """

    curves: pd.DataFrame
    points: pd.DataFrame
    steps: int
    withheld: int

    @classmethod
    def of(cls, curves: pd.DataFrame, points: pd.DataFrame) -> "View":
        """Leave out the small cells."""
        everyone, named = curves["group"] == ALL, {*points["group"]} - {ALL, *NOT_IN_GAPS}
        # Without a named cell, `unknown` is everyone over again.
        shown = curves[everyone | ((curves["people"] >= MIN_PEOPLE) & bool(named))]
        return cls(shown, points, int(everyone.sum()), len(named - {*shown["group"].unique()}))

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
        points = [by_point.get_group(one).set_index("group").loc[names] for one in marks]
        thresholds = everyone["threshold"].to_numpy()[kept]
        for at, own in zip(places, points, strict=True):
            if not math.isnan(own.at[ALL, "target_fmr"]):
                thresholds[at] = _rounded(own.loc[ALL], thresholds[at + 1 : at + 2])
        for at, own in zip(places, points, strict=True):  # which a target may share its step with
            if math.isnan(own.at[ALL, "target_fmr"]):
                thresholds[at] = own.at[ALL, "threshold"]
        return {
            "thresholds": thresholds.tolist(),
            "rules": everyone["match_rule"].iloc[kept].tolist(),
            "marks": [
                {"step": int(at), "target": _plain(own["target_fmr"].to_numpy()[:1])[0]}
                for at, own in zip(places, points, strict=True)
            ],
            "names": [*map(wording.group_label, names)],
            "compared": [name not in (ALL, *NOT_IN_GAPS) for name in names],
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
    found: dict[str, dict[str, View]] = {}
    points = results.operating_points.groupby(keys)
    for (method, attribute), curves in results.tables["error_curves"].groupby(keys, sort=False):
        found.setdefault(method, {})[attribute] = View.of(
            curves, points.get_group((method, attribute))
        )
    return found


def described(
    results: Results, views: dict[str, dict[str, View]], allowance: float
) -> dict[str, Any]:
    """Return all that the page's script is told of one study."""
    raw = "cosine similarity" if results.cosine else "score"
    distances = views[RAW][GROUP].curves["match_rule"].iloc[0].startswith("<")
    return {
        "label": f"{results.model} on {results.dataset}",
        "unit": "pairs" if results.nameless else "people",
        "methods": [
            {
                "label": wording.calibrator_label(method),
                "calibrated": method != RAW,
                "score": "log-odds" if method != RAW else "distance" if distances else raw,
                "views": [{"label": name, **view.content(allowance)} for name, view in own.items()],
            }
            for method, own in views.items()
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
    high = min((one for one in limits if one > low), default=low + abs(low) / 1000)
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
    for number, (at, own) in enumerate(zip(places, points, strict=True)):
        supported[:, at], rates[:, at] = own[f"{rate}_supported"], own[rate]
        limits[:, number] = own[[f"{rate}_low", f"{rate}_high"]]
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
            "limits": [_plain(own, 9) for own in limits[cell]],
        }


def _plain(values: np.ndarray, digits: int = 17) -> list[float | None]:
    """Return rates for JSON, with fewer digits unless that would round one towards 100%."""
    return [
        None if math.isnan(one) else one if one > 0.999 else float(f"{one:.{digits}g}")
        for one in values.tolist()
    ]
