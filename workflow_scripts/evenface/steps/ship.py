"""Fit one calibrator on all folds, and save it for production."""

from evenface.calibrators.shipping import ship_study
from evenface.core.cross_fitting import as_pairs, unfitted
from evenface.steps.studies import read_study
from evenface.workflow.jobs.calibration import Ship


def run(job: Ship) -> None:
    """Save it with its model's record, and thresholds that the folds' fits vouch for."""
    study = read_study(job.study, job.counting, job.higher_is_same)
    named = {"name": job.system} if job.system else {}
    ship_study(
        unfitted(job.name, job.settings, job.seed, job.device, job.target_fmr),
        as_pairs(study.listed, study.embeddings, job.cosine, job.roles, study.photo_conditions),
        study,
        job.calibrator,
        model=(study.embeddings.model if study.embeddings else {}) | job.alignment | named,
        confidence=job.threshold_confidence,
        failed_scores=job.failed_scores,
        search=job.search,
    )
