"""Draw the figures and write the tables of one data set and model."""

import json
from collections.abc import Iterator
from pathlib import Path

from evenface.analyses import registry
from evenface.anonymity.pseudonyms import for_passing_on
from evenface.calibrators.catalogue import CUSTOM
from evenface.calibrators.production import load
from evenface.core.settings import Counting
from evenface.files import replacing_folder
from evenface.forks import on_cores
from evenface.report import chapters, published
from evenface.report.beard_sections import BeardSections
from evenface.report.exhibits import Chapter
from evenface.report.figures import style
from evenface.steps import studies
from evenface.steps.chapters import write_chapters
from evenface.steps.tables import read_results
from evenface.workflow.jobs.report import Exhibits


def run(job: Exhibits) -> None:
    """Fill both folders from the results beside them, and describe their content for the page."""
    study = job.figures.parent
    with (
        replacing_folder(job.figures) as folder,
        style.settings(**job.style),
        on_cores(job.threads),
    ):
        built = [_calibration(job, study, folder)] if job.judged else []
        built += _beards(job, study, folder)
    write_chapters(built, job.tables, job.chapters, study.parts[-2:], job.names)


def _calibration(job: Exhibits, study: Path, figures: Path) -> Chapter:
    analyses = [registry()[name] for name in job.analyses]
    results = studies.read_results(study, analyses, Counting(**job.counting), job.cosine)
    results = for_passing_on(results, job.pseudonyms)
    shipped = [
        load(study / "calibrators" / f"{name}.safetensors", None, CUSTOM.get(name))
        for name in results.calibrators
    ]
    chapter = chapters.of_study(results, figures, shipped)
    chapter.sections += published.calibration(results, job.format)
    return chapter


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
        used = job.format, study.name
        sections += published.beards(name, own, tables["fmr"], used, f"Model {subject}.")
        notes = json.loads((further / "notes.json").read_bytes())[name]
        about = "Whether a beard, or the lack of one, changes how often people are confused."
        yield Chapter(f"Beard area ({name}): {subject}", sections, notes=notes, about=about)
