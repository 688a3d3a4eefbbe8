"""All that is found about one model on one data set, with warnings of slips in the set-up."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenface.report.calibrator_choice import CalibratorChoice, choose_calibrator
from evenface.report.contributions import AnalysisFinding, study_findings
from evenface.report.deployed_fmr_findings import at_deployed_fmr
from evenface.report.threshold_findings import (
    ThresholdFinding,
    caveats,
    pairs_counted,
    threshold_finding,
)
from evenface.study.results import Results


@dataclass(frozen=True, kw_only=True)
class StudyVerdict:
    """It rests on the study's own tables alone. The answers also draw on the other studies."""

    dataset: str
    model: str
    findings: Sequence[ThresholdFinding]
    """The raw score at each threshold."""
    caveats: Sequence[str]
    calibrator: CalibratorChoice
    warnings: Sequence[str]
    """Results that look like a mistake in the set-up."""
    counted: str
    """Which pairs the rates rest on."""
    analyses: Sequence[AnalysisFinding]


def study_verdict(results: Results) -> StudyVerdict:
    """Return the findings of every analysis that ran on the study."""
    calibrator = choose_calibrator(results)
    analyses = list(study_findings(results))
    analyses += [
        AnalysisFinding(
            dataset=results.dataset, model=results.model, analysis="at_your_fmr", finding=finding
        )
        for finding in at_deployed_fmr(results, calibrator.recommended)
    ]
    warnings = [entry.finding.text for entry in analyses if entry.finding.warns]
    return StudyVerdict(
        dataset=results.dataset,
        model=results.model,
        findings=tuple(threshold_finding(results, point) for point in results.reported_points),
        caveats=tuple(caveats(results)),
        calibrator=calibrator,
        warnings=tuple(warnings),
        counted=pairs_counted(results),
        analyses=tuple(analyses),
    )
