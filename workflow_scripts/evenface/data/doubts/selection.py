"""Signs that the system itself chose which pairs are listed, or how they are labelled."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from evenface.data.doubts import Stop
from evenface.data.doubts.chance import members
from evenface.data.records import Pairs
from evenface.stats.direction import signed

FEWEST_IMPOSTORS, FEWEST_IN_A_GROUP, FEWEST_VALUES = 40, 150, 8
NEIGHBOURS = 5
"""The pairs on each side of the boundary between the classes that show how dense it is."""
DENSE, TOUCHING = 0.25, 0.2
"""In the classes' standard deviations: the room that those neighbours take at a dense boundary,
and a gap between the classes so narrow that no threshold falls into it by chance."""
FINE = 0.08
"""In the same unit, the step of a scale on which a tie between the classes is no overlap."""
REFUSALS_APART = 0.4
"""By so much more of the impostor pairs than of the genuine ones must lack a score."""
DECISION_WORDS = ("verified", "decision", "predicted", "prediction", "accepted")
CLOSE_PAIRS = Stop("close_pairs_only", "the list looks as if it held only the closest pairs")
DECISIONS = Stop("labels_follow_scores", "the labels look like the system's own decisions")


def check_complete(
    source: str, pairs: Pairs, higher_is_same: bool, confirm: Collection[str]
) -> None:
    """Stop on a list that ends where impostors are densest. Each of the pairs has a score."""
    scores, impostor = signed(pairs.score, higher_is_same), ~pairs.same
    cells = [("", impostor, FEWEST_IMPOSTORS)]
    for name, inside in members(pairs.group):
        cells.append((f" of '{name}'", inside & impostor, FEWEST_IN_A_GROUP))
    for whose, inside, fewest in cells:
        if inside.sum() >= fewest and _stops_short(scores[inside]):
            CLOSE_PAIRS.unless_confirmed(
                confirm,
                f"In {source}, the {inside.sum():,} impostor scores{whose} stop short at "
                f"{signed(scores[inside].min(), higher_is_same):g}, where they are densest. The "
                "list may hold only the close pairs, as the hits of a search do, and its FMR would "
                "then be far too high. List every pair that was compared, with the scale's worst "
                "score where the system gave none.",
            )


def check_refusals(source: str, pairs: Pairs, confirm: Collection[str]) -> None:
    """Stop where a system seems to give no score to the pairs that it finds unlike.

    A photo that cannot be used fails its genuine pairs about as often as its impostor pairs.
    """
    impostor, genuine = (~pairs.scored[pairs.same == same] for same in (False, True))
    enough = len(impostor) >= FEWEST_IMPOSTORS and len(genuine)
    if enough and impostor.mean() > genuine.mean() + REFUSALS_APART:
        CLOSE_PAIRS.unless_confirmed(
            confirm,
            f"In {source}, {impostor.mean():.0%} of the impostor pairs have no score, and only "
            f"{genuine.mean():.0%} of the genuine ones. If the system gives none to a pair that it "
            "finds unlike, the FMR would be far too high. Give the scale's worst score then, and "
            "leave that out of `failed_scores`. A function that changes needs a new `version`.",
        )


def _stops_short(impostor: np.ndarray) -> bool:
    """Tell whether the scores thin out from an edge that is no floor and no end of their scale."""
    values, counts = np.unique(impostor, return_counts=True)
    if len(values) < FEWEST_VALUES or counts[0] > 3 + 2 * counts[1:4].max():
        return False
    edge = values[0]
    fifth, median, top = np.quantile(impostor - edge, [0.2, 0.5, 0.95])
    # Of a bell curve, these ratios are about 1.5 and 0.65. Of its upper half, 0.5 and 0.38.
    if not (median < 0.6 * (top - median) and fifth < 0.45 * median):
        return False
    # Scores may crowd towards 0, and a distance such as 1 - p towards its greatest value.
    end = min((0, -1, -100), key=lambda end: abs(edge - end))
    if abs(edge - end) > median:
        return True
    if edge - end < 3 * np.diff(values).min():
        return False
    # The logarithm spreads such a crowd into a thin tail, and leaves a cut as sharp as it was.
    lowest, second = np.diff(np.quantile(np.log(impostor - end), [0, 0.2, 0.4]))
    return bool(lowest < second * min(1.5, math.sqrt(len(impostor)) / 12))


def check_truth(
    source: str,
    pairs: Pairs,
    higher_is_same: bool,
    thresholds: Sequence[float],
    header: str,
    confirm: Collection[str],
) -> None:
    """Stop on labels that a threshold gave. `header` is the user's name for the column `same`.

    A good system parts the classes too, but leaves a thinly filled gap between them.
    """
    scores = signed(pairs.score, higher_is_same)
    lowest, highest = scores[pairs.same].min(), scores[~pairs.same].max()
    if lowest < highest or len(np.unique(scores)) < FEWEST_VALUES:
        return
    even = signed(_unsquashed(pairs.score, ~pairs.same), higher_is_same)
    genuine, impostor = np.sort(even[pairs.same]), np.sort(even[~pairs.same])
    spread, step = min(genuine.std(), impostor.std()), np.diff(np.unique(even)).min()
    if lowest == highest and step > FINE * spread:  # on a coarse scale, that is an overlap
        return
    dense = min(len(genuine), len(impostor)) >= 2 * NEIGHBOURS and (
        genuine[NEIGHBOURS - 1] - impostor[-NEIGHBOURS] < DENSE * spread + min(step, DENSE * spread)
    )
    at_threshold = genuine[0] - impostor[-1] < TOUCHING * spread and any(
        highest <= signed(threshold, higher_is_same) <= lowest for threshold in thresholds
    )
    if dense or at_threshold or header.casefold() in DECISION_WORDS:
        low, high = sorted(signed(score, higher_is_same) for score in (highest, lowest))
        DECISIONS.unless_confirmed(
            confirm,
            f"In {source}, the labels follow a threshold exactly: the classes do not overlap at "
            f"all, and part between {low:g} and {high:g}. They may be the system's own decisions, "
            "which would hide every error. `same` must say whether the photos truly show one "
            "person: name such a column under `columns`, or give `identity_a` and `identity_b`.",
        )


def _unsquashed(scores: np.ndarray, impostor: np.ndarray) -> np.ndarray:
    """Return the scores, their logarithms or their log-odds: whichever skews the impostors least.

    A probability crowds both classes at its ends, and so looks empty wherever a threshold lies.
    """

    def skew(values: np.ndarray) -> float:
        centred = values[impostor] - values[impostor].mean()
        return abs(np.mean(centred**3)) / (centred.std() ** 3 or 1)

    if scores.min() < 0 or skew(scores) < 1:
        return scores
    half_step = np.diff(np.unique(scores)).min() / 2
    scales = [scores, logs := np.log(scores + half_step)]
    if scores.max() <= 100:
        scales.append(logs - np.log((1 if scores.max() <= 1 else 100) - scores + half_step))
    return min(scales, key=skew)
