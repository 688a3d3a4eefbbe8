"""Write the explorer."""

from evenface.anonymity.pseudonyms import for_passing_on
from evenface.core.results import Results
from evenface.core.settings import Counting
from evenface.files import replacing
from evenface.report.explorer.page import render
from evenface.steps.tables import read_table
from evenface.workflow.jobs.explore import Explore

DEMO = "This is a demonstration with simulated cameras, and no finding about people."


def run(job: Explore) -> None:
    """Put the curves of every data set and model into one page."""
    studies = []
    for (dataset, model, cosine), files in zip(job.studies, job.tables, strict=True):
        tables = {name: read_table(file) for name, file in files.items()}
        results = Results.of(dataset, model, tables, Counting(), cosine)
        studies.append(for_passing_on(results, job.pseudonyms))
    with replacing(job.page) as scratch:
        scratch.write_text(render(job.title, studies, [DEMO] * job.demo), encoding="utf-8")
