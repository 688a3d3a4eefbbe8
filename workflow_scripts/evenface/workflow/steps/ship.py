"""Fit one calibrator on all folds, and save it for production."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.pipeline.fitting import Fit
from evenface.pipeline.shipping import ship
from evenface.workflow.steps.studies import read_study


@dataclass(kw_only=True)
class Ship(Fit):
    """The inputs, outputs and params of its rule."""

    study: dict[str, Any]
    calibrator: Path
    counting: dict[str, Any]
    threshold_confidence: float
    higher_is_same: bool
    failed_scores: list[float]
    analyses: dict[str, dict[str, Any]]
    alignment: dict[str, str | None]
    system: str | None


def run(job: Ship) -> None:
    """Save it with its model's record, and thresholds that the folds' fits vouch for."""
    study = read_study(job.study, job.counting, job.higher_is_same)
    named = {"name": job.system} if job.system else {}
    ship(
        job,
        study,
        job.calibrator,
        model=job.alignment | named,
        confidence=job.threshold_confidence,
        failed_scores=job.failed_scores,
        analyses=job.analyses,
    )
