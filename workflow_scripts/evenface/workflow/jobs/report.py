"""Figures, tables, the page and the gate."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evenface.analyses import asked_for, registry
from evenface.config.figures import figure_settings
from evenface.core.settings import Counting
from evenface.workflow.declare import (
    PER_PHOTO,
    Job,
    config,
    may_read,
    reads,
    reads_all,
    reads_from,
    rule,
    setting,
    writes,
)
from evenface.workflow.jobs import paths
from evenface.workflow.jobs.paths import STUDY
from evenface.workflow.passing_on import key_file, shown_variants

REPORTED = ("faces", "embeddings", "calibration", "classifiers", "beards", "exhibits", "pseudonyms")
ANALYSES = [f"evenface.analyses.{name}" for name in registry()]
DRAWN_WITH = [
    *("evenface.report.audit_sections", "evenface.report.study_sections"),
    *("matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf", "fontTools.subset"),
]
"""Modules that are imported only once there is a figure to draw."""


@rule(
    "face_sheets",
    when=lambda at: at.dataset.gives == "photos" and at.config["report"]["show_faces"],
    stage="exhibits",
    environment="networks",
    cost=PER_PHOTO,
)
class FaceSheets(Job):
    labels: Path = reads(paths.LABELS)
    landmarks: list[Path] = reads_all(paths.LANDMARKS)
    made: Path | None = may_read(paths.MADE_PHOTOS)
    beard_areas: Path | None = may_read(paths.BEARD_AREAS)
    errors: list[Path] = reads_all(f"{STUDY}/label_errors.csv", f"{STUDY}/worst_errors.csv")
    folder: Path = writes("{dataset}/work/face_sheets/")
    beard_groups: list[list[str] | None] = setting(
        lambda at: [study.get("groups") for study in at.beard_studies.values()]
    )
    seed: int = config("seed")


@rule(
    "exhibits",
    when=lambda at: at.dataset.folds or at.beard_studies,
    stage="exhibits",
    imports=[*ANALYSES, *DRAWN_WITH],
    threads=4,
    forks=True,
)
class Exhibits(Job):
    results: list[Path] = reads_from(lambda at: at.results("calibration", "beards"))
    figures: Path = writes(f"{STUDY}/figures/")
    tables: Path = writes(f"{STUDY}/tables/")
    chapters: Path = writes(f"{STUDY}/work/chapters.json")
    pseudonyms: Path | None = reads_from(key_file)
    judged: bool = setting(lambda at: at.dataset.folds > 0)
    analyses: list[str] = setting(lambda at: [one.name for one in asked_for(at.config)])
    cosine: bool = setting(lambda at: at.dataset.gives != "scores")
    counting: dict[str, Any] = setting(lambda at: asdict(Counting.of(at.config)))
    beard_studies: dict[str, dict[str, Any]] = setting(lambda at: at.beard_studies)
    format: str = config("format")
    style: dict[str, Any] = setting(lambda at: figure_settings(at.config))
    names: dict[str, str] = setting(lambda at: at.config["report"].get("names", {}))


@rule("classifier_exhibits", when=lambda at: at.plan.variants, stage="exhibits")
class ClassifierExhibits(Job):
    results: list[Path] = reads_from(lambda at: at.results("classifiers"))
    figures: Path = writes("facial_hair/figures/")
    tables: Path = writes("facial_hair/tables/")
    chapters: Path = writes("work/classifiers.json")
    variants: dict[str, dict[str, Any]] = setting(shown_variants)
    style: dict[str, Any] = setting(lambda at: figure_settings(at.config))
    names: dict[str, str] = setting(lambda at: at.config["report"].get("names", {}))


@rule(
    "write_report",
    stage="report",
    step="report",
    log="report",
    imports=[*ANALYSES, "report/templates/"],
)
class WriteReport(Job):
    results: list[Path] = reads_from(lambda at: at.results(*REPORTED))
    pseudonyms: Path | None = reads_from(key_file)
    page: Path = writes("report.html")
    brief: Path = writes("brief.pdf")
    summary: Path = writes("summary.json")
    tables: Path = writes("tables/")
    plan: dict[str, Any] = setting(lambda at: asdict(at.plan))


@rule("gate", when=lambda at: "gate" in at.config, stage="report", local=True)
class Gate(Job):
    summary: Path = reads("summary.json")
    passed: Path = writes("work/gate_passed")
