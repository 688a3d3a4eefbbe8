"""Values among the scores that look like a vendor's code for a comparison that failed."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from evenface.data.breakdown_settings import number_name
from evenface.data.doubts import Stop
from evenface.data.records import Pairs
from evenface.stats.direction import signed

MOST_CODES = 5
"""The distinct values at each end of the scale that are examined as codes of failure."""
USUAL_CODES = -1.0, 0.0, 1.0
"""These are examined wherever on the scale they lie."""
BEYOND_LUCK = 11
"""Minus the logarithm of the chance, 1 in 60,000, below which a value's mix of classes is odd."""
ODD_SCORES = Stop("odd_scores", "values that look like codes of failure count as real scores")


def check_codes(source: str, pairs: Pairs, higher_is_same: bool, confirm: Collection[str]) -> None:
    """Stop on values that stand apart from the other scores. Each of the pairs has a score."""
    values, counts = np.unique(pairs.score, return_counts=True)
    far = {*_far_values(values, counts, pairs), *_lone_negative(values, counts)}
    where = "far from every other score"
    if not far:
        ends = {values[0], values[-1], *USUAL_CODES}
        far = {code for code in ends if _holds_wrong_class(code, pairs, higher_is_same)}
        where = "in genuine and impostor pairs unlike the scores beside it"
    if not far:
        far, where = {*_spikes(values, counts)}, "far more often than the scores beside it"
    others = values[~np.isin(values, [*far])]
    if far and others.size:
        message = f"{where} ({others[0]:g} to {others[-1]:g})."
        stop_on_codes(source, pairs, sorted(far), message, confirm)


def stop_on_codes(
    source: str, pairs: Pairs, codes: Sequence[float], reason: str, confirm: Collection[str]
) -> None:
    """Say how often each code occurs. `reason` ends that sentence."""
    texts = [number_name(float(code)) for code in codes]
    counts = [np.count_nonzero(pairs.score == code) for code in codes]
    occurrences = ", ".join(
        f"{text} occurs {'once' if count == 1 else f'{count:,} times'}"
        for text, count in zip(texts, counts, strict=True)
    )
    ODD_SCORES.unless_confirmed(
        confirm,
        f"In {source}, {occurrences}, {reason} The first is in row "
        f"{pairs.row[np.isin(pairs.score, codes)][0]}. If that marks a failed comparison, set "
        f"`failed_scores: [{', '.join(texts)}]`, or add to that list.",
    )


def codes_among(scores: np.ndarray) -> list[float]:
    """Return the values that stand apart from scores whose classes are not known."""
    values, counts = np.unique(scores, return_counts=True)
    signs = _beyond_a_gap, _lone_negative, _spikes
    apart = {code for sign in signs for code in sign(values, counts)}
    return sorted(code for code in apart if 2 * counts[values == code].sum() < len(scores))


def _beyond_a_gap(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """Return the values beyond a wide gap. One that occurs once must also look like a code."""
    rest = _without_far_ends(values, counts > 1)
    whole_numbers = not (values[rest] % 1).any()
    return [
        float(values[index])
        for index in (*range(rest.start), *range(rest.stop, len(values)))
        if counts[index] > 2 or _looks_like_code(float(values[index]), whole_numbers)
    ]


def _far_values(values: np.ndarray, counts: np.ndarray, pairs: Pairs) -> list[float]:
    def most_of_one_class(codes: Sequence[float]) -> bool:
        holds = np.isin(pairs.score, codes)
        return bool((holds[pairs.same].mean() > 0.5) != (holds[~pairs.same].mean() > 0.5))

    # What most of one class has is its usual score, or a floor at which the vendor cuts scores off.
    far = [value for value in _beyond_a_gap(values, counts) if not most_of_one_class([value])]
    return [] if most_of_one_class(far) else far


def _looks_like_code(value: float, among_whole_numbers: bool) -> bool:
    if re.fullmatch(r"-?(99+(\.9+|\.0)|9\.9+|(255|65535|1000+)\.0)", repr(value)):
        return True
    return value.is_integer() and (value < 0 or value > 1e9 or not among_whole_numbers)


def _lone_negative(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """Return a value such as -1 among 0 to 100, unless rounding the lowest scores may give it."""
    if len(values) < 4 or not values[0] < 0 <= values[1] or values[0] % 1:
        return []
    hundredths = (values[1:] * 10).round(6) % 1
    by_rounding = not hundredths.any() or (counts[0] == 1 and values[0] != -1)
    piled_up = counts[0] >= 5 + 2 * counts[1]
    # On a scale of many steps, a tail that rounding took below 0 is thin at 0, and rises from it.
    below_a_floor = (
        values[1] == 0 and counts[1] >= 10 + (0.5 if len(values) > 20 else 3) * counts[2]
    )
    return [float(values[0])] if not by_rounding or piled_up or below_a_floor else []


def _spikes(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """Return the usual codes that pile up inside the scale. At its ends, a floor may do so."""
    spikes = []
    for index in map(int, np.flatnonzero(np.isin(values[1:-1], USUAL_CODES)) + 1):
        before, after = counts[:index][-3:], counts[index + 1 :][:3]
        beside = np.concatenate([before, after])
        if len(values) > 20 and counts[index] >= 3 + 4 * beside.max():
            spikes.append(float(values[index]))
    return spikes


def _holds_wrong_class(value: float, pairs: Pairs, higher_is_same: bool) -> bool:
    """Tell whether a value has more genuine pairs than better scores do, or the like for impostors.

    A failure strikes either class. A real score, even a floor, follows the order of the scale.
    """
    holds = pairs.score == value
    if (count := int(holds.sum())) < 2:
        return False
    beyond = signed(pairs.score - value, higher_is_same)
    for distance, odd in (beyond, pairs.same), (-beyond, ~pairs.same):
        side = distance > 0
        if not side.any() or not (share := odd[holds].mean()):
            continue
        neighbours = odd[side][_nearest(distance[side], max(count, int((~odd).sum()) // 3))]
        closest = odd[side][_nearest(distance[side], max(count, 10))]
        pooled = (share * count + neighbours.sum()) / (count + len(neighbours))
        is_higher = share > pooled and share > 2 * closest.mean()
        samples = (count, share), (len(neighbours), neighbours.mean())
        if is_higher and sum(n * _divergence(seen, pooled) for n, seen in samples) > BEYOND_LUCK:
            return True
    return False


def _nearest(distances: np.ndarray, count: int) -> np.ndarray:
    """Return a mask of the `count` least, with all that tie: the order of rows must not count."""
    last = min(count, len(distances)) - 1
    return distances <= np.partition(distances, last)[last]


def _divergence(share: float, expected: float) -> float:
    """Return Kullback and Leibler's divergence, which bounds the chance of a sample's share."""
    both = (share, expected), (1 - share, 1 - expected)
    return sum(seen * math.log(seen / usual) for seen, usual in both if seen)


@np.errstate(over="ignore")  # a code may be the largest float
def _without_far_ends(values: np.ndarray, repeated: np.ndarray) -> slice:
    """Return what is left of rising, distinct values once those beyond a wide gap are cut off.

    The gap is measured against the range of the rest. It is a quarter of that for repeated values,
    more where the rest are only a few steps, and three times that for values that occur once.
    At most a quarter of the values are cut off.
    """
    start, stop = 0, len(values)
    for _ in range(MOST_CODES):  # a code at one end can hide a nearer one at the other
        for depth in range(1, MOST_CODES + 1):
            for low, high in ((depth, stop), (start, len(values) - depth)):
                inside = start <= low and high <= stop and (low, high) != (start, stop)
                if not inside or high - low < 0.75 * len(values):
                    continue
                below = low > start
                gap = values[low] - values[low - 1] if below else values[high] - values[high - 1]
                ends = repeated[start:low] if below else repeated[high:stop]
                share = max(0.25 if ends.all() else 3, 8 / (high - low - 1))
                if gap / share > values[high - 1] - values[low]:
                    start, stop = low, high
    return slice(start, stop)
