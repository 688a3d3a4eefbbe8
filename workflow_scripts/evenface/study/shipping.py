"""Fit a calibrator on a whole study, and save it with thresholds that hold on new people."""

import copy
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface.calibrators import storage
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.production import STUDY_KEY, ShippedCalibrator, Threshold, load
from evenface.calibrators.self_check import vetted
from evenface.data.held_out_people import PEOPLE
from evenface.errors import InputError
from evenface.stats import rate_tables
from evenface.stats.breakdowns import GROUP
from evenface.stats.calibration_error import log_loss
from evenface.stats.confidence import MIN_PEOPLE, allowed_rate, effective_trials, pairs_needed
from evenface.stats.counting import Counts, DecisionThreshold, count
from evenface.stats.direction import signed
from evenface.stats.rates import threshold_at_fmr
from evenface.stats.support import MIN_ERRORS
from evenface.stats.thresholds import find_thresholds
from evenface.study.cross_fitting import fit_without, fitted_on
from evenface.study.listed_pairs import is_sample
from evenface.study.study import Study
from evenface.util.groups import NOT_IN_GAPS

GROUP_RATES = [
    *("target_fmr", "group", "impostors", "false_matches", "genuine", "false_non_matches"),
    *(rate + end for rate in ("fmr", "fnmr") for end in ("", "_low", "_high", "_supported")),
]

NAMELESS = (
    "The study's pairs do not say whose photos they are, so nothing shows that a threshold holds "
    "on new people. Add the columns `identity_a` and `identity_b`, or `path_a` and `path_b`."
)

Addition = Callable[[Study, Calibrator, float, Callable[[float], float]], Mapping[str, Any]]
"""Returns further entries of the saved record. It takes the study with the shipped method's folds,
the fit that is saved, the confidence, and how far that fit's threshold for an FMR lies above the
folds' fits'."""


def ship_study(
    calibrator: Calibrator,
    pairs: Pairs,
    study: Study,
    path: Path | str,
    *,
    model: Mapping[str, Any],
    confidence: float = 0.95,
    failed_scores: Sequence[float] = (),
    additions: Iterable[Addition] = (),
    hold_out: str = PEOPLE,
) -> ShippedCalibrator:
    """Fit `calibrator` on `pairs`, save it to `path`, and return it as loaded from there.

    `pairs` are the listed pairs of `study`, which holds the calibrator's folds under its name.
    The thresholds come from all the pairs that the calibrator is judged on, and each is to keep
    its target on new people with the chance `confidence`.
    A method with centres is shipped with pooled ones.
    """
    targets, same = study.counting.target_fmr, study.listed["same"].to_numpy()
    if not 0.5 < confidence < 1:
        raise InputError(f"threshold_confidence lies between 0.5 and 1, unlike {confidence}.")
    if not all(0 < target < 1 for target in targets):
        raise InputError(f"Each target FMR lies between 0 and 1, unlike {list(targets)}.")
    calibrator.pooled, pooling = True, None
    if calibrator.has_centres:
        measured, study = study, _with_folds_of(calibrator, pairs, study, hold_out)
        pooling = {
            key: log_loss(own.held_out(own.logits[calibrator.name]), same)
            for key, own in (("log_loss", study), ("unpooled_log_loss", measured))
        }
    logits = calibrator.fit(pairs, same).logits(pairs)
    built_in = calibrator.name in CALIBRATORS
    if calibrator.holds_faces() and not (built_in or calibrator.entry.holds_faces):
        raise InputError(
            f"The arrays of the calibrator '{calibrator.name}' hold someone's face embedding, "
            "which is biometric data. Save only means of ten people or more, or declare "
            "`holds_faces=True` in its entry."
        )
    folds = study.listed["fold"].unique()
    seen = {fold: fitted_on(fold, calibrator, study.listed, hold_out) for fold in folds}
    shift = partial(_shift, study, calibrator.name, logits, seen)
    thresholds, group_rates = _thresholds(study, calibrator, logits, confidence, shift)
    record = {
        "model": {"name": "external", **model},
        "dimensions": None if pairs.embeddings is None else pairs.embeddings.shape[1],
        "cosine": pairs.cosine,
        "higher_is_same": study.higher_is_same,
        "failed_scores": [float(score) for score in failed_scores],
        "score_range": None if pairs.cosine else _score_range(pairs, study.higher_is_same),
        "groups": _groups(pairs) if calibrator.entry.needs_groups_to_predict else [],
        "prior": np.average(same, weights=pairs.weights),
        "confidence": confidence,
        "population": study.counting.population,
        "roles": study.counting.roles,
        "caveats": list(_caveats(study.listed, calibrator, hold_out)),
        "thresholds": [asdict(one) for one in thresholds],
        "group_rates": group_rates,
        "pooling": pooling,
    }
    record = vetted(record, pairs.scores, logits, same, calibrator.entry.monotone_in_group)
    for addition in () if record["fault"] else additions:
        record |= addition(study, calibrator, confidence, shift)
    storage.save(calibrator, path, {STUDY_KEY: json.dumps(record)})
    return load(path, calibrator_class=type(calibrator))


def _thresholds(
    study: Study,
    fitted: Calibrator,
    listed_logits: np.ndarray,
    confidence: float,
    shift: Callable[[float], float],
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
    if study.people.nameless:
        reasons = [NAMELESS] * len(targets)
    rates = [
        0.0 if reason else allowed_rate(fmr, own, confidence)
        for fmr, own, reason in zip(targets, trials, reasons, strict=True)
    ]
    # The shipped fit is another than those of the folds, so the threshold must hold for it too.
    logits = np.array(find_thresholds(held_out, rates, shares))
    logits += [max(0.0, shift(rate)) for rate in rates]
    own_pairs = study.source_of(listed_logits, [fitted] * study.listed["fold"].max())
    logits = np.maximum(logits, find_thresholds(own_pairs, rates, shares))
    # Other hardware or another batch rounds differently, and must not lift a tie above it.
    logits += 1e-9 * np.maximum(1, np.abs(logits))
    by_group = {GROUP: study.by_group}
    counts = count(
        held_out, list(map(DecisionThreshold, logits)), by_group, study.people, shares=shares
    )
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
    points = rate_tables.operating_points(counts, GROUP)
    points["target_fmr"] = np.repeat(targets, len(points) // len(targets))
    points = rate_tables.occupied(points)[GROUP_RATES]
    return points.astype(object).where(points.notna(), None).to_dict("records")


def _repeats(study: Study, name: str) -> float:
    """Return how often a given list holds each of its highest impostor pairs, on average."""
    if study.generated:
        return 1.0
    rows = study.listed.assign(logit=study.held_out(study.logits[name]))
    rows = rows.query("same == 0 and identity_a != '' and identity_b != ''").nlargest(100, "logit")
    times = rows.value_counts(["identity_a", "identity_b", "logit"])
    return 1.0 if rows.empty else (times @ times) / len(rows)


def _shift(
    study: Study, name: str, shipped: np.ndarray, seen: Mapping[int, np.ndarray], rate: float
) -> float:
    """Return how far the shipped fit's threshold lies above the folds' fits', each on the listed
    pairs that it was fitted on. `seen` has a mask of those for each fold."""
    impostor = study.listed["same"].to_numpy() == 0
    rate, logits = min(max(rate, MIN_ERRORS / impostor.sum()), 0.5), study.logits[name]
    weights = study.listed["weight"].to_numpy() if is_sample(study.listed) else None

    def threshold(of_fit: np.ndarray, rows: np.ndarray) -> float:
        return threshold_at_fmr(of_fit[rows], rate, None if weights is None else weights[rows])

    of_folds = [threshold(logits[k - 1], impostor & seen[k]) for k in seen]
    return threshold(shipped, impostor) - float(np.nanmean(of_folds))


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


def _caveats(listed: pd.DataFrame, calibrator: Calibrator, hold_out: str) -> Iterator[str]:
    """Yield what weakens the thresholds' bound."""
    blank = (listed[["identity_a", "identity_b"]] == "").any(axis=1)
    if not blank.all() and (nameless := (blank & (listed["same"] == 0)).sum()):
        yield (
            f"{nameless:,} impostor pairs lack identities and count as different people. If they "
            "share people, the thresholds hold with less than their stated confidence."
        )
    if hold_out == PEOPLE or not calibrator.entry.can_recognise_people:
        return
    sides = listed.melt("fold", ["identity_a", "identity_b"], value_name="name").query("name != ''")
    if shared := (sides.groupby("name")["fold"].nunique() > 1).sum():
        yield (
            f"{shared:,} people are in more than one fold, and `hold_out: pairs` let the folds' "
            "fits see them. The thresholds may not hold on new people."
        )


def _score_range(pairs: Pairs, higher_is_same: bool) -> list[float]:
    """Return the lowest and the highest of a vendor's scores, in its own sign."""
    scores = signed(pairs.scores, higher_is_same)
    return [float(scores.min()), float(scores.max())]


def _groups(pairs: Pairs) -> list[str]:
    return sorted(set(np.concatenate(pairs.groups()).tolist()) - {"", *NOT_IN_GAPS})


def _with_folds_of(calibrator: Calibrator, pairs: Pairs, study: Study, hold_out: str) -> Study:
    """Return the study with this calibrator fitted without each fold, in place of its own fits.

    Those keep to the published method. Thresholds must come from the method that is shipped.
    """
    folds, name = range(1, study.listed["fold"].max() + 1), calibrator.name
    fits = [fit_without(k, copy.copy(calibrator), pairs, study.listed, hold_out) for k in folds]
    logits = np.stack([fit.logits(pairs) for fit in fits])
    return replace(study, fits={name: fits}, logits={name: logits})
