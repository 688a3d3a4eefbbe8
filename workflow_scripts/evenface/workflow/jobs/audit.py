"""Metrics, errors at each threshold and by any breakdown, and model against model."""

from pathlib import Path

from evenface.core.names import RAW
from evenface.workflow.context import Context
from evenface.workflow.declare import (
    PER_PAIR,
    Job,
    config,
    may_read,
    reads,
    reads_all,
    reads_from,
    rule,
    setting,
    writes,
    writes_each,
)
from evenface.workflow.jobs import paths
from evenface.workflow.jobs.calibration import has_pairs

AUDIT = f"{paths.STUDY}/work/audits/{{method}}"
FOLD_OF_METHOD = paths.FOLD.replace("{calibrator}", "{method}")
OF_EACH_METHOD = ("operating_points", "gaps", "fmr_matrix")
OF_THE_RAW_SCORE = ("worst_errors", "error_identities", "label_errors", "without_label_errors")


def _group_logits(at: Context) -> list[str]:
    folds = (paths.FOLD_BY_GROUP.replace("{calibrator}", one) for one in at.dataset.per_group_fits)
    return at.planned(*(f"{fold}.npy" for fold in folds))


def _thresholds(at: Context) -> list[float]:
    sign = 1 if at.config.get("higher_is_same", True) else -1
    return [sign * value for value in at.config["thresholds"] if at["method"] == RAW]


@rule("evaluate", when=has_pairs, stage="calibration")
class Evaluate(Job):
    scores: Path = reads(paths.SCORES)
    logits: list[Path] = reads_all(f"{paths.FOLD}.npy")
    group_logits: list[Path] = reads_from(_group_logits)
    predictions: Path = writes(f"{paths.STUDY}/predictions.parquet")
    metrics: Path = writes(f"{paths.STUDY}/metrics.csv")
    group_fits: Path = writes(f"{paths.STUDY}/work/group_fits.csv")
    target_fmr: list[float] = config("target_fmr")
    resamples: int = config("resamples")
    higher_is_same: bool = config("higher_is_same", True)
    seed: int = config("seed")


@rule("audit", when=has_pairs, cost=PER_PAIR._replace(sweeps=1))
class Audit(Job):
    scores: Path = reads(paths.SCORES)
    embeddings: Path | None = may_read(paths.EMBEDDINGS)
    photos: Path = reads(paths.PHOTOS)
    values: Path = reads("{dataset}/inputs/breakdowns.csv")
    pair_counts: Path = reads(paths.PAIR_COUNTS)
    fits: list[Path] = reads_all(f"{FOLD_OF_METHOD}.safetensors")
    logits: list[Path] = reads_all(f"{FOLD_OF_METHOD}.npy")
    folder: Path = writes(f"{AUDIT}/")
    target_fmr: list[float] = config("target_fmr")
    evaluation_impostors: int | str = config("evaluation_impostors")
    max_genuine_per_identity: int = config("max_genuine_per_identity")
    thresholds: list[float] = setting(_thresholds)
    inclusive: bool = setting(lambda at: at["method"] == RAW and "=" in at.config["match_rule"])
    seed: int = config("seed")


@rule("gather_audits", when=has_pairs, stage="calibration")
class GatherAudits(Job):
    audits: list[Path] = reads_all(AUDIT)
    tables: dict[str, Path] = writes_each(
        {name: f"{paths.STUDY}/{name}.csv" for name in OF_EACH_METHOD + OF_THE_RAW_SCORE}
    )
    higher_is_same: bool = config("higher_is_same", True)


@rule(
    "compare_models",
    when=lambda at: has_pairs(at) and len(at.dataset.models) > 1,
    stage="calibration",
)
class CompareModels(Job):
    scores: list[Path] = reads_all(paths.SCORES)
    comparison: Path = writes("{dataset}/comparison.csv")
    models: list[str] = setting(lambda at: at.dataset.models)
    target_fmr: list[float] = config("target_fmr")
    resamples: int = config("resamples")
    seed: int = config("seed")
