"""Draw the figures and write the tables of one data set and model."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from evenface.calibrators.production import load
from evenface.core.names import RAW
from evenface.files import replacing_folder
from evenface.report.audit_sections import AuditSections
from evenface.report.beard_sections import BeardSections
from evenface.report.exhibits import Chapter
from evenface.report.shipping_section import shipping_section
from evenface.report.study_sections import StudySections
from evenface.steps.chapters import write_chapters
from evenface.steps.study_results import read_study
from evenface.steps.tables import read_results
from evenface.workflow.jobs.report import Exhibits

AUDIT_TABLES = (
    "fmr_matrix",
    "worst_errors",
    "error_identities",
    "label_errors",
    "without_label_errors",
)


def run(job: Exhibits) -> None:
    """Fill both folders from the results beside them, and describe their content for the page."""
    study = job.figures.parent
    with replacing_folder(job.figures) as folder:
        built = [_calibration(job, study, folder)] if job.judged else []
        built += _beards(job, study, folder)
    write_chapters(built, job.tables, job.chapters)


def _calibration(job: Exhibits, study: Path, figures: Path) -> Chapter:
    results = read_study(study, job.target_fmr)
    audit = AuditSections(
        results, figures, *(read_results(study / f"{n}.csv") for n in AUDIT_TABLES)
    )
    held = pd.read_parquet(study / "work" / "scores.parquet").set_index("pair")
    held = held[["group", "same", "score"]].assign(**{RAW: held["score"]})
    held["score"] *= 1 if job.higher_is_same else -1
    logits = pd.read_parquet(study / "predictions.parquet", columns=["pair", "calibrator", "logit"])
    held = held.join(logits.pivot(index="pair", columns="calibrator", values="logit"))
    score_name = "Cosine similarity" if job.cosine else "Score"
    fits = read_results(study / "work" / "group_fits.csv")
    sections = [*audit.failures(), audit.people()]
    sections += StudySections(results, figures, held, fits, score_name).build()
    if shipped := [load(study / "calibrators" / f"{n}.safetensors") for n in results.calibrators]:
        sections.insert(-1, shipping_section(results, shipped))
    return Chapter(f"{study.name} on {study.parent.name}", sections)


def _beards(job: Exhibits, study: Path, figures: Path) -> Iterator[Chapter]:
    further = study / "work" / "beards"
    for name, own in job.beard_studies.items():
        files = {"fmr": study / "beard_fmr.csv"} | {
            file.stem: file for file in further.glob("*.csv")
        }
        tables = {part: read_results(file) for part, file in files.items()}
        tables = {part: table[table["study"] == name] for part, table in tables.items()}
        subject = f"{study.name} on {study.parent.name}"
        sections = BeardSections(name, own, f"Model {subject}.", figures, **tables).build()
        notes = json.loads((further / "notes.json").read_bytes())[name]
        yield Chapter(f"Beard area ({name}): {subject}", sections, notes=notes)
