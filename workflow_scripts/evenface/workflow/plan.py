"""The shape of a run: all that the rules need to know, small enough for every job to read."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from evenface.config.settings import Config
from evenface.data.formats import DEMO_FORMATS
from evenface.faces.records import DETECTORS, Weights
from evenface.faces.user_models import model_record
from evenface.facial_hair.settings import Variant

PLAN = "work/plan.json"


@dataclass
class DatasetPlan:
    """One data set. `pairs` is an upper bound, and `folds` is 0 if no pairs are judged."""

    gives: str
    models: list[str]
    calibrators: list[str]
    per_group_fits: list[str]
    photos: int
    pairs: int
    folds: int
    listed: bool
    """Whether it brings its own pairs."""
    attempts: int = 0
    """Those of a log, which has neither photos nor pairs."""
    made: bool = False
    """Whether a job makes its photos."""
    detector: str | None = None
    shards: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    beard_studies: dict[str, str] = field(default_factory=dict)
    """For each study, the first one that has the same source of beard areas."""
    systems: dict[str, "DatasetPlan"] = field(default_factory=dict)
    """If its models are systems, the plan of each, as if that were a data set of its own."""
    called: dict[str, "DatasetPlan"] = field(default_factory=dict)
    """The same for each of its models with `embed` or `compare`. They share its labels."""
    groups_of_systems: list[str] = field(default_factory=list)
    """The groups that any of its systems has, so that each has one colour under all."""
    disclosure: dict[str, Any] = field(default_factory=dict)
    """If the report is anonymised, the fields of the data set's `Disclosure`."""

    def under(self, model: str | None) -> "DatasetPlan":
        """Return the data set as one of its models has it."""
        return self.parts.get(model or "", self)

    @property
    def parts(self) -> dict[str, "DatasetPlan"]:
        """The plans of those of its models that have pairs of their own."""
        return self.systems | self.called

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "DatasetPlan":
        """Rebuild it from plain values."""
        systems, called = (
            {name: cls(**part) for name, part in plain.get(key, {}).items()}
            for key in ("systems", "called")
        )
        return replace(cls(**plain), systems=systems, called=called)


@dataclass
class Plan:
    """A checked config, and what its data sets turned out to hold."""

    config: Config
    datasets: dict[str, DatasetPlan]
    notes: list[str] = field(default_factory=list)
    """On the photos that the facial-hair classifiers are trained on."""
    split_digests: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each classifier and split, a text that changes with any of its photos or labels."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that the config names."""
    gpu_seen: bool = False
    """Whether `device: auto` has a GPU to choose. It is asked only if there is a beard study."""

    @property
    def variants(self) -> Mapping[str, Variant]:
        """The settings of each facial-hair classifier."""
        return self.config.facial_hair.variants

    @property
    def results(self) -> Path:
        """The folder of results."""
        return Path(self.config.results_dir)

    @property
    def has_gpu(self) -> bool:
        """Whether all pairs of a beard study are compared on a GPU."""
        return self.config.device == "cuda" or self.gpu_seen

    @property
    def has_demo(self) -> bool:
        """Whether any data set is the demo's."""
        return any(dataset.format in DEMO_FORMATS for dataset in self.config.datasets.values())

    def studies(self) -> list[tuple[str, str]]:
        """Return each data set and model whose pairs are judged."""
        return [
            (name, model)
            for name, dataset in self.datasets.items()
            for model in dataset.models
            if dataset.under(model).folds
        ]

    def networks(self) -> dict[str, Weights | None]:
        """Return the weights of each detector and model in use; None if its library holds them."""
        weights: dict[str, Weights | None] = {}
        for dataset in self.datasets.values():
            if dataset.detector in DETECTORS:
                weights[dataset.detector] = DETECTORS[dataset.detector].weights
            for model in dataset.models:
                if dataset.under(model).gives == "photos":
                    weights[model] = model_record(model, self.config.models).weights
        return weights

    @classmethod
    def load(cls, results: Path) -> "Plan":
        """Read the plan that the main process saved."""
        return cls.of(json.loads((results / PLAN).read_bytes()))

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "Plan":
        """Rebuild a plan from plain values."""
        datasets = {name: DatasetPlan.of(dataset) for name, dataset in plain["datasets"].items()}
        return replace(cls(**plain), config=Config.of(plain["config"]), datasets=datasets)

    def as_json(self) -> dict[str, Any]:
        """Return the plain values that `of` takes."""
        plain = {part.name: getattr(self, part.name) for part in fields(self)}
        datasets = {name: asdict(dataset) for name, dataset in self.datasets.items()}
        return plain | {"config": self.config.as_json, "datasets": datasets}
