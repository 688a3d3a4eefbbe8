"""The doubts about a user's list of pairs and its scores, in the order in which they are raised."""

from collections.abc import Collection

import numpy as np

from evenface.data.doubts import Stop
from evenface.data.doubts.chance import (
    BELOW_USEFUL,
    BEYOND_CHANCE,
    USEFUL,
    USELESS,
    auroc_with_error,
    check_chance,
)
from evenface.data.doubts.failure_codes import ODD_SCORES, check_codes
from evenface.data.doubts.repeats import drop_repeats
from evenface.data.doubts.selection import check_complete, check_refusals, check_truth
from evenface.data.doubts.thresholds import check_thresholds, check_ties
from evenface.data.doubts.unnamed import derive_people
from evenface.data.records import Dataset, Pairs
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.stats import rates
from evenface.stats.direction import signed

FEWEST_FRACTIONS = 10
TWO_SCALES = Stop("two_scales", "some scores look like fractions, and the others like percentages")


class WrongWay(InputError):
    """The scores clearly go against `higher_is_same`."""


def check_list(dataset: Dataset, settings: DatasetSettings) -> None:
    """Resolve what has one reading, and stop on the rest. A list of photos has no scores yet."""
    source, confirm = settings.pairs_source, {*settings.confirm}
    if settings.no_failed_scores:
        confirm.add(ODD_SCORES.name)
    drop_repeats(source, dataset, settings.higher_is_same, confirm)
    if not dataset.pairs:
        raise InputError(
            f"{source} sets each photo against itself alone. List pairs of two photos."
        )
    check_refusals(source, dataset.pairs, confirm)
    dataset.notes += check_scores(source, dataset.pairs, settings)
    derive_people(source, dataset, settings.higher_is_same, confirm)


def check_scores(source: str, pairs: Pairs, settings: DatasetSettings) -> list[str]:
    """Raise the doubts about the scores alone, and return their notes."""
    scored = pairs if pairs.scored.all() else pairs[pairs.scored]
    if scored.same.all() or not scored.same.any():
        return []
    with np.errstate(over="ignore", invalid="ignore"):  # a code may be the largest float
        if not settings.no_failed_scores:
            check_codes(source, scored, settings.higher_is_same, settings.confirm)
        return _check_scores(source, scored, settings)


def _check_scores(source: str, pairs: Pairs, settings: DatasetSettings) -> list[str]:
    higher, thresholds, confirm = settings.higher_is_same, settings.thresholds, settings.confirm
    scores = signed(pairs.score, higher)
    _check_one_scale(source, scores, pairs, confirm)
    notes = _check_direction(source, scores, pairs.same, higher)
    advice = "They may be in another order than their labels, or come from another column."
    check_chance(f"The scores in {source}", scores, pairs.same, pairs.group, confirm, advice)
    check_truth(source, pairs, higher, thresholds, settings.columns.get("same", ""), confirm)
    check_complete(source, pairs, higher, confirm)
    check_thresholds(pairs.score, pairs.same, thresholds, confirm, source, higher)
    return notes + check_ties(source, pairs, settings)


def _check_one_scale(
    source: str, scores: np.ndarray, pairs: Pairs, confirm: Collection[str]
) -> None:
    """Stop where some scores are fractions and the rest percentages, as in two joined exports."""
    low = np.abs(scores) <= 1
    if np.abs(scores).max() <= 10 or len(np.unique(scores[low & pairs.same])) < FEWEST_FRACTIONS:
        return
    now, mended = (rates.auroc(s, pairs.same) for s in (scores, np.where(low, 100, 1) * scores))
    if 1 - mended < (1 - now) / 2 and mended > USEFUL:
        TWO_SCALES.unless_confirmed(
            confirm,
            f"In {source}, {low.sum():,} of {len(low):,} scores seem to be fractions among "
            f"percentages (the first in row {pairs.row[low][0]}). Multiplied by 100, they raise "
            f"the AUROC from {now:.3f} to {mended:.3f}. Write all on one scale.",
        )


def _check_direction(
    source: str, scores: np.ndarray, same: np.ndarray, higher_is_same: bool
) -> list[str]:
    """Refuse scores that clearly go the wrong way, and note those of which too few tell."""
    auroc, error = auroc_with_error(scores, same)
    too_low = auroc + BELOW_USEFUL * error < USEFUL
    if 0.5 - auroc > BEYOND_CHANCE * error or (too_low and 1 - auroc > USEFUL):
        kind, side = ("distances", "higher") if higher_is_same else ("similarities", "lower")
        raise WrongWay(
            f"The scores in {source} look like {kind}: {side} scores go with impostors "
            f"(AUROC {auroc:.3f}). Set `higher_is_same: {str(not higher_is_same).lower()}`, or "
            "check that `same` is 1 for one person."
        )
    if auroc < USELESS and not too_low:
        return [
            f"The pairs are too few to show that the scores do better than chance (AUROC "
            f"{auroc:.3f}). Check `higher_is_same`, and that each label belongs to its row."
        ]
    return []
