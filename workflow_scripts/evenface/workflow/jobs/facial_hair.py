"""The facial-hair classifier, and error rates by beard area."""

from pathlib import Path
from typing import Any

from evenface.workflow.checksums import checksum
from evenface.workflow.context import Context
from evenface.workflow.declare import (
    PER_PHOTO,
    Cost,
    Job,
    config,
    keeps,
    may_read,
    reads,
    reads_all,
    reads_from,
    rule,
    setting,
    writes,
)
from evenface.workflow.jobs import paths

PAINTED = "work/painted"
VARIANT = "facial_hair/{variant}"
WEIGHTS = f"{VARIANT}/weights.safetensors"
SCORED = "{dataset}/work/beards/{study}/{shard}.parquet"
AREAS_BY_STUDY = "{dataset}/work/beard_areas.parquet"


def _threads(at: Context) -> int:
    return 1 if at.variant["demo"] else 8


def _evaluation_cost(at: Context) -> Cost:
    """Scaled, as training is, from a ResNet-50 on FH37K's 37,000 photos of 224 pixels."""
    scale = (at.variant["size"] / 224) ** 2
    return Cost(4000 + scale * 4000, scale * 60 * (1 + 4 * ("consistency_images" in at.variant)))


def _training_cost(at: Context) -> Cost:
    if "weights" in at.variant:
        return _evaluation_cost(at)
    scale = (at.variant["size"] / 224) ** 2
    activations = 0 if at.plan.config["device"] == "cuda" else 120 * at.variant["batch_size"]
    minutes = at.variant["epochs"] * (1 if at.variant["demo"] else 20)
    return Cost(4000 + scale * (8000 + activations), scale * minutes)


def _training_checksums(at: Context) -> list[str | None]:
    backbone = Path(at.config["weights_dir"], f"{at.variant['backbone']}.safetensors")
    splits = at.plan.split_digests[at["variant"]]
    return [checksum(at.variant.get("weights", backbone)), splits.get("train"), splits.get("val")]


def _study(at: Context) -> dict[str, Any]:
    return at.beard_studies[at["study"]]


def _classifies(at: Context) -> bool:
    return at.dataset.beard_studies[at["study"]] == at["study"] and "beard_areas" not in _study(at)


def _trained(at: Context) -> str | None:
    return WEIGHTS.format(variant=name) if (name := _study(at).get("classifier")) else None


def _sources_of_areas(at: Context) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "scored_for": at.dataset.beard_studies[name],
            "min_confidence": study["min_confidence"],
            "table": study.get("beard_areas"),
            "checksum": at.plan.files.get(study.get("beard_areas", "")),
        }
        for name, study in at.beard_studies.items()
    }


@rule("paint", environment="networks")
class Paint(Job):
    folder: Path = writes(f"{PAINTED}/")


@rule(
    "train",
    stage="classifiers",
    environment="networks",
    threads=_threads,
    cost=_training_cost,
    gpu=lambda at: "weights" not in at.variant,
)
class Train(Job):
    painted: Path | None = may_read(PAINTED, lambda at: at.variant["demo"])
    weights: Path = writes(WEIGHTS)
    history: Path = writes(f"{VARIANT}/history.csv")
    counts: Path = writes(f"{VARIANT}/work/photos.csv")
    checkpoints: Path = keeps(f"{VARIANT}/store")
    variant: dict[str, Any] = setting(
        lambda at: {key: own for key, own in at.variant.items() if key != "consistency_images"}
    )
    device: str = config("device")
    seed: int = config("seed")
    weights_dir: str = config("weights_dir")
    checksums: list[str | None] = setting(_training_checksums)


@rule(
    "evaluate_classifier",
    stage="classifiers",
    environment="networks",
    threads=_threads,
    cost=_evaluation_cost,
    gpu=True,
)
class EvaluateClassifier(Job):
    painted: Path | None = may_read(PAINTED, lambda at: at.variant["demo"])
    weights: Path = reads(WEIGHTS)
    counts: Path = reads(f"{VARIANT}/work/photos.csv")
    metrics: Path = writes(f"{VARIANT}/metrics.csv")
    variant: dict[str, Any] = setting(lambda at: at.variant)
    device: str = config("device")
    digests: dict[str, str] = setting(lambda at: at.plan.split_digests[at["variant"]])


@rule(
    "score_beards",
    when=_classifies,
    environment="networks",
    threads=8,
    cost=Cost(6000, photo_kb=4, photo_seconds=0.05),
    gpu=True,
)
class ScoreBeards(Job):
    landmarks: Path = reads(paths.LANDMARKS)
    made: Path | None = may_read(paths.MADE_PHOTOS)
    trained: Path | None = reads_from(_trained)
    areas: Path = writes(SCORED)
    store: Path = keeps("{dataset}/store/beards/{study}/{shard}")
    given: str = setting(lambda at: _study(at).get("weights", ""))
    checksum: str = setting(lambda at: at.plan.files.get(_study(at).get("weights", ""), ""))
    device: str = config("device")


@rule("beard_areas", when=lambda at: at.beard_studies, stage="beards", cost=PER_PHOTO)
class BeardAreas(Job):
    labels: Path = reads(paths.LABELS)
    scored: list[Path] = reads_all(SCORED)
    areas: Path = writes(paths.BEARD_AREAS)
    by_study: Path = writes(AREAS_BY_STUDY)
    studies: dict[str, dict[str, Any]] = setting(_sources_of_areas)


def _on_gpu(at: Context) -> bool:
    return at.plan.config["device"] == "cuda" or at.plan.gpu_seen


@rule(
    "beard_fmr",
    when=lambda at: at.beard_studies,
    stage="beards",
    # The networks' numpy uses MKL, which takes slower code on AMD's processors than OpenBLAS does.
    environment=lambda at: "networks" if _on_gpu(at) else "statistics",
    threads=8,
    cost=lambda at: Cost(
        4000, photo_kb=8, photo_seconds=0.002, sweeps=len(at.dataset.beard_studies)
    ),
    gpu=_on_gpu,
)
class BeardFmr(Job):
    labels: Path = reads(paths.LABELS)
    areas: Path = reads(AREAS_BY_STUDY)
    embeddings: Path = reads(paths.EMBEDDINGS)
    fmr: Path = writes(f"{paths.STUDY}/beard_fmr.csv")
    further: Path = writes(f"{paths.STUDY}/work/beards/")
    studies: dict[str, dict[str, Any]] = setting(lambda at: at.beard_studies)
    seed: int = config("seed")
    device: str = setting(lambda at: at.config["device"] if _on_gpu(at) else "cpu")
