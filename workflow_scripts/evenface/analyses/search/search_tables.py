"""From searches to the tables of FPIR and FNIR, and to their curves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from evenface.analyses.search.gallery import Searches
from evenface.analyses.search.search_counts import SearchCounts, SearchPoint, find_thresholds
from evenface.stats import intervals
from evenface.stats.intervals import Estimate
from evenface.stats.rate_tables import REACHED
from evenface.stats.rates import share
from evenface.stats.standing import ABOVE, is_compared, standings
from evenface.stats.support import carrier_shortfall, enough, enough_errors, expected_fnmr
from evenface.util.groups import ALL

TRADE_OFF = np.geomspace(1e-4, 0.3, 22).tolist()
"""The FPIRs of everyone at which the trade-off is drawn."""


class SearchTables:
    """One method's searches at the `given` thresholds, and at each target for each size.

    Args:
        inclusive: whether a score that equals a given threshold is returned.
        curves: whether `curves` will be asked for.
    """

    def __init__(
        self,
        searches: Searches,
        sizes: Sequence[int],
        targets: Sequence[float],
        ranks: Sequence[int],
        given: Sequence[float] = (),
        inclusive: bool = False,
        curves: bool = False,
    ) -> None:
        self._searches, self._ranks, self._size = searches, ranks, max(sizes)
        self._trade_off = [f for f in TRADE_OFF if curves and f * len(searches.probes) >= 1]
        near = [own for target in targets for own in (target, *_neighbours(target))]
        wanted = [*product(sizes, near), *product([self._size], self._trade_off)]
        self._found = find_thresholds(searches, wanted)
        self._rows: list[tuple[float, float, SearchPoint]] = []
        """Each target, the threshold as it is written, and where it is counted."""
        for threshold, size in product(given, sizes):
            below = np.nextafter(threshold, -np.inf) if inclusive else threshold
            self._rows.append((math.nan, threshold, SearchPoint(size, below)))
        for target, size in product(targets, sizes):
            threshold = self._found[size, target]
            self._rows.append((target, threshold, SearchPoint(size, threshold)))
        points = [point for *_, point in self._rows]
        self._counts = SearchCounts(searches, points, ranks, self._found.values())

    def rates(self) -> pd.DataFrame:
        """Return a row for each threshold, size and rank, for everyone and for each group."""
        return self._occupied([part for row in self._rows for part in self._rates(*row)])

    def _occupied(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        gallery, table = self._searches.gallery, pd.concat(parts)
        groups = {ALL, *gallery.entries["group"].unique(), *gallery.probes["group"].unique()}
        return table[table["group"].isin(groups)].reset_index(drop=True)

    def _rates(self, target: float, written: float, point: SearchPoint) -> Iterator[pd.DataFrame]:
        counts, at_target = self._counts, not math.isnan(target)
        fpir, equal = counts.fpir(point), counts.equal_mix(point)
        steady = not at_target or enough_errors(target * fpir.pairs[0])
        expected = target if at_target else fpir.value[0]
        large = enough(fpir.value, fpir.pairs, counts.people[0], expected)
        # People's shares of the FPIR sum to its errors once, where those of an FMR do so twice.
        large &= carrier_shortfall(replace(fpir, between_people=False)) == 1
        returned = counts.returned(point.threshold)
        hits = np.nan_to_num(returned.value * returned.pairs)
        entries_enough = enough(returned.value, returned.pairs, returned.people, returned.value[0])
        raised = (standings(fpir, counts.names, len(self._rows)) == ABOVE).astype(int)
        returned_raised = self._raised(returned, entries_enough)
        for rank in self._ranks:
            fnir = counts.fnir(point, rank)
            holds = enough(fnir.value, fnir.pairs, counts.people[1], expected_fnmr(fnir.value[0]))
            holds &= carrier_shortfall(fnir) == 1
            columns = {
                "group": counts.names,
                "gallery_size": point.size,
                "rank": rank,
                "target_fpir": target,
                "threshold": written,
                "searches": fpir.pairs.astype(int),
                **_with_limits("fpir", fpir, intervals.reported_interval(fpir)),
                **_with_limits("fnir", fnir, self._fnir_limits(fnir, fpir, target, point, rank)),
                "supported": (steady & large).astype(int),
                "fnir_supported": (steady & holds).astype(int),
                "mated_searches": fnir.pairs.astype(int),
                "people": counts.people[0],
                "raised": raised,
                "returned_share": share(hits, hits[0]),
                "returned_raised": returned_raised,
                "equal_mix_entries": counts.of_each_group(point.size) or math.nan,
                **_with_limits("equal_mix_fpir", equal, intervals.reported_interval(equal)),
            }
            yield pd.DataFrame(columns)

    def _raised(self, rates: Estimate, large: np.ndarray) -> np.ndarray:
        """Return 1 for each group that lies above a `large` one by more than chance."""
        compared = is_compared(self._counts.names) & (rates.pairs > 0)
        raised, claims = np.zeros(len(compared), dtype=int), len(self._rows)
        if compared.sum() > 1:
            raised[compared] = intervals.above_another(rates.of(compared), claims, large[compared])
        return raised

    def _fnir_limits(
        self, fnir: Estimate, fpir: Estimate, target: float, point: SearchPoint, rank: int
    ) -> intervals.Interval:
        """At a target, allow for the error of its threshold too, as `tables.fnmr_interval` does."""
        low, high = intervals.rate_interval(fnir)
        if not fpir.value[0] >= REACHED * target:
            return low, high
        near = _neighbours(target)
        strict, loose = (
            self._counts.fnir_value(point.size, self._found[point.size, own], rank) for own in near
        )
        slope = np.nan_to_num(loose - strict) / (near[1] - near[0])
        influence = fnir.deviations() - slope[:, None] * fpir.deviations()[0]
        wider = intervals.rate_interval(fnir.with_influence(influence))
        return np.minimum(low, wider[0]), np.maximum(high, wider[1])

    def curves(self) -> pd.DataFrame:
        """Return the points of three curves, each for everyone and for each group.

        `gallery_size` keeps the first threshold of the largest size that was asked for.
        `trade_off` and `cmc` keep that size, and the latter has no threshold.
        """
        size, rank = self._size, self._ranks[0]
        _, written, first = next(row for row in self._rows if row[2].size == size)
        sizes = {size, *_steps(self._searches.largest)}
        places = [("gallery_size", n, rank, first.threshold) for n in sorted(sizes)]
        places += [("trade_off", size, rank, self._found[size, f]) for f in self._trade_off]
        places += [("cmc", size, own, math.nan) for own in _steps(min(size, 100))]
        table = self._occupied([self._curve_point(*place) for place in places])
        return table.assign(threshold=table["threshold"].replace(first.threshold, written))

    def _curve_point(self, curve: str, size: int, rank: int, threshold: float) -> pd.DataFrame:
        counts, none = self._counts, math.isnan(threshold)
        columns = {"curve": curve, "group": counts.names, "gallery_size": size, "rank": rank}
        fpir = math.nan if none else counts.fpir_value(size, threshold)
        fnir = counts.fnir_value(size, -math.inf if none else threshold, rank)
        return pd.DataFrame(columns | {"threshold": threshold, "fpir": fpir, "fnir": fnir})


def _neighbours(target: float) -> tuple[float, float]:
    return target / 2, min(2 * target, (1 + target) / 2)


def _steps(last: int) -> list[int]:
    return np.unique(np.geomspace(1, last, 20).round().astype(int)).tolist()


def _with_limits(name: str, rate: Estimate, limits: intervals.Interval) -> dict[str, np.ndarray]:
    """Sums of chances are rounded, so that a rate that equals its target does not exceed it."""
    low, high = (np.where(np.isnan(rate.value), np.nan, limit) for limit in limits)
    return {name: rate.value.round(14), f"{name}_low": low, f"{name}_high": high}
