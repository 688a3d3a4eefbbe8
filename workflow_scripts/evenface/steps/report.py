"""Write the page, the summary, and the tables that span data sets and models."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from evenface.core.names import FOLD_MEAN, POOLED
from evenface.core.results import Results
from evenface.files import replacing
from evenface.report import data_tables, overview_tables
from evenface.report.audit_tables import model_comparison
from evenface.report.exhibits import Chapter, Section
from evenface.report.page import render
from evenface.steps.chapters import write_tables
from evenface.steps.provenance import provenance
from evenface.steps.study_results import read_study
from evenface.steps.tables import FORMAT_VERSION, read_csv, read_results, write_json
from evenface.verdict.summary import summarise
from evenface.workflow.jobs.report import WriteReport
from evenface.workflow.plan import DEMO_FORMATS, Plan

DEMO = (
    "This is a demonstration, and no finding about people. Its groups are arbitrary cohorts of "
    "the AT&T portraits (AT&T Laboratories Cambridge), each seen through a simulated camera."
)
PAINTED = (
    "The facial-hair classifier here is a small one, trained and tested on beards that were "
    "painted onto the AT&T portraits. It says nothing about real facial hair."
)


def run(job: WriteReport) -> None:
    """Gather what the other steps left in the folder of results."""
    plan = Plan.of(job.plan)
    config = plan.config
    studies = [
        read_study(plan.results.joinpath(*one), config["target_fmr"]) for one in plan.studies()
    ]
    comparisons = {
        name: read_results(plan.results / name / "comparison.csv")
        for name, dataset in plan.datasets.items()
        if dataset.folds and len(dataset.models) > 1
    }
    chapters = []
    for name in plan.datasets:
        chapters += [*_studies(plan, name), _data(plan, name)]
    if plan.variants:
        chapters += _written(
            plan.results / "work" / "classifiers.json", plan.results / "facial_hair", plan.notes
        )
    if studies:
        chapters.append(_overview(studies, comparisons))
    record = Section("", [provenance(plan)])
    listing = {"The config, with its defaults": json.dumps(config, indent=2, ensure_ascii=False)}
    chapters.append(Chapter("How this was made", [record], listings=listing))

    write_tables(chapters, job.tables)
    notes = {name: dataset.notes for name, dataset in plan.datasets.items()}
    verdict = summarise(studies, comparisons, config.get("gate"))
    warnings = [DEMO] * any(one["format"] in DEMO_FORMATS for one in config["datasets"].values())
    warnings += [PAINTED] * any(variant["demo"] for variant in plan.variants.values())
    write_json(
        {"format_version": FORMAT_VERSION, "warnings": warnings, "notes": notes, **verdict},
        job.summary,
    )
    text = render(
        title=config["report"]["title"], warnings=warnings, verdict=verdict, chapters=chapters
    )
    with replacing(job.page) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _studies(plan: Plan, name: str) -> Iterator[Chapter]:
    dataset = plan.datasets[name]
    for model in dataset.models if dataset.folds or dataset.beard_studies else ():
        folder = plan.results / name / model
        yield from _written(folder / "work" / "chapters.json", folder, dataset.notes)


def _written(file: Path, folder: Path, notes: list[str]) -> list[Chapter]:
    """Read the chapters that another step described, with `notes` at the head of the first."""
    chapters = [
        Chapter(**one | {"figures": folder / "figures"}) for one in json.loads(file.read_bytes())
    ]
    chapters[0].notes[:0] = notes
    return chapters


def _data(plan: Plan, name: str) -> Chapter:
    dataset, folder, section = plan.datasets[name], plan.results / name, Section("")
    chapter = Chapter(
        f"The data of {name}",
        [section],
        notes=[] if dataset.folds or dataset.beard_studies else list(dataset.notes),
    )
    if dataset.gives != "scores":
        faces = read_csv(folder / "faces.csv")
        section.exhibits.append(data_tables.photos(name, faces))
        chapter.notes += data_tables.repeated_photos(faces) if dataset.gives == "photos" else []
    if dataset.folds:
        section.exhibits.append(data_tables.pairs(name, read_results(folder / "pair_counts.csv")))
    if dataset.gives == "photos" and plan.config["report"]["show_faces"]:
        pictures = folder / "work" / "face_sheets"
        sheets = json.loads((pictures / "sheets.json").read_bytes())
        chapter.sheets = [(pictures, sheet) for sheet in sheets]
    return chapter


def _overview(studies: list[Results], comparisons: dict[str, pd.DataFrame]) -> Chapter:
    section = Section("", [overview_tables.all_studies(studies, s) for s in (FOLD_MEAN, POOLED)])
    section.exhibits[:0] = [model_comparison(*item) for item in comparisons.items()]
    if used := dict.fromkeys(name for results in studies for name in results.calibrators):
        section.exhibits.append(overview_tables.calibrator_needs(used))
    return Chapter("All calibrators and studies", [section])
