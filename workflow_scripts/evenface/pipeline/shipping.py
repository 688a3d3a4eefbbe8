"""Saving a calibrator for production, with what the analyses add to its file."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from evenface.analyses import registry
from evenface.calibrators.production import ShippedCalibrator
from evenface.pipeline.fitting import Fit
from evenface.study.shipping import ship_study
from evenface.study.study import Study


def ship(
    fit: Fit,
    study: Study,
    path: Path | str,
    *,
    model: Mapping[str, Any],
    confidence: float,
    failed_scores: Sequence[float],
    analyses: Mapping[str, Mapping[str, Any]],
) -> ShippedCalibrator:
    """Fit it on all folds, and save it with thresholds that the folds' fits vouch for.

    `model` is laid over the embeddings' own record, and `analyses` is from `shipping_settings`.
    """
    additions = []
    for name, settings in analyses.items():
        analysis = registry()[name]
        record = analysis.module("shipping").record
        additions.append(partial(record, settings=analysis.settings(**settings)))
    return ship_study(
        fit.unfitted(),
        fit.pairs(study.listed, study.embeddings, study.photo_conditions),
        study,
        path,
        model={**(study.embeddings.model if study.embeddings else {}), **model},
        confidence=confidence,
        failed_scores=failed_scores,
        additions=additions,
        hold_out=fit.hold_out,
    )


def would_hold_faces(fit: Fit, study: Study) -> bool:
    """Tell whether the file that `ship` saves is biometric data, without finding its thresholds."""
    calibrator = fit.unfitted()
    calibrator.pooled = True
    pairs = fit.pairs(study.listed, study.embeddings, study.photo_conditions)
    return calibrator.fit(pairs, study.listed["same"].to_numpy()).holds_faces()
