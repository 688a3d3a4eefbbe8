"""Draw the figures and write the tables of one data set and model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evenface.analyses import registry
from evenface.calibrators.catalogue import CUSTOM
from evenface.calibrators.production import load
from evenface.exhibits import Chapter, figure_files, style
from evenface.report import chapters
from evenface.report.pseudonyms import Pseudonyms
from evenface.study.settings import Counting
from evenface.util.files import filling
from evenface.workflow.steps import studies
from evenface.workflow.steps.chapters import write_chapters
from evenface.workflow.steps.standalone import read_standalone


@dataclass(kw_only=True)
class Exhibits:
    """The inputs, outputs and params of its rule."""

    figures: Path
    tables: Path
    chapters: Path
    pseudonyms: Path | None
    judged: bool
    analyses: list[str]
    cosine: bool
    counting: dict[str, Any]
    groups_of_systems: list[str]
    standalone: dict[str, dict[str, Any]]
    """For each standalone analysis, the settings of its studies of this data set."""
    format: str
    style: dict[str, Any]
    names: dict[str, str]
    threads: int = 1


def run(job: Exhibits) -> None:
    """Fill both folders from the results beside them, and describe their content for the page."""
    study = job.figures.parent
    pseudonyms = Pseudonyms.load(job.pseudonyms, study.parent.name) if job.pseudonyms else None
    with (
        filling(job.figures) as folder,
        style.settings(**job.style),
        figure_files.written_by(job.threads),
    ):
        built = [_calibration(job, study, folder, pseudonyms)] if job.judged else []
        built += _standalone(job, study, folder)
    write_chapters(built, job.tables, job.chapters, study.parts[-2:], job.names)


def _calibration(
    job: Exhibits, study: Path, figures: Path, pseudonyms: Pseudonyms | None
) -> Chapter:
    analyses = [registry()[name] for name in job.analyses]
    results = studies.read_results(study, analyses, Counting(**job.counting), job.cosine)
    results = replace(results, groups_of_systems=job.groups_of_systems)
    shipped = [
        load(study / "calibrators" / f"{name}.safetensors", None, CUSTOM.get(name))
        for name in results.calibrators
    ]
    return chapters.of_study(results, figures, shipped, job.format, pseudonyms)


def _standalone(job: Exhibits, study: Path, figures: Path) -> Iterator[Chapter]:
    for analysis in registry().values():
        for name, settings in job.standalone.get(analysis.name, {}).items():
            results = read_standalone(study, analysis, name, settings, job.format, job.pseudonyms)
            yield analysis.module("sections").chapter(results, figures)
