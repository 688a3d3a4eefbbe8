"""Draw the figures and write the tables that compare the facial-hair classifiers."""

from evenface.files import replacing_folder
from evenface.report.classifier_sections import classifier_section
from evenface.report.exhibits import Chapter
from evenface.report.figures import style
from evenface.steps.chapters import write_chapters
from evenface.steps.tables import read_results
from evenface.workflow.jobs.report import ClassifierExhibits


def run(job: ClassifierExhibits) -> None:
    """Fill both folders from the variants' results beside them."""
    metrics, histories = (
        {name: read_results(job.figures.parent / name / file) for name in job.variants}
        for file in ("metrics.csv", "history.csv")
    )
    with replacing_folder(job.figures) as folder, style.settings(**job.style):
        section = classifier_section(job.variants, metrics, histories, folder)
    about = "How well the network that labels beards in photos does its job."
    chapter = Chapter("The facial-hair classifier", [section], about=about)
    write_chapters([chapter], job.tables, job.chapters, ["facial_hair"], job.names)
