"""Direct standardisation (Kitagawa, 1955): a gap between two groups, among pairs that are alike.

With a_s the share of the group's pairs in stratum s, the remainder is the sum of a_s times the gap
within s. What is accounted for is the whole gap less that. A stratum with too few people of either
group cannot be compared, and the shares are those among the other strata.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenface.stats import intervals
from evenface.stats.intervals import Estimate, jackknife
from evenface.stats.support import MIN_PEOPLE
from evenface.stats.tally import Tally


class Split(NamedTuple):
    """A gap in two parts, as a row of `explanations.csv`. With no strata, they are NaN."""

    gap: float
    gap_low: float
    gap_high: float
    accounted: float = np.nan
    accounted_low: float = np.nan
    accounted_high: float = np.nan
    remainder: float = np.nan
    remainder_low: float = np.nan
    remainder_high: float = np.nan
    left_out: float = 1.0
    strata: int = 0
    significant: int = 0


def split_gap(tally: Tally, point: int, tried: int = 1) -> Split:
    """Split the gap at one threshold. Intervals leave out each person of both groups.

    Args:
        tally: its cells are the group's strata, and then the same strata of the reference.
        tried: the number of conditions, which `significant` allows for.
    """
    people = tally.people()[1:].reshape(2, -1)
    cells = np.arange(people.size).reshape(people.shape)
    kept = cells[:, (people >= MIN_PEOPLE).all(axis=0)]
    pooled = tally.summed([*cells, *kept])
    group, reference, group_kept, reference_kept = _rows(pooled.rate(point), range(1, 5))
    gap = _with_limits(group.minus(reference), intervals.difference_interval(group, reference))
    if not kept.size:
        return Split(*gap)

    compared = tally.summed(kept.reshape(-1, 1).tolist())
    rates, count = compared.rate(point), kept.shape[1]
    shares = _shares(
        compared.pairs_by_person()[1 : 1 + count], compared.represented()[1 : 1 + count]
    )
    of_group, of_reference = (
        replace(rates.mixed(weights.ravel()), people=whole.people)
        for weights, whole in (
            (np.outer([1, 0], shares.value), group_kept),
            (np.outer([0, 1], shares.value), reference_kept),
        )
    )
    within = np.subtract(*rates.value[1:].reshape(2, -1))
    moved = within @ np.nan_to_num(shares.replicates - shares.value[:, None])
    of_group = replace(of_group, replicates=of_group.replicates + moved)
    remainder = of_group.minus(of_reference)

    # A few comparable pairs may by luck hold no error, so one more is allowed for.
    accounted = replace(
        group.minus(reference).minus(remainder),
        people=np.minimum(of_group.people, of_reference.people),
        pairs=np.min(
            [side.trials for side in (of_group, of_reference) if side.trials is not None], axis=0
        ),
    )
    limits = intervals.mean_interval(accounted, rare=1)
    stricter = accounted.quantile(intervals.ALPHA / tried) / accounted.quantile(intervals.ALPHA)
    pairs = pooled.represented()
    return Split(
        *gap,
        *_with_limits(accounted, limits),
        *_with_limits(remainder, intervals.difference_interval(of_group, of_reference)),
        left_out=1 - pairs[3] / pairs[1],
        strata=count,
        significant=int((accounted.value > stricter * (accounted.value - limits[0])).item()),
    )


def _rows(rates: Estimate, rows: range) -> list[Estimate]:
    return [rates.at(np.array([row])) for row in rows]


def _shares(by_person: np.ndarray, pairs: np.ndarray) -> Estimate:
    """Return each stratum's share of the pairs, with replicates that leave out each person."""
    everyone, totals = by_person.sum(axis=0), np.full(len(pairs), pairs.sum())
    return jackknife(by_person, np.tile(everyone, (len(pairs), 1)), totals, totals=(pairs, totals))


def _with_limits(difference: Estimate, limits: intervals.Interval) -> tuple[float, float, float]:
    return difference.value.item(), limits[0].item(), limits[1].item()
