"""Write the page, the brief, the summary, and the tables that span data sets and models."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from evenface.analyses import asked_for
from evenface.anonymity.listing import config_listing
from evenface.anonymity.pseudonyms import for_passing_on, tables_for_passing_on
from evenface.config.systems import settings_of
from evenface.core.names import RESULTS_VERSION
from evenface.core.settings import Counting
from evenface.files import replacing
from evenface.report.brief import brief
from evenface.report.chapters import of_data, overview
from evenface.report.exhibits import Chapter, Section
from evenface.report.front import front_of
from evenface.report.page import render
from evenface.steps import studies
from evenface.steps.chapters import write_tables
from evenface.steps.provenance import provenance
from evenface.steps.tables import read_csv, read_results, write_json
from evenface.verdict.beard_answers import Beards
from evenface.verdict.summary import summarise
from evenface.workflow.jobs.report import WriteReport
from evenface.workflow.plan import DEMO_FORMATS, Plan

log = logging.getLogger(__name__)

DEMO = (
    "This is a demonstration, and no finding about people. Its groups are arbitrary cohorts of "
    "the AT&T portraits (AT&T Laboratories Cambridge), each seen through a simulated camera."
)
MADE = "What it would take to repeat this test."
PAINTED = (
    "The facial-hair classifier here is a small one, trained and tested on beards that were "
    "painted onto the AT&T portraits. It says nothing about real facial hair."
)


def run(job: WriteReport) -> None:
    """Gather what the other steps left in the folder of results."""
    plan = Plan.of(job.plan)
    config = plan.config
    judged = [
        studies.read_results(
            plan.results / name / model,
            asked_for(settings_of(config, name, model)),
            Counting.of(settings_of(config, name, model)),
            plan.datasets[name].gives != "scores",
        )
        for name, model in plan.studies()
    ]
    of_datasets = {
        name: studies.read_tables(
            plan.results / name, asked_for(settings_of(config, name), of_dataset=True)
        )
        for name, dataset in plan.datasets.items()
        if dataset.folds and len(dataset.models) > 1
    }
    judged = [for_passing_on(results, job.pseudonyms) for results in judged]
    of_datasets = {k: tables_for_passing_on(own, job.pseudonyms) for k, own in of_datasets.items()}
    chapters: list[Chapter] = []
    for name, dataset in plan.datasets.items():
        chapters += _studies(plan, name)
        chapters += [_data(plan, name, system) for system in dataset.systems or [""]]
    if plan.variants:
        chapters += _written(
            plan.results / "work" / "classifiers.json", plan.results / "facial_hair", plan.notes
        )
    if judged:
        chapters.append(overview(judged, of_datasets))
    record = Section("", [provenance(plan)])
    listing = {"The config, with its defaults": config_listing(config)}
    chapters.append(Chapter("How this was made", [record], listings=listing, about=MADE))

    write_tables(chapters, job.tables, names=config["report"].get("names", {}))
    notes = {name: dataset.notes for name, dataset in plan.datasets.items()}
    comparisons = {name: tables["comparison"] for name, tables in of_datasets.items()}
    beards = list(_beards(plan))
    verdict = summarise(judged, comparisons, config.get("gate"), of_datasets, beards)
    for study in verdict["studies"]:
        for warning in study["warnings"]:
            log.warning("evenface: data set '%s': %s", study["dataset"], warning)
    warnings = [DEMO] * any(one["format"] in DEMO_FORMATS for one in config["datasets"].values())
    warnings += [PAINTED] * any(variant["demo"] for variant in plan.variants.values())
    summary = {"format_version": RESULTS_VERSION, "warnings": warnings, "notes": notes, **verdict}
    write_json(summary, job.summary)
    front = front_of(config, summary, judged, beards)
    links = {job.brief.name: "Two-page brief"}
    links |= {"explore.html": "Explore the threshold"} if judged else {}
    text = render(
        title=front.title,
        warnings=front.warnings,
        verdict=verdict,
        chapters=chapters,
        front=front,
        links=links,
    )
    with replacing(job.page) as scratch:
        scratch.write_text(text, encoding="utf-8")
    with replacing(job.brief) as scratch:
        scratch.write_bytes(brief(front))


def _beards(plan: Plan) -> Iterator[Beards]:
    for name, own in plan.config["facial_hair"]["studies"].items():
        for model in plan.datasets[own["dataset"]].models:
            table = read_results(plan.results / own["dataset"] / model / "beard_fmr.csv")
            rates = table[table["study"] == name]
            yield Beards(own["dataset"], model, name, own["reference_group"], own["fmr"], rates)


def _studies(plan: Plan, name: str) -> Iterator[Chapter]:
    for model in plan.datasets[name].models:
        dataset, folder = plan.datasets[name].under(model), plan.results / name / model
        if dataset.folds or dataset.beard_studies:
            yield from _written(folder / "work" / "chapters.json", folder, dataset.notes)


def _written(file: Path, folder: Path, notes: list[str]) -> list[Chapter]:
    """Read the chapters that another step described, with `notes` at the head of the first."""
    chapters = [
        Chapter(**one | {"figures": folder / "figures"}) for one in json.loads(file.read_bytes())
    ]
    chapters[0].notes[:0] = notes
    return chapters


def _data(plan: Plan, name: str, system: str) -> Chapter:
    dataset, folder = plan.datasets[name].under(system), plan.results / name / system
    faces = read_csv(folder / "faces.csv") if dataset.gives != "scores" else None
    accounts = read_results(folder / "pair_counts.csv") if dataset.folds else None
    chapter = of_data(name, faces, accounts, system)
    chapter.notes[:0] = [] if dataset.folds or dataset.beard_studies else dataset.notes
    if dataset.gives == "photos" and plan.config["report"]["show_faces"]:
        pictures = folder / "work" / "face_sheets"
        sheets = json.loads((pictures / "sheets.json").read_bytes())
        chapter.sheets = [(pictures, sheet) for sheet in sheets]
    return chapter
