"""A rule for each module of `analyses/`, and the files from which a job reads its `Study`."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from evenface.analyses import Analysis, Part, registry
from evenface.calibrators.catalogue import entry_of
from evenface.core.names import RAW
from evenface.core.settings import Counting
from evenface.datasets.breakdowns import BEARD_AREA, Sorting
from evenface.datasets.labels import breakdown_columns, named_columns
from evenface.faces.columns import CONDITIONS
from evenface.workflow.context import Context
from evenface.workflow.declare import (
    PER_PAIR,
    RULES,
    Job,
    Rule,
    config,
    reads_all,
    reads_from,
    setting,
    writes,
    writes_each,
)
from evenface.workflow.jobs import paths


class Analyse(Job):
    """Runs an analysis or, given the `parts` that it wrote for each method, gathers them."""

    analysis: str
    settings: dict[str, Any]
    higher_is_same: bool = True
    counting: dict[str, Any] | None = None
    sorting: dict[str, Any] | None = None
    studies: dict[str, dict[str, Any]] | None = None
    """The `study_files` of each model."""
    part: Path | None = None
    """The folder for one method's tables. It is named after the method."""
    parts: list[Path] | None = None
    tables: dict[str, Path] | None = None


def has_pairs(at: Context) -> bool:
    """Tell whether the job's data set has pairs to judge."""
    return at.dataset.folds > 0


def study_files(at: Context, reads: Collection[Part], method: str | None = None) -> dict[str, Any]:
    """Return the files of these parts of a study. With a `method`, others' fits are left out."""

    def of_folds(pattern: str, names: Collection[str]) -> dict[str, list[str]]:
        wanted = (name for name in names if method in (None, name))
        return {name: at.planned(pattern.replace("{calibrator}", name)) for name in wanted}

    files: dict[str, Any] = {"listed": at.path(paths.SCORES)}
    if "photos" in reads:
        files |= {"photos": at.path(paths.PHOTOS), "accounts": at.path(paths.PAIR_COUNTS)}
        files["embeddings"] = next(iter(at.planned(paths.EMBEDDINGS)), None)
    if "all_listed" in reads:
        files["all_listed"] = at.path(paths.PAIRS)
    scoring = "photos" in reads and "calibrators" in reads
    if "conditions" in reads or any(
        entry_of(name).reads_conditions
        for name in at.dataset.calibrators
        if scoring and method in (None, name)
    ):
        files["photo_conditions"] = next(iter(at.planned(paths.CONDITIONS)), None)
    if "attributes" in reads:
        files |= _column_files(at, breakdown_columns(at.config))
    if "columns" in reads:
        files |= _column_files(at, named_columns(at.config))
    if "audit" in reads:
        files["audit"] = at.path(f"{paths.STUDY}/work/audits/{RAW}")
    if "calibrators" in reads:
        files["logits"] = of_folds(f"{paths.FOLD}.npy", at.dataset.calibrators)
        if "photos" in reads:
            files["fits"] = of_folds(f"{paths.FOLD}.safetensors", at.dataset.calibrators)
        if method is None:
            files["group_logits"] = of_folds(
                f"{paths.FOLD_BY_GROUP}.npy", at.dataset.per_group_fits
            )
    return files


def _column_files(at: Context, names: Collection[str]) -> dict[str, str]:
    """Return the files that may hold these columns."""
    files = {"columns": [at.path("{dataset}/inputs/breakdowns.csv")] * bool(names)}
    if BEARD_AREA in names:
        files["beard_areas"] = at.planned(paths.BEARD_AREAS)
    if set(CONDITIONS).intersection(names):
        files["photo_conditions"] = at.planned(paths.CONDITIONS)
    return {name: planned[0] for name, planned in files.items() if planned}


def _rules(analysis: Analysis) -> Iterator[Rule]:
    of_dataset, counts = analysis.scope == "dataset", "photos" in analysis.reads

    def studies(at: Context) -> dict[str, dict[str, Any]]:
        method = at.wildcards.get("method")
        return {
            own["model"]: study_files(own, analysis.reads, method) for own in at.expand("{model}")
        }

    def counting(at: Context) -> dict[str, Any] | None:
        raw = not of_dataset and at.wildcards.get("method", RAW) == RAW
        return asdict(Counting.of(at.config, raw)) if counts else None

    def sorting(at: Context) -> dict[str, Any] | None:
        sorts = {"attributes", "columns"}.intersection(analysis.reads)
        return asdict(Sorting.of(at.config)) if sorts else None

    def wanted(at: Context) -> bool:
        enough_models = len(at.dataset.models) > 1 or not of_dataset
        return has_pairs(at) and enough_models and analysis.runs_on(at.config)

    folder = "{dataset}" if of_dataset else paths.STUDY
    shared = {
        "analysis": setting(lambda at: analysis.name),
        "settings": setting(lambda at: analysis.settings_in(at.config)),
    }
    reading = {
        "studies": reads_from(studies),
        "counting": setting(counting),
        "sorting": setting(sorting),
        "higher_is_same": config("higher_is_same", True),
    }
    writing = {"tables": writes_each({n: f"{folder}/{file}" for n, file in analysis.files.items()})}
    whole = Rule(
        analysis.rule,
        shared | reading | writing,
        when=wanted,
        stage="calibration",
        step="analyse",
        imports=[f"evenface.analyses.{analysis.name}"],
        cost=PER_PAIR._replace(sweeps=counts),
    )
    if analysis.scope != "method":
        yield whole
        return
    part = f"{paths.STUDY}/work/{analysis.rule}s/{{method}}"
    yield replace(whole, sources=shared | reading | {"part": writes(f"{part}/")}, stage="")
    sources = shared | writing | {"parts": reads_all(part)}
    yield replace(whole, name=f"gather_{analysis.rule}s", sources=sources, cost=PER_PAIR)


RULES.update({rule.name: rule for analysis in registry().values() for rule in _rules(analysis)})
