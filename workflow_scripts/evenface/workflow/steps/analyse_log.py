"""Run one analysis of a log."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.analyses import registry
from evenface.pipeline.analysing import analyse_log
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class AnalyseLog:
    """The inputs, outputs and params of its rule."""

    analysis: str
    settings: dict[str, Any]
    attempts: Path
    tables: list[Path]


def run(job: AnalyseLog) -> None:
    """Write its tables."""
    results = analyse_log(registry()[job.analysis], tables.read_parquet(job.attempts), job.settings)
    for file in job.tables:
        tables.write(results[file.stem], file)
