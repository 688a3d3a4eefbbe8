"""Run one analysis."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.analyses import registry
from evenface.data.breakdown_settings import BreakdownSettings
from evenface.pipeline.analysing import analyse, gather
from evenface.util.files import replacing_folder
from evenface.workflow.steps import tables
from evenface.workflow.steps.studies import read_study


@dataclass(kw_only=True)
class Analyse:
    """Runs an analysis or, given the `parts` that it wrote for each method, gathers them."""

    analysis: str
    settings: dict[str, Any]
    higher_is_same: bool = True
    counting: dict[str, Any] | None = None
    breakdown_settings: dict[str, Any] | None = None
    studies: dict[str, dict[str, Any]] | None = None
    """The `study_files` of each model."""
    part: Path | None = None
    """The folder for one method's tables. It is named after the method."""
    parts: list[Path] | None = None
    tables: list[Path] | None = None


def run(job: Analyse) -> None:
    """Write its tables, or one method's part of them."""
    analysis = registry()[job.analysis]
    studies = {
        model: read_study(files, job.counting, job.higher_is_same)
        for model, files in (job.studies or {}).items()
    }
    for study in studies.values():
        study.breakdown_settings = BreakdownSettings(**job.breakdown_settings or {})
    if job.part:
        with replacing_folder(job.part) as scratch:
            for name, table in analyse(analysis, studies, job.settings, job.part.name).items():
                tables.write(table, scratch / f"{name}.parquet")
        return
    if job.parts:
        parts = {
            part.name: {file.stem: tables.read_parquet(file) for file in part.glob("*.parquet")}
            for part in job.parts
        }
        found = gather(analysis, parts, job.settings)
    else:
        found = analyse(analysis, studies, job.settings)
    for file in job.tables or ():
        tables.write(found[file.stem], file)
