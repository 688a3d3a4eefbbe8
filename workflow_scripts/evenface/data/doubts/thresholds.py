"""A threshold of the user's that does not fit the scores, or on which many of them tie."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from evenface.data.doubts import Stop
from evenface.data.doubts.chance import members
from evenface.data.records import Pairs
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.stats.direction import signed
from evenface.util.wording import percent

MANY, MOST, NEARLY_ALL = 0.05, 0.5, 0.9
HIGHEST_LIKELY_RATE = 0.3
"""An error rate must also lie three standard errors above this, so that few pairs stop nothing."""
BEYOND_IMPOSTORS = 7
"""No FMR that anyone aims at lies so many standard deviations above the impostors' mean."""
ENOUGH_IMPOSTORS = 100
FEWEST_TIES, SLIGHT_CHANGE = 3, 0.1
ODD_THRESHOLD = Stop("odd_threshold", "the given threshold gets very many pairs of one class wrong")


def check_thresholds(
    scores: np.ndarray,
    same: np.ndarray,
    thresholds: Sequence[float],
    confirm: Collection[str],
    source: str = "",
    higher_is_same: bool = True,
) -> None:
    """Stop on a threshold of another kind than the scores. Without `source`, they are cosines.

    Both are in the user's own sign. Scores that equal a threshold count in its favour.
    """
    scores, same = signed(scores, higher_is_same), np.asarray(same, dtype=bool)
    for threshold in thresholds:
        if effect := _misfit(scores[same], scores[~same], signed(threshold, higher_is_same)):
            if source:
                low, high = np.sort(signed(np.array([scores.min(), scores.max()]), higher_is_same))
                kind = "similarities" if higher_is_same else "distances"
                cause = f"The scores in {source} are {kind} from {low:g} to {high:g}."
            else:
                cause = (
                    "It is read as a cosine similarity, and may be a distance. A Euclidean "
                    f"distance between unit vectors would be a cosine of {1 - threshold**2 / 2:.6g}"
                    f", and a cosine distance one of {1 - threshold:.6g}."
                )
            message = f"Your threshold of {threshold:g} {effect}. {cause} Correct `thresholds`."
            ODD_THRESHOLD.unless_confirmed(confirm, message)


def _misfit(genuine: np.ndarray, impostor: np.ndarray, threshold: float) -> str:
    """A weak model rejects most genuine pairs at a sound threshold, so that alone is no misfit."""
    if clearly_most(accepted := impostor > threshold):
        return f"accepts {percent(accepted.mean())} of impostor pairs"
    in_percent = impostor.min() >= 0 and 10 < np.median(genuine) <= genuine.max() <= 100
    if in_percent and 0 < threshold < 1 and accepted.mean() > MANY:
        return f"looks like a fraction, and accepts {percent(accepted.mean())} of impostor pairs"
    if not clearly_most(rejected := genuine < threshold) or impostor.max() >= threshold:
        return ""
    # Few impostors may lie close together by chance, and a skewed scale has a long upper tail.
    spread = max(impostor.std(), (impostor.max() - np.median(impostor)) / 2.5)
    far_out = threshold > impostor.mean() + BEYOND_IMPOSTORS * spread * (1 + 10 / len(impostor))
    many = len(impostor) >= ENOUGH_IMPOSTORS
    needless = clearly_most(genuine > impostor.max()) and (
        far_out or (many and rejected.mean() > NEARLY_ALL)
    )
    off_the_scale = threshold - genuine.max() > 2 * (genuine.max() - impostor.min())
    if needless or (far_out and off_the_scale):
        return f"rejects {percent(rejected.mean())} of genuine pairs, far beyond every impostor"
    return ""


def clearly_most(errors: np.ndarray) -> bool:
    """Tell whether most are errors, on enough of them to rule out bad luck."""
    error = math.sqrt(HIGHEST_LIKELY_RATE * (1 - HIGHEST_LIKELY_RATE) / len(errors))
    return bool(errors.mean() > max(MOST, HIGHEST_LIKELY_RATE + 3 * error))


def check_ties(source: str, pairs: Pairs, settings: DatasetSettings) -> list[str]:
    """Refuse ties that move a rate, unless `match_rule` settles them, and note any others.

    Each of the pairs has a score.
    """
    higher, unsettled = settings.higher_is_same, settings.match_rule_is_default
    notes, rule = [], ">" if higher else "<"
    for threshold in settings.thresholds:
        # In single precision, 0.7 lies just below 0.7. No rule for ties would reach such scores.
        single = in_single_precision(threshold)
        as_ruled = ("=" in settings.match_rule) == (signed(single - threshold, higher) > 0)
        missed = single != threshold and (unsettled or not as_ruled)
        if missed and (moved := _moved_by_ties(source, pairs, single, higher)):
            raise InputError(
                f"{moved} They are {single!r}, as single precision holds it. Round the scores, or "
                "give that number under `thresholds`."
            )
        if not (unsettled and (tied := np.count_nonzero(pairs.score == threshold))):
            continue
        if moved := _moved_by_ties(source, pairs, threshold, higher):
            raise InputError(
                f'{moved} Set `match_rule: "{rule}="` if your system takes such a score for a '
                f'match, or `match_rule: "{rule}"` if it does not.'
            )
        notes.append(
            f"Scores that equal your threshold of {threshold:g}: {tied:,}. They count as no "
            "match, unless `match_rule` says otherwise."
        )
    return notes


@np.errstate(over="ignore")
def in_single_precision(number: float) -> float:
    """Return the number as a column of float32 holds it."""
    return float(np.float32(number))


def _moved_by_ties(source: str, pairs: Pairs, threshold: float, higher_is_same: bool) -> str:
    """Say how, if ties move a rate by over a tenth and over its standard error."""
    if not (tied := pairs.score == threshold).any():
        return ""
    wrong = ((signed(pairs.score - threshold, higher_is_same) > 0) != pairs.same) & ~tied
    cells = [("", np.ones(len(pairs), bool))]
    cells += [(f" of '{name}'", inside) for name, inside in members(pairs.group)]
    for whose, inside in cells:
        for rate, kind in ("FMR", inside & ~pairs.same), ("FNMR", inside & pairs.same):
            ties, errors = np.count_nonzero(tied & kind), np.count_nonzero(wrong & kind)
            if ties >= FEWEST_TIES and ties > max(SLIGHT_CHANGE * errors, math.sqrt(errors)):
                low, high = (percent(count / kind.sum()) for count in (errors, errors + ties))
                return (
                    f"In {source}, {tied.sum():,} scores equal your threshold of {threshold:g} "
                    f"(the first in row {pairs.row[tied][0]}). They decide whether the {rate}"
                    f"{whose} is {low} or {high}."
                )
    return ""
