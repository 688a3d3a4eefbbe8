"""Error rates at a few hundred thresholds, for the DET curves and the explorer.

A `Sweep` is a callback of `counting.count`, and so shares its pass over the pairs. It keeps each
cell's totals and not each person's, so it can afford many thresholds but has no intervals.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import count, pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenface.stats.breakdowns import GROUP, Breakdown
from evenface.stats.counting import Counts, DecisionThreshold
from evenface.stats.people import People
from evenface.stats.rates import by_class, share
from evenface.stats.sources import REMEMBERED, Block, PairSource
from evenface.stats.support import enough, expected_fnmr
from evenface.util.groups import ALL, NOT_IN_GAPS

EVEN_STEPS, TAIL_STEPS = 200, 100
SAMPLE = 1_000_000
"""The impostor pairs that give a large study's curve where its FMR is well above every target."""


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits from `low` up to, but not including, `high`."""
    if not low < high < math.inf:
        return low
    for digits in count(-math.ceil(math.log10(max(abs(low), abs(high))))):
        nearest = round(low, digits)
        rounded = nearest if nearest >= low else round(nearest + 10.0**-digits, digits)
        if low <= rounded < high:
            break
    return rounded + 0.0  # which turns -0.0 into 0.0


def steps_for(
    scores: ArrayLike, same: ArrayLike, points: Sequence[DecisionThreshold]
) -> list[DecisionThreshold]:
    """Return rising thresholds: these points, and round numbers that span a list's scores.

    Half are evenly spaced. The rest are quantiles that reach far into the tails in which errors
    lie. They treat a tie as the user's own threshold does.
    """
    impostor, genuine = (
        class_scores[np.isfinite(class_scores)] for class_scores in by_class(scores, same)
    )
    both = np.sort(np.r_[impostor, genuine], kind="stable")  # which only has to merge them
    tails = np.geomspace(1 / both.size, 1, TAIL_STEPS)
    # A few wild scores must not take the even steps away from the rest.
    low, high = both[[both.size // 1000, -1 - both.size // 1000]]
    padding = (high - low) / 20 or 1
    places = [np.linspace(low - padding, high + padding, EVEN_STEPS)]
    for class_scores, shares in ((impostor, 1 - tails), (genuine, tails)):
        places.append(
            np.quantile(class_scores, shares, method="nearest")
            if class_scores.size
            else class_scores
        )
    inclusive = any(point.inclusive for point in points)
    steps = [
        DecisionThreshold(roundest(*span), inclusive=inclusive)
        for span in pairwise(np.unique(np.concatenate(places)).tolist())
    ]
    by_edge = {_edge(step): step for step in (*steps, *points) if math.isfinite(step.threshold)}
    return [by_edge[edge] for edge in sorted(by_edge)]


def _edge(point: DecisionThreshold) -> float:
    """Return the highest score that does not match."""
    return math.nextafter(point.threshold, -math.inf) if point.inclusive else point.threshold


class _Bins:
    """The pairs of each cell that lie between one step and the next."""

    def __init__(self, edges: np.ndarray, breakdowns: Mapping[str, Breakdown]) -> None:
        self._edges, self._breakdowns = np.r_[-np.inf, edges, np.inf], breakdowns
        self._bins = {
            name: np.zeros((2, len(breakdown.names), len(edges) + 1))
            for name, breakdown in breakdowns.items()
        }

    def add(self, source: PairSource, block: Block, same: bool, exact: bool = True) -> None:
        edges, score = self._edges, block.score
        places = edges[1:-1].searchsorted(score)
        if exact and (margin := source.margin):
            near = np.flatnonzero(
                (score - edges[places] <= margin) | (edges[1:][places] - score <= margin)
            )
            source.rescore_in_float64(close := block.where(near), -math.inf, math.inf)
            places[near] = edges[1:-1].searchsorted(close.score)
        weights = source.weights(block, same)
        for name, (counted, weighed) in self._bins.items():
            cells = self._breakdowns[name].cells(block.a, block.b).astype(np.intp)
            flat = cells * counted.shape[1] + places
            np.add.at(counted.ravel(), flat, 1.0)
            np.add.at(weighed.ravel(), flat, 1.0 if weights is None else weights)

    def below(self, name: str) -> np.ndarray:
        """Return the pairs that fail to match at each step, and then all of them.

        The first axis has them as counted and as weighed back, and the second has everyone and then
        each cell.
        """
        return self._with_everyone(name).cumsum(axis=-1)

    def above(self, name: str) -> np.ndarray:
        """Return all the pairs, and then those that match at each step, laid out as `below`."""
        return self._with_everyone(name)[..., ::-1].cumsum(axis=-1)[..., ::-1]

    def _with_everyone(self, name: str) -> np.ndarray:
        bins = self._bins[name]
        return np.concatenate([bins.sum(axis=1, keepdims=True), bins], axis=1)


class Sweep:
    """A `Watch` for `count`. The breakdowns include `group`, and put every pair in some cell."""

    def __init__(
        self,
        source: PairSource,
        steps: Sequence[DecisionThreshold],
        breakdowns: Mapping[str, Breakdown],
        people: People,
    ) -> None:
        self._source, self._breakdowns, self._people = source, breakdowns, people
        self._steps, self._edges = steps, np.array([*map(_edge, steps)])
        self._impostor, self._genuine = (_Bins(self._edges, breakdowns) for _ in range(2))

    def __call__(self, block: Block, same: bool) -> None:
        (self._genuine if same else self._impostor).add(self._source, block, same)

    def table(self, counts: Counts) -> pd.DataFrame:
        """Return a row for each breakdown, cell and step, in the terms of `operating_points`.

        `count` showed only the impostor pairs above its lowest threshold, so the others take one
        more pass. In a large study that pass is over a sample, and `false_matches` is then NaN.
        """
        source, body = self._source, _Bins(self._edges, self._breakdowns)
        sample = source if sum(source.counted.values()) <= REMEMBERED else source.thinned(SAMPLE)
        for block in sample.impostor_blocks():
            body.add(sample, block, False, exact=sample is source)
        floor = np.nanmin([np.inf, *(neighbour.threshold for neighbour in counts.neighbours)])
        floor = np.nanmin([floor, *map(_edge, counts.points)])
        estimated = 0 if sample is source else int(self._edges.searchsorted(floor))
        impostor = body if sample is source else self._impostor
        parts: dict[str, pd.DataFrame] = {}
        for name in sorted(self._breakdowns, key=GROUP.__ne__):
            counted, weighed = impostor.above(name)[..., 1:]
            pairs = counts.fmr(name, 0).pairs[:, None].repeat(len(self._steps), axis=1)
            total = counts.impostor[name].represented()[:, None]
            if estimated:  # the sample shares out the pairs that lie below the first counted step
                drawn, below = body.below(name)
                rest = total - weighed[:, [estimated]]
                part = np.where(
                    rest > 1e-9 * total, share(below[:, :estimated], below[:, [estimated]]), 0
                )
                weighed[:, :estimated], counted[:, :estimated] = total - rest * part, np.nan
                pairs[:, :estimated] = np.minimum(pairs[:, :estimated], drawn[:, -1:])
            fmr = share(weighed, total).clip(max=1)
            if counts.shares and name == GROUP:
                used = (weights := counts.group_weights()) > 0
                fmr[0] = weights[used] @ fmr[1:][used]
            elif name != GROUP:
                fmr[0] = parts[GROUP]["fmr"].iloc[: len(self._steps)]
            parts[name] = self._rows(counts, name, counted, fmr, pairs)
        return pd.concat(parts.values(), ignore_index=True)

    def _rows(
        self, counts: Counts, name: str, matches: np.ndarray, fmr: np.ndarray, pairs: np.ndarray
    ) -> pd.DataFrame:
        """Add the genuine pairs' side, and say which rates have the pairs to support them."""
        impostor, genuine = counts.impostor[name], counts.genuine[name]
        counted, weighed = self._genuine.below(name)
        fnmr = share(weighed[:, :-1], weighed[:, -1:])
        expected = np.array([*map(expected_fnmr, fnmr[0])])
        fmr_supported = enough(fmr, pairs, impostor.people()[:, None], fmr[0])
        fnmr_supported = enough(fnmr, counted[:, -1:], genuine.people()[:, None], expected)
        names = np.array([ALL, *self._breakdowns[name].names], dtype=object)
        impostors = impostor.counts(0)[1]
        columns = {
            "group": names[:, None],
            "threshold": [step.threshold for step in self._steps],
            "match_rule": [">=" if step.inclusive else ">" for step in self._steps],
            "people": self._people_with_value(counts, name)[:, None],
            "impostors": impostors[:, None],
            "false_matches": matches,
            "genuine": counted[:, -1:].astype(np.int64),
            "false_non_matches": counted[:, :-1].astype(np.int64),
            "fmr": fmr,
            "fnmr": fnmr,
            "fmr_supported": fmr_supported.astype(np.int8),
            "fnmr_supported": fnmr_supported.astype(np.int8),
        }
        occupied = impostors + counted[:, -1] > 0
        flat = {
            key: np.broadcast_to(column, fmr.shape)[occupied].ravel()
            for key, column in columns.items()
        }
        return pd.DataFrame({"attribute": name, **flat})

    def _people_with_value(self, counts: Counts, name: str) -> np.ndarray:
        """Return a lower bound on the people who themselves have each cell's value.

        Where one photo gives a pair its value, a cell's impostor pairs also involve everyone who
        was compared with that photo, and those people do not count. The same happens where a list
        has one value for a whole pair, which shows as one person being in most of the cell's pairs.
        """
        breakdown, person = self._breakdowns[name], self._people.person
        rows = np.arange(len(person))
        held = pd.unique(person * len(breakdown.names) + breakdown.cells(rows, rows))
        holders = np.bincount(held % len(breakdown.names), minlength=len(breakdown.names))
        impostor = counts.impostor[name]
        spread = 2 * impostor.pairs_by_person().max(axis=1) < impostor.represented()
        of_anyone = [True, *(cell in NOT_IN_GAPS for cell in breakdown.names)]
        holders = np.where(of_anyone, impostor.people(), np.r_[0, holders])
        return np.maximum(counts.genuine[name].people(), holders * spread)
