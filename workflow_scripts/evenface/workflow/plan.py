"""The shape of a run: all that the rules need to know, small enough for every job to read."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evenface.faces.records import DETECTORS, Weights
from evenface.faces.user_models import model_record

EXTERNAL = "external"
"""The name of the model behind a user's own embeddings or scores."""

PLAN = "work/plan.json"
DEMO_FORMATS = ("demo", "demo_beards")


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
    made: bool = False
    """Whether a job makes its photos."""
    detector: str | None = None
    shards: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    beard_studies: dict[str, str] = field(default_factory=dict)
    """For each study, the first one that has the same source of beard areas."""
    systems: dict[str, "DatasetPlan"] = field(default_factory=dict)
    """If its models are systems, the plan of each, as if that were a data set of its own."""
    name_columns: list[str] = field(default_factory=list)
    """With `report.anonymise`, the columns whose values get pseudonyms."""

    def under(self, model: str | None) -> "DatasetPlan":
        """Return the data set as one of its models has it."""
        return self.systems.get(model or "", self)

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "DatasetPlan":
        """Rebuild it from plain values."""
        systems = {name: cls(**own) for name, own in plain.get("systems", {}).items()}
        return replace(cls(**plain), systems=systems)


@dataclass
class Plan:
    """A checked config, and what its data sets turned out to hold."""

    config: dict[str, Any]
    datasets: dict[str, DatasetPlan]
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The settings of each facial-hair classifier."""
    notes: list[str] = field(default_factory=list)
    """On the photos that those are trained on."""
    split_digests: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each classifier and split, a text that changes with any of its photos or labels."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that the config names."""
    gpu_seen: bool = False
    """Whether `device: auto` has a GPU to choose. It is asked only if there is a beard study."""

    @property
    def results(self) -> Path:
        """The folder of results."""
        return Path(self.config["results_dir"])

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
        found: dict[str, Weights | None] = {}
        for dataset in self.datasets.values():
            if dataset.detector in DETECTORS:
                found[dataset.detector] = DETECTORS[dataset.detector].weights
            for model in dataset.models if dataset.gives == "photos" else ():
                found[model] = model_record(model, self.config["models"]).weights
        return found

    @classmethod
    def load(cls, results: Path) -> "Plan":
        """Read the plan that the main process saved."""
        return cls.of(json.loads((results / PLAN).read_bytes()))

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "Plan":
        """Rebuild a plan from plain values."""
        datasets = {name: DatasetPlan.of(fields) for name, fields in plain["datasets"].items()}
        return replace(cls(**plain), datasets=datasets)
