"""Write the explorer."""

from dataclasses import dataclass, replace
from pathlib import Path

from evenface.analyses import schemas
from evenface.report.explorer.page import render
from evenface.report.pseudonyms import pseudonymised
from evenface.study.results import Results
from evenface.study.settings import Counting
from evenface.util.files import replacing
from evenface.workflow.steps.tables import read_table

DEMO = "This is a demonstration with simulated cameras, and no finding about people."


@dataclass(kw_only=True)
class Explore:
    """The inputs, outputs and params of its rule."""

    tables: list[dict[str, Path]]
    pseudonyms: Path | None
    page: Path
    studies: list[tuple[str, str, bool, list[str]]]
    """For each of `tables`, what `job_settings.explored_studies` says of it."""
    title: str
    demo: bool


def run(job: Explore) -> None:
    """Put the curves of every data set and model into one page."""
    studies = []
    for (dataset, model, cosine, groups), files in zip(job.studies, job.tables, strict=True):
        tables = {name: read_table(file, schemas()[name]) for name, file in files.items()}
        results = Results.of(dataset, model, tables, Counting(), cosine)
        results = replace(results, groups_of_systems=groups)
        studies.append(pseudonymised(results, job.pseudonyms))
    with replacing(job.page) as scratch:
        scratch.write_text(render(job.title, studies, [DEMO] * job.demo), encoding="utf-8")
