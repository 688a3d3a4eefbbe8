"""Fit a calibrator on a whole study, and save it with thresholds that hold on new people."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface.calibrators import storage
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.production import STUDY_KEY, ShippedCalibrator, Threshold, load
from evenface.calibrators.search_thresholds import search_thresholds
from evenface.calibrators.self_check import vetted
from evenface.core import tables
from evenface.core.breakdowns import GROUP
from evenface.core.confidence import MIN_PEOPLE, allowed_rate, effective_trials, pairs_needed
from evenface.core.counting import Counts, Point, count
from evenface.core.rates import threshold_at_fmr
from evenface.core.settings import Counting
from evenface.core.study import Study
from evenface.core.support import MIN_ERRORS
from evenface.core.thresholds import find_thresholds
from evenface.errors import InputError
from evenface.groups import NOT_IN_GAPS, UNKNOWN

GROUP_RATES = [
    *("target_fmr", "group", "impostors", "false_matches", "genuine", "false_non_matches"),
    *(rate + end for rate in ("fmr", "fnmr") for end in ("", "_low", "_high", "_supported")),
]


def ship_study(
    calibrator: Calibrator,
    pairs: Pairs,
    study: Study,
    path: Path | str,
    *,
    model: Mapping[str, Any],
    confidence: float = 0.95,
    failed_scores: Sequence[float] = (),
    search: Mapping[str, Any] | None = None,
) -> ShippedCalibrator:
    """Do as `ship` does, with thresholds from all the pairs that the calibrator is judged on.

    `pairs` are the study's listed pairs. It holds the calibrator's folds under its name.
    With the config's `search`, thresholds for its galleries are saved too.
    """
    targets, same = study.counting.target_fmr, study.listed["same"].to_numpy()
    if not 0.5 < confidence < 1:
        raise InputError(f"threshold_confidence lies between 0.5 and 1, unlike {confidence}.")
    if not all(0 < target < 1 for target in targets):
        raise InputError(f"Each target FMR lies between 0 and 1, unlike {list(targets)}.")
    logits = calibrator.fit(pairs, same).logits(pairs)
    thresholds, group_rates = _thresholds(study, calibrator, logits, confidence)
    record = {
        "model": {"name": "external", **model},
        "dimensions": None if pairs.embeddings is None else pairs.embeddings.shape[1],
        "cosine": pairs.cosine,
        "higher_is_same": study.higher_is_same,
        "failed_scores": [float(score) for score in failed_scores],
        "groups": _groups(pairs) if calibrator.entry.needs_groups_to_predict else [],
        "prior": same.mean(),
        "confidence": confidence,
        "population": study.counting.population,
        "roles": study.counting.roles,
        "caveats": list(_caveats(study.listed)),
        "thresholds": [asdict(one) for one in thresholds],
        "group_rates": group_rates,
    }
    record = vetted(record, pairs.scores, logits, same, calibrator.entry.monotone_in_group)
    if search and not record["fault"]:
        shift = partial(_shift, study, calibrator.name, logits)
        found = search_thresholds(study, calibrator, search, confidence, shift)
        record["search_thresholds"] = [asdict(one) for one in found]
    storage.save(calibrator, path, {STUDY_KEY: json.dumps(record)})
    return load(path, calibrator_class=type(calibrator))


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
    """Fit `calibrator` on a list of pairs, save it to `path`, and return it as loaded from there.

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
    fold, fold_logits = _checked_folds(fold, fold_logits, len(pairs))
    listed = pd.DataFrame({"same": calibrator.checked_labels(same, len(pairs)), "fold": fold + 1})
    for side, names in (("a", pairs.identity_a), ("b", pairs.identity_b)):
        listed[f"identity_{side}"] = "" if names is None else pd.Series(names).astype(str)
    listed = listed.assign(group=UNKNOWN, group_a=UNKNOWN, group_b=UNKNOWN)
    counting = Counting([float(target) for target in target_fmr])
    study = Study(listed, higher_is_same, {calibrator.name: fold_logits}, counting=counting)
    options: dict[str, Any] = {"confidence": confidence, "failed_scores": failed_scores}
    return ship_study(calibrator, pairs, study, path, model=model, **options)


def _thresholds(
    study: Study, fitted: Calibrator, listed_logits: np.ndarray, confidence: float
) -> tuple[list[Threshold], list[dict[str, Any]]]:
    """Return the threshold for each target or the reason for having none, and groups' rates."""
    targets, held_out = study.counting.target_fmr, study.source(fitted.name)
    if not targets:
        return [], []
    impostors, shares = sum(held_out.counted.values()), study.shares(held_out)
    repeats = _repeats(study, fitted.name)
    trials, people = effective_trials(held_out, study.people, targets, confidence, shares, repeats)
    reasons = [
        _shortfall(*own, impostors, people, confidence) for own in zip(targets, trials, strict=True)
    ]
    rates = [
        0.0 if reason else allowed_rate(fmr, own, confidence)
        for fmr, own, reason in zip(targets, trials, reasons, strict=True)
    ]
    # The shipped fit is another than those of the folds, so the threshold must hold for it too.
    logits = np.array(find_thresholds(held_out, rates, shares))
    logits += [max(0.0, _shift(study, fitted.name, listed_logits, rate)) for rate in rates]
    own_pairs = study.source_of(listed_logits, [fitted] * study.listed["fold"].max())
    logits = np.maximum(logits, find_thresholds(own_pairs, rates, shares))
    # Other hardware or another batch rounds differently, and must not lift a tie above it.
    logits += 1e-9 * np.maximum(1, np.abs(logits))
    by_group = {GROUP: study.by_group}
    counts = count(held_out, list(map(Point, logits)), by_group, study.people, shares=shares)
    saved = []
    for index, (fmr, reason) in enumerate(zip(targets, reasons, strict=True)):
        if reason:
            saved.append(Threshold(fmr, None, impostors, trials[index], withheld_because=reason))
        else:
            errors = counts.fmr(GROUP, index).value[0], counts.fnmr(GROUP, index).value[0]
            saved.append(Threshold(fmr, logits[index], impostors, trials[index], *errors))
    return saved, _group_rates(counts, targets)


def _group_rates(counts: Counts, targets: Sequence[float]) -> list[dict[str, Any]]:
    """Return the rates of everyone and of each group, at the threshold saved for each target."""
    points = tables.operating_points(counts, GROUP)
    points["target_fmr"] = np.repeat(targets, len(points) // len(targets))
    points = tables.occupied(points)[GROUP_RATES]
    return points.astype(object).where(points.notna(), None).to_dict("records")


def _repeats(study: Study, name: str) -> float:
    """Return how often a given list holds each of its highest impostor pairs, on average."""
    if study.generated:
        return 1.0
    rows = study.listed.assign(logit=study.held_out(study.logits[name]))
    rows = rows.query("same == 0 and identity_a != '' and identity_b != ''").nlargest(100, "logit")
    times = rows.value_counts(["identity_a", "identity_b", "logit"])
    return 1.0 if rows.empty else (times @ times) / len(rows)


def _shift(study: Study, name: str, shipped: np.ndarray, rate: float) -> float:
    """Return how far the shipped fit's threshold lies above the folds' fits', each on the listed
    pairs that it was fitted on."""
    fold, impostor = study.listed["fold"].to_numpy(), study.listed["same"].to_numpy() == 0
    rate, logits = min(max(rate, MIN_ERRORS / impostor.sum()), 0.5), study.logits[name]
    of_folds = [threshold_at_fmr(logits[k - 1, impostor & (fold != k)], rate) for k in set(fold)]
    return threshold_at_fmr(shipped[impostor], rate) - float(np.nanmean(of_folds))


def _shortfall(fmr: float, trials: float, pairs: int, people: int, confidence: float) -> str | None:
    if people < MIN_PEOPLE:
        return (
            f"The study's impostor pairs show {people} people, and a threshold takes at least "
            f"{MIN_PEOPLE}. Add people."
        )
    if trials < (needed := pairs_needed(fmr, confidence)):
        return (
            f"The study's {pairs:,} impostor pairs tell as much as {trials:,.0f} independent ones, "
            f"and this FMR takes at least {needed:,.0f} at {100 * confidence:g}% confidence. Add "
            "people, or choose a higher FMR."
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


def _caveats(listed: pd.DataFrame) -> Iterator[str]:
    """Yield what weakens the thresholds' bound."""
    blank = (listed[["identity_a", "identity_b"]] == "").any(axis=1)
    if nameless := (blank & (listed["same"] == 0)).sum():
        yield (
            f"{nameless:,} impostor pairs lack identities and count as different people. If they "
            "share people, the thresholds hold with less than their stated confidence."
        )
    sides = listed.melt("fold", ["identity_a", "identity_b"], value_name="name").query("name != ''")
    if shared := (sides.groupby("name")["fold"].nunique() > 1).sum():
        yield (
            f"{shared:,} people are in more than one fold. A calibrator that reads embeddings may "
            "do better on them than on new people."
        )


def _groups(pairs: Pairs) -> list[str]:
    return sorted(set(np.concatenate(pairs.groups()).tolist()) - {"", *NOT_IN_GAPS})
