"""From labels to pairs, and from their scores to calibrators."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evenface.core.settings import Counting
from evenface.workflow.context import Context
from evenface.workflow.declare import (
    Cost,
    Job,
    config,
    for_each_system,
    may_read,
    reads,
    reads_all,
    reads_from,
    rule,
    setting,
    writes,
)
from evenface.workflow.jobs import paths
from evenface.workflow.jobs.analyses import has_pairs, study_files

ON_SCORES = Cost(1000, pair_kb=1.5, pair_seconds=0.0002)
ON_VECTORS = Cost(1500, photo_kb=8, photo_seconds=0.005, pair_kb=6, pair_seconds=0.003)


def _cost(at: Context) -> Cost:
    return ON_VECTORS if at.calibrator.needs_embeddings else ON_SCORES


def _alignment(at: Context) -> dict[str, str | None]:
    return {key: at.config.get(key) for key in ("detector", "crop_template") if at.dataset.detector}


FITTED_WITH = ("betacal", "sklearn.cluster")
"""Libraries that calibrators import only when they fit."""
FITTING: dict[str, Any] = {
    "imports": lambda at: [f"evenface.calibrators.{at.calibrator.module}", *FITTED_WITH],
    "environment": lambda at: "networks" if at.calibrator.needs_torch else "statistics",
    "gpu": lambda at: at.calibrator.needs_torch,
}


@rule("make_pairs", when=has_pairs, stage="calibration", step="pairs", log="pairs")
class MakePairs(Job):
    labels: Path = reads(paths.LABELS)
    listed: Path = reads("{dataset}/inputs/pairs.csv")
    landmarks: list[Path] = reads_all(paths.LANDMARKS)
    pairs: Path = writes(paths.PAIRS)
    accounts: Path = writes(paths.PAIR_COUNTS)
    photos: Path = writes(paths.PHOTOS)
    has_list: bool = setting(lambda at: at.dataset.listed)
    folds: int = config("folds")
    max_genuine_per_identity: int = config("max_genuine_per_identity")
    impostors: str = config("impostors")
    seed: int = config("seed")


for_each_system("make_pairs", "make_system_pairs")


@rule("score", when=has_pairs, stage="calibration")
class Score(Job):
    pairs: Path = reads(paths.PAIRS)
    embeddings: Path | None = may_read(paths.EMBEDDINGS)
    scores: Path = writes(paths.SCORES)
    higher_is_same: bool = config("higher_is_same", True)


class Fit(Job):
    """What the jobs that fit a calibrator share."""

    name: str = setting(lambda at: at["calibrator"])
    settings: dict[str, Any] = setting(
        lambda at: at.config["calibrator_settings"][at["calibrator"]]
    )
    device: str = setting(lambda at: at.config["device"] if at.calibrator.needs_torch else "cpu")
    roles: bool = setting(lambda at: "roles" in at.config)
    cosine: bool = setting(lambda at: at.dataset.gives != "scores")
    seed: int = config("seed")
    target_fmr: list[float] = setting(
        lambda at: at.config["target_fmr"] if at.calibrator.reads_targets else []
    )


class FitFold(Fit):
    """Without a `calibrator` to save, each group is fitted alone."""

    scores: Path = reads(paths.SCORES)
    embeddings: Path | None = may_read(paths.EMBEDDINGS, lambda at: at.calibrator.needs_embeddings)
    conditions: Path | None = may_read(paths.CONDITIONS, lambda at: at.calibrator.reads_conditions)
    calibrator: Path | None = None
    logits: Path
    fold: int = setting(lambda at: int(at["fold"]))


@rule("calibrate", cost=_cost, **FITTING)
class Calibrate(FitFold):
    calibrator: Path = writes(f"{paths.FOLD}.safetensors")
    logits: Path = writes(f"{paths.FOLD}.npy")


@rule(
    "fit_by_group",
    when=lambda at: at["calibrator"] in at.dataset.per_group_fits,
    step="calibrate",
    cost=_cost,
    **FITTING,
)
class FitByGroup(FitFold):
    logits: Path = writes(f"{paths.FOLD_BY_GROUP}.npy")


@rule(
    "ship",
    when=has_pairs,
    stage="calibration",
    cost=lambda at: _cost(at)._replace(mb=2000, photo_kb=ON_VECTORS.photo_kb, sweeps=1),
    **FITTING,
)
class Ship(Fit):
    study: dict[str, Any] = reads_from(
        lambda at: study_files(at, ("photos", "calibrators"), at["calibrator"])
    )
    calibrator: Path = writes(f"{paths.STUDY}/calibrators/{{calibrator}}.safetensors")
    counting: dict[str, Any] = setting(lambda at: asdict(Counting.of(at.config, raw=False)))
    threshold_confidence: float = config("threshold_confidence")
    higher_is_same: bool = config("higher_is_same", True)
    failed_scores: list[float] = config("failed_scores", [])
    search: dict[str, Any] | None = setting(lambda at: at.config.get("search"))
    alignment: dict[str, str | None] = setting(_alignment)
    system: str | None = setting(lambda at: at.system)
