"""Write the page, the brief, the summary, and the tables that span data sets and models."""

import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.analyses import asked_for, registry
from evenface.data.schemas import PAIR_COUNTS
from evenface.exhibits import Chapter
from evenface.exhibits.standalone import StandaloneStudy
from evenface.faces.embeddings_file import read_model
from evenface.pipeline.reporting import Report
from evenface.report.chapters import of_data
from evenface.report.pseudonyms import Pseudonyms, pseudonymised, pseudonymised_tables
from evenface.report.ranking import ranking
from evenface.report.requirements import requirements_table
from evenface.report.summary import summarise
from evenface.report.summary_file import as_json
from evenface.util.files import replacing
from evenface.workflow.plan import Plan
from evenface.workflow.steps import studies
from evenface.workflow.steps.chapters import write_tables
from evenface.workflow.steps.standalone import read_log, read_standalone
from evenface.workflow.steps.tables import read_csv, read_table, write, write_json

log = logging.getLogger(__name__)

DEMO = (
    "This is a demonstration, and no finding about people. Its groups are arbitrary cohorts of "
    "the AT&T portraits (AT&T Laboratories Cambridge), each seen through a simulated camera."
)
PAINTED = (
    "The facial-hair classifier here is a small one, trained and tested on beards that were "
    "painted onto the AT&T portraits. It says nothing about real facial hair."
)


@dataclass(kw_only=True)
class WriteReport:
    """The inputs, outputs and params of its rule."""

    pseudonyms: Path | None
    page: Path
    brief: Path
    summary: Path
    rankings: list[Path]
    requirements: list[Path]
    """One file if the gate has a standard, and else none."""
    tables: Path
    plan: dict[str, Any]


def run(job: WriteReport) -> None:
    """Gather what the other steps left in the folder of results."""
    plan = Plan.of(job.plan)
    config = plan.config
    named = [
        studies.read_results(
            plan.results / name / model,
            asked_for(config.analysis_keys(name, model)),
            config.counting(name, model),
            plan.datasets[name].under(model).gives != "scores",
        )
        for name, model in plan.studies()
    ]
    of_datasets = {
        name: studies.read_tables(
            plan.results / name, asked_for(config.analysis_keys(name), of_dataset=True)
        )
        for name, dataset in plan.datasets.items()
        if dataset.folds and len(dataset.models) > 1
    }
    judged = [pseudonymised(results, job.pseudonyms) for results in named]
    of_datasets = {
        name: pseudonymised_tables(name, own, job.pseudonyms) for name, own in of_datasets.items()
    }
    chapters: list[Chapter] = []
    logs = []
    for name, dataset in plan.datasets.items():
        if dataset.attempts:
            folder, analyses = plan.results / name, asked_for(config.analysis_keys(name))
            logs.append(
                read_log(folder, analyses, job.pseudonyms, config.datasets[name].thresholds)
            )
            chapters += _written(folder / "work" / "chapters.json", folder, dataset.notes)
            continue
        chapters += _studies(plan, name)
        places = dict.fromkeys(model if model in dataset.parts else "" for model in dataset.models)
        of_data_sets = [_data(plan, name, place, job.pseudonyms) for place in places]
        if config.shows_faces(name):
            pictures = plan.results / name / "work" / "face_sheets"
            sheets = json.loads((pictures / "sheets.json").read_bytes())
            of_data_sets[0].sheets = [(pictures, sheet) for sheet in sheets]
        chapters += of_data_sets
    if plan.variants:
        chapters += _written(
            plan.results / "work" / "classifiers.json", plan.results / "facial_hair", plan.notes
        )
    notes = {name: dataset.notes for name, dataset in plan.datasets.items()}
    warnings = [DEMO] if plan.has_demo else []
    warnings += [PAINTED] * any(variant.demo for variant in plan.variants.values())
    summary = summarise(
        judged,
        config.gate,
        of_datasets,
        standalone_studies=list(_standalone_studies(plan, job.pseudonyms)),
        logs=logs,
        warnings=warnings,
        notes=notes,
        datasets=config.datasets,
    )
    for study in summary.studies:
        for warning in study.verdict.warnings:
            log.warning("evenface: data set '%s': %s", study.verdict.dataset, warning)
    write_json(as_json(summary), job.summary)
    for file, name in zip(job.rankings, of_datasets, strict=True):
        write(ranking([study for study in named if study.dataset == name], summary.gate), file)
    report = Report(
        config=config,
        summary=summary,
        studies=judged,
        of_datasets=of_datasets,
        checksums=plan.files,
        other_inputs=[fact for name in plan.datasets for fact in _of_photos(plan, name)],
        hidden_groups=[
            group
            for own in plan.datasets.values()
            for group in own.disclosure.get("hidden_groups", ())
        ],
    )
    for file in job.requirements:
        write(requirements_table(report.requirements), file)
    chapters += report.closing_chapters()
    write_tables(chapters, job.tables, names=config.report.names)
    links = {job.brief.name: "The brief" if job.requirements else "Two-page brief"}
    links |= {"explore.html": "Explore the threshold"} if judged else {}
    with replacing(job.page) as scratch:
        scratch.write_text(report.page(chapters, links), encoding="utf-8")
    with replacing(job.brief) as scratch:
        scratch.write_bytes(report.brief())


def _standalone_studies(plan: Plan, key: Path | None) -> Iterator[StandaloneStudy]:
    for analysis in registry().values():
        for name, settings in analysis.studies_in(plan.config.as_json).items():
            dataset = settings["dataset"]
            data_format = plan.config.datasets[dataset].format
            for model in plan.datasets[dataset].models:
                folder = plan.results / dataset / model
                results = read_standalone(folder, analysis, name, settings, data_format, key)
                yield analysis.module("findings").answers(results)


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


def _data(plan: Plan, name: str, system: str, key: Path | None) -> Chapter:
    dataset, folder = plan.datasets[name].under(system), plan.results / name / system
    faces = read_csv(folder / "faces.csv") if dataset.gives != "scores" else None
    accounts = read_table(folder / PAIR_COUNTS.file, PAIR_COUNTS) if dataset.folds else None
    chapter = of_data(name, faces, accounts, system, Pseudonyms.load(key, name) if key else None)
    chapter.notes[:0] = [] if dataset.folds or dataset.beard_studies else dataset.notes
    return chapter


def _of_photos(plan: Plan, name: str) -> Iterator[tuple[str, str]]:
    """Yield the provenance of a data set's photos, and of the networks that ran on them."""
    dataset, folder = plan.datasets[name], plan.results / name
    if dataset.gives != "photos":
        return
    networks = [model for model in dataset.models if model not in dataset.called]
    if networks:
        photos = read_csv(folder / "faces.csv")
    else:
        done = "compared" if dataset.under(dataset.models[0]).gives == "scores" else "embedded"
        photos = pd.read_parquet(folder / dataset.models[0] / "work" / f"{done}_photos.parquet")
    digests = "".join(photos["sha256"])
    yield f"{name}: photos", f"SHA-256 {hashlib.sha256(digests.encode()).hexdigest()}"
    for model in map(plan.config.called_model, dataset.called):
        yield f"{name}: {model.name}", model.provenance
    if not networks:
        return
    shard = folder / "work" / "landmarks" / f"{dataset.shards[0]}.parquet"
    records = [pd.read_parquet(shard, columns=["path"]).attrs["detector"]]
    records += [read_model(folder / model / "embeddings.h5") for model in networks]
    for record in records:
        checksum = record["weights_sha256"]
        weights = f", weights with SHA-256 {checksum}" if checksum else ""
        lowered = f" in {record['precision']}" if "precision" in record else ""
        yield f"{name}: {record['name']}", f"Last run on {record['device']}{lowered}{weights}"
    versions = records[-1]["libraries"].items()
    yield f"{name}: networks", ", ".join(f"{library} {number}" for library, number in versions)
