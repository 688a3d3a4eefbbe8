"""Fit a calibrator on a whole study, and save it with thresholds that hold on new people."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenface.calibrators import storage
from evenface.calibrators.confidence import MIN_PEOPLE, allowed_rate, effective_pairs, pairs_needed
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.production import STUDY_KEY, ShippedCalibrator, Threshold, load
from evenface.core import rates
from evenface.errors import InputError
from evenface.groups import NOT_IN_GAPS


def ship(
    calibrator: Calibrator,
    pairs: Pairs,
    same: np.ndarray,
    fold: np.ndarray,
    fold_logits: np.ndarray,
    path: Path | str,
    *,
    model: Mapping[str, Any],
    target_fmr: Sequence[float],
    confidence: float = 0.95,
    higher_is_same: bool = True,
    failed_scores: Sequence[float] = (),
) -> ShippedCalibrator:
    """Fit `calibrator` on all the pairs, save it to `path`, and return it as loaded from there.

    Args:
        calibrator: from `catalogue.create`, with the settings and seed of the folds' fits.
        pairs: every scored pair. Give the identities and embeddings wherever they are known,
            also for a method that does not read them.
        same: 1 for a genuine pair.
        fold: each pair's fold, from 1.
        fold_logits: folds x pairs. Row k - 1 holds all pairs' logits from the fit without fold k.
        path: the safetensors file to write.
        model: the model's record, with at least its `name`.
        target_fmr: the rates to save a threshold for.
        confidence: the chance with which each threshold is to keep its target on new people.
        higher_is_same: False if `pairs.scores` are a vendor's distances, negated.
        failed_scores: what that vendor writes when it could not compare.
    """
    if not 0.5 < confidence < 1:
        raise InputError(f"threshold_confidence lies between 0.5 and 1, unlike {confidence}.")
    if not all(0 < target < 1 for target in target_fmr):
        raise InputError(f"Each target FMR lies between 0 and 1, unlike {list(target_fmr)}.")
    fold, fold_logits = _checked_folds(fold, fold_logits, len(pairs))
    fitted = calibrator.fit(pairs, same).logits(pairs)
    same = np.asarray(same, dtype=bool)
    people, caveats = _people(pairs, same, fold)
    evidence = _Evidence(same, fold, fold_logits, fitted, people[:, ~same])
    study = {
        "model": {"name": "external", **model},
        "dimensions": None if pairs.embeddings is None else pairs.embeddings.shape[1],
        "cosine": pairs.cosine,
        "higher_is_same": higher_is_same,
        "failed_scores": [float(score) for score in failed_scores],
        "groups": _groups(pairs) if calibrator.entry.needs_groups_to_predict else [],
        "prior": same.mean(),
        "confidence": confidence,
        "caveats": caveats,
        "thresholds": [asdict(evidence.threshold(float(fmr), confidence)) for fmr in target_fmr],
    }
    storage.save(calibrator, path, {STUDY_KEY: json.dumps(study)})
    return load(path)


@dataclass(frozen=True)
class _Evidence:
    """What the folds' fits and the shipped fit make of a study's pairs."""

    same: np.ndarray
    fold: np.ndarray
    """From 0."""
    fold_logits: np.ndarray
    shipped_logits: np.ndarray
    impostor_people: np.ndarray

    def threshold(self, fmr: float, confidence: float) -> Threshold:
        """Return the threshold for one target, or the reason for having none."""
        held_out = self.fold_logits[self.fold, np.arange(len(self.fold))]
        impostors = held_out[~self.same]
        person_a, person_b = self.impostor_people
        trials = effective_pairs(impostors, person_a, person_b, fmr, confidence)
        if reason := self._shortfall(fmr, trials, confidence):
            return Threshold(fmr, None, len(impostors), trials, withheld_because=reason)
        rate = allowed_rate(fmr, trials, confidence)
        logit = rates.threshold_at_fmr(impostors, rate)
        logit = max(logit, self._carried_over(logit, rate))
        # Other hardware or another batch rounds differently, and must not lift a tie above it.
        logit += 1e-9 * max(1, abs(logit))
        errors = rates.fmr(impostors, logit), rates.fnmr(held_out[self.same], logit)
        return Threshold(fmr, logit, len(impostors), trials, *errors)

    def _carried_over(self, logit: float, rate: float) -> float:
        """Return the shipped fit's equivalent of a threshold on the folds' fits.

        A new fit's logits may all lie a little higher. So take the threshold for `rate` on its own
        calibration pairs, and add what the folds' fits needed on top of theirs for new people.
        """
        on_own_pairs = [
            rates.threshold_at_fmr(self.fold_logits[fold, ~self.same & (self.fold != fold)], rate)
            for fold in np.unique(self.fold)
        ]
        on_top = max(0.0, logit - float(np.nanmean(on_own_pairs)))
        return rates.threshold_at_fmr(self.shipped_logits[~self.same], rate) + on_top

    def _shortfall(self, fmr: float, trials: float, confidence: float) -> str | None:
        people = np.unique(self.impostor_people).size
        if people < MIN_PEOPLE:
            return (
                f"The study's impostor pairs show {people} people, and a threshold takes at least "
                f"{MIN_PEOPLE}. Add people."
            )
        if trials < (needed := pairs_needed(fmr, confidence)):
            return (
                f"The study's {self.impostor_people.shape[1]:,} impostor pairs tell as much as "
                f"{trials:,.0f} independent ones, and this FMR takes at least {needed:,.0f} at "
                f"{100 * confidence:g}% confidence. Add people, or choose a higher FMR."
            )
        return None


def _checked_folds(
    fold: np.ndarray, logits: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    fold, logits = np.asarray(fold, dtype=np.int64) - 1, np.asarray(logits, dtype=np.float64)
    if fold.shape != (count,) or np.unique(fold).size < 2 or fold.min() < 0:
        raise InputError(f"Give each of the {count} pairs one of at least two folds, from 1.")
    if logits.shape[1:] != (count,) or len(logits) <= fold.max() or not np.isfinite(logits).all():
        raise InputError(
            f"The folds' logits have the shape {logits.shape}. Give finite ones, with a row for "
            f"each of the {fold.max() + 1} folds and a column for each of the {count} pairs."
        )
    return fold, logits


def _people(pairs: Pairs, same: np.ndarray, fold: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return a number for the person on each side of each pair, and what weakens the bound."""
    names = np.full((2, len(pairs)), "")
    if pairs.identity_a is not None and pairs.identity_b is not None:
        names = np.array(pairs.identities(), dtype=str)
    people = np.unique(names, return_inverse=True)[1].reshape(names.shape)
    # Without a name, a photo is the nearest thing to a person; without that, a side of a pair.
    photos = np.arange(names.size).reshape(names.shape)
    if pairs.a is not None and pairs.b is not None:
        photos = np.array([pairs.a, pairs.b])
    people = np.where(names == "", people.max() + 1 + photos, people)

    caveats = []
    if nameless := np.count_nonzero((names == "").any(axis=0) & ~same):
        caveats.append(
            f"{nameless:,} impostor pairs lack identities and count as different people. If they "
            "share people, the thresholds hold with less than their stated confidence."
        )
    memberships = np.unique(people * (fold.max() + 1) + fold) // (fold.max() + 1)
    if shared := np.count_nonzero(np.bincount(memberships) > 1):
        caveats.append(
            f"{shared:,} people are in more than one fold. A calibrator that reads embeddings may "
            "do better on them than on new people."
        )
    return people, caveats


def _groups(pairs: Pairs) -> list[str]:
    return sorted(set(np.concatenate(pairs.groups()).tolist()) - {"", *NOT_IN_GAPS})
