"""Draw the figures and write the tables of one log."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.analyses import registry
from evenface.exhibits import figure_files, style
from evenface.report.chapters import of_log
from evenface.util.files import filling
from evenface.workflow.steps.chapters import write_chapters
from evenface.workflow.steps.standalone import read_log


@dataclass(kw_only=True)
class LogExhibits:
    """The inputs, outputs and params of its rule."""

    figures: Path
    tables: Path
    chapters: Path
    pseudonyms: Path | None
    analyses: list[str]
    style: dict[str, Any]
    names: dict[str, str]
    threads: int = 1


def run(job: LogExhibits) -> None:
    """Fill both folders from the results beside them, and describe their content for the page."""
    log = read_log(job.figures.parent, [registry()[name] for name in job.analyses], job.pseudonyms)
    with (
        filling(job.figures) as folder,
        style.settings(**job.style),
        figure_files.written_by(job.threads),
    ):
        chapter = of_log(log, folder)
    write_chapters([chapter], job.tables, job.chapters, [log.dataset], job.names)
