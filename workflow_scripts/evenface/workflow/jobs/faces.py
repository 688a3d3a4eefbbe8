"""From photos to landmarks, and from those or from a user's own array to `embeddings.h5`."""

from pathlib import Path
from typing import Any

from evenface.datasets.formats import FORMATS, Format
from evenface.faces.records import DETECTORS, NO_DETECTOR
from evenface.faces.user_models import model_record
from evenface.workflow.checksums import checksum
from evenface.workflow.context import Context
from evenface.workflow.declare import (
    PER_PHOTO,
    Cost,
    Job,
    config,
    for_each_system,
    keeps,
    may_read,
    reads,
    reads_all,
    reads_from,
    rule,
    setting,
    writes,
)
from evenface.workflow.jobs.paths import (
    CONDITIONS,
    EMBEDDINGS,
    LABELS,
    LANDMARKS,
    MADE_PHOTOS,
    STUDY,
)
from evenface.workflow.plan import DEMO_FORMATS

RECEIPT = "work/weights/{network}.json"
MEASURED = "{dataset}/work/conditions/{shard}.parquet"
VECTORS = f"{STUDY}/work/embeddings/{{shard}}.h5"


def _network(at: Context) -> str:
    return at.wildcards.get("network") or at.wildcards.get("model") or at.config["detector"]


def _own_models(at: Context) -> dict[str, Any]:
    return {name: own for name, own in at.plan.config["models"].items() if name == _network(at)}


def _only_for_demos(at: Context) -> bool:
    return all(
        settings["format"] in DEMO_FORMATS
        for settings in at.plan.config["datasets"].values()
        if _network(at) in (settings.get("detector"), *settings.get("models", ()))
    )


def _module(at: Context) -> list[str]:
    if (name := _network(at)) in DETECTORS:
        return [f"evenface.faces.detectors.{DETECTORS[name].module}"]
    if name == NO_DETECTOR:
        return []
    return [f"evenface.faces.networks.{model_record(name, _own_models(at)).module}"]


def _receipt(at: Context) -> str | None:
    return None if _network(at) == NO_DETECTOR else RECEIPT.format(network=_network(at))


def _weights_checksum(at: Context) -> str | None:
    """Of a file that is yet to be fetched, this is the one that it will have."""
    if weights := at.plan.networks()[at["network"]]:
        return checksum(weights.local_file(Path(at.config["weights_dir"]))) or weights.sha256
    return None


def _format(at: Context) -> Format:
    return FORMATS[at.config["format"]]


class Network(Job):
    """What a step needs to find a detector's or a model's record and weights."""

    name: str = setting(_network)
    own_models: dict[str, Any] = setting(_own_models)
    weights_dir: str = config("weights_dir")
    prefer_packaged: bool = setting(_only_for_demos)


@rule(
    "fetch_weights",
    stage="prepare",
    step="weights",
    log="weights",
    environment="networks",
    local=True,
)
class FetchWeights(Network):
    receipt: Path = writes(RECEIPT)
    checksum: str | None = setting(_weights_checksum)


@rule(
    "make_photos",
    when=lambda at: at.dataset.made,
    imports=lambda at: [_format(at).made_by],
    environment="networks",
    cost=Cost(3000, photo_kb=30, photo_seconds=0.1),
)
class MakePhotos(Job):
    folder: Path = writes(f"{MADE_PHOTOS}/")
    module: str = setting(lambda at: str(_format(at).made_by))
    dataset: dict[str, Any] = setting(
        lambda at: {key: at.config[key] for key in ("format", *_format(at).required)}
    )
    checksums: list[str] = setting(
        lambda at: [checksum(at.config[key]) for key in _format(at).required]
    )


@rule(
    "detect",
    imports=_module,
    environment="networks",
    threads=8,
    cost=Cost(6000, photo_kb=4, photo_seconds=0.2),
    gpu=lambda at: at.dataset.detector != NO_DETECTOR,
)
class Detect(Network):
    photos: Path = reads("{dataset}/inputs/photos/{shard}.csv")
    made: Path | None = may_read(MADE_PHOTOS)
    receipt: Path | None = reads_from(_receipt)
    landmarks: Path = writes(LANDMARKS)
    conditions: Path = writes(MEASURED)
    store: Path = keeps("{dataset}/store/{shard}")
    conditions_store: Path = keeps("{dataset}/store/conditions/{shard}")
    device: str = config("device")
    crop_template: str = config("crop_template")


@rule(
    "list_faces",
    when=lambda at: at.dataset.gives != "scores",
    stage="faces",
    step="faces",
    log="faces",
    cost=PER_PHOTO,
)
class ListFaces(Job):
    labels: Path = reads(LABELS)
    columns: Path = reads("{dataset}/inputs/columns.csv")
    landmarks: list[Path] = reads_all(LANDMARKS)
    faces: Path = writes("{dataset}/faces.csv")
    store: Path = keeps("{dataset}/store")


for_each_system("list_faces", "list_system_faces")


@rule(
    "list_conditions", when=lambda at: at.dataset.gives == "photos", stage="faces", cost=PER_PHOTO
)
class ListConditions(Job):
    shards: list[Path] = reads_all(MEASURED)
    conditions: Path = writes(CONDITIONS)


@rule(
    "embed",
    imports=_module,
    environment="networks",
    threads=8,
    cost=Cost(6000, photo_kb=4, photo_seconds=0.1),
    gpu=True,
)
class Embed(Network):
    landmarks: Path = reads(LANDMARKS)
    made: Path | None = may_read(MADE_PHOTOS)
    receipt: Path = reads_from(_receipt)
    embeddings: Path = writes(VECTORS)
    store: Path = keeps(f"{STUDY}/store/{{shard}}")
    device: str = config("device")
    precision: str = config("precision")


@rule(
    "gather_embeddings",
    when=lambda at: at.dataset.gives == "photos",
    stage="embeddings",
    cost=PER_PHOTO,
)
class GatherEmbeddings(Job):
    shards: list[Path] = reads_all(VECTORS)
    embeddings: Path = writes(EMBEDDINGS)
    store: Path = keeps(f"{STUDY}/store")


@rule("import_embeddings", when=lambda at: at.dataset.gives == "embeddings", stage="embeddings")
class ImportEmbeddings(Job):
    labels: Path = reads(LABELS)
    embeddings: Path = writes(EMBEDDINGS)
    name: str = setting(lambda at: at["model"])
    file: str = config("embeddings")
    checksum: str = setting(lambda at: at.plan.files[at.config["embeddings"]])
