"""Exact thresholds for more scores than fit in memory."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from evenface.core.rates import allowed_false_matches

HELD = 1 << 22
"""The most scores that one pass keeps. A threshold that lies deeper takes further passes."""


def thresholds_at_fmr(
    scores: Callable[[], Iterable[np.ndarray]], targets: Sequence[float], most: int
) -> list[float]:
    """Return `rates.threshold_at_fmr` for each target, given blocks of at `most` scores in all."""
    found: dict[float, float] = {}
    ceiling, room = math.inf, min(HELD, int(allowed_false_matches(most, max(targets))) + 1)
    while len(found) < len(set(targets)):
        total, above, highest = _pass(scores(), ceiling, room)
        if not total:
            return [math.nan] * len(targets)
        for target in set(targets) - found.keys():
            position = int(allowed_false_matches(total, target)) - above
            if position < len(highest):
                found[target] = float(highest[position]) if position >= 0 else ceiling
        ceiling = float(highest[-1]) if len(highest) else ceiling
    return [found[target] for target in targets]


def _pass(blocks: Iterable[np.ndarray], ceiling: float, room: int) -> tuple[int, int, np.ndarray]:
    """Return the number of scores, the number at the ceiling or above, and the highest below it."""
    total = above = held = 0
    floor, kept = -math.inf, [np.empty(0)]
    for block in blocks:
        total += len(block)
        high = block[block > floor]
        kept.append(high[high < ceiling])
        above += len(high) - len(kept[-1])
        held += len(kept[-1])
        if held > 2 * room:
            kept, held = [np.partition(np.concatenate(kept), -room)[-room:]], room
            floor = kept[0][0]
    return total, above, np.sort(np.concatenate(kept))[::-1][:room]
