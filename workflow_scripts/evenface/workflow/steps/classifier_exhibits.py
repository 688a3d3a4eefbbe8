"""Draw the figures and write the tables that compare the facial-hair classifiers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.exhibits import Chapter, style
from evenface.facial_hair.schemas import CLASSIFIER_METRICS, HISTORY
from evenface.facial_hair.sections import classifier_section
from evenface.facial_hair.settings import Variant
from evenface.util.files import filling
from evenface.workflow.steps.chapters import write_chapters
from evenface.workflow.steps.tables import read_table


@dataclass(kw_only=True)
class ClassifierExhibits:
    """The inputs, outputs and params of its rule."""

    figures: Path
    tables: Path
    chapters: Path
    variants: dict[str, dict[str, Any]]
    style: dict[str, Any]
    names: dict[str, str]


def run(job: ClassifierExhibits) -> None:
    """Fill both folders from the variants' results beside them."""
    variants = {name: Variant(**keys) for name, keys in job.variants.items()}
    metrics, histories = (
        {name: read_table(job.figures.parent / name / schema.file, schema) for name in job.variants}
        for schema in (CLASSIFIER_METRICS, HISTORY)
    )
    with filling(job.figures) as folder, style.settings(**job.style):
        section = classifier_section(variants, metrics, histories, folder)
    about = "How well the network that labels beards in photos does its job."
    chapter = Chapter("The facial-hair classifier", [section], about=about)
    write_chapters([chapter], job.tables, job.chapters, ["facial_hair"], job.names)
