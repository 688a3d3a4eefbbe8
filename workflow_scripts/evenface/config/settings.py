"""The checked config. Jobs import this, so it must not need the schema's libraries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from evenface.callers.settings import GIVES, CalledModel
from evenface.data.formats import DEMO_FORMATS, FORMATS
from evenface.data.settings import DatasetSettings
from evenface.exhibits.findings import GateSettings
from evenface.facial_hair.settings import Variant, variants
from evenface.report.settings import ReportSettings
from evenface.study.settings import Counting

AREA_SOURCES = ("classifier", "weights", "beard_areas")
"""The keys by which a beard study says where its beard areas come from. It has one of them."""


@dataclass(frozen=True, kw_only=True)
class BeardStudySettings:
    """One entry of `facial_hair.studies`. A field is the key of its name."""

    dataset: str
    reference_group: str
    groups: Sequence[str] | None = None
    fmr: float
    min_confidence: float
    threshold_from: str
    classifier: str | None = None
    weights: str | None = None
    beard_areas: str | None = None
    true_areas: str | None = None

    @property
    def area_sources(self) -> tuple[str | None, ...]:
        """The values of `AREA_SOURCES`."""
        return self.classifier, self.weights, self.beard_areas


@dataclass(frozen=True, kw_only=True)
class FacialHairSettings:
    """The config's `facial_hair`."""

    variants: Mapping[str, Variant]
    """The classifiers that `train` describes, each with its complete settings."""
    studies: Mapping[str, BeardStudySettings]

    @classmethod
    def of(cls, checked: Mapping[str, Any], results_dir: str) -> Self:
        """Build it from plain values. The demo's training set is painted among the results."""
        painted = Path(results_dir, "work", "painted")
        return cls(
            variants=variants(checked["train"], painted) if "train" in checked else {},
            studies={
                name: BeardStudySettings(**keys)
                for name, keys in checked.get("studies", {}).items()
            },
        )


@dataclass(frozen=True, kw_only=True)
class Config:
    """A field is the key of its name, with its default from `schema.yaml` filled in.

    The run's `calibrators` are not here: each data set has the list that holds for it.
    """

    results_dir: str
    weights_dir: str
    device: str
    seed: int
    target_fmr: Sequence[float]
    resamples: int
    threshold_confidence: float
    photos_per_job: int
    calibrator_settings: Mapping[str, Mapping[str, Any]]
    """By calibrator. Each one's entry in the catalogue declares its settings."""
    custom_calibrators: Mapping[str, Mapping[str, Any]]
    """What a job needs to import each of the user's classes again."""
    models: Mapping[str, Mapping[str, Any]]
    """The user's own models: see `faces.user_models.model_record`, and `called_model`."""
    report: ReportSettings
    gate: GateSettings | None
    datasets: Mapping[str, DatasetSettings]
    facial_hair: FacialHairSettings
    as_json: Mapping[str, Any]
    """The whole config in plain values, as it passes to jobs and as the report lists it."""

    @classmethod
    def of(cls, checked: Mapping[str, Any]) -> Self:
        """Build it from the plain values that the checks return, which `as_json` keeps."""
        datasets = checked["datasets"].items()
        parts: dict[str, Any] = {
            "report": ReportSettings(**checked["report"]),
            "gate": GateSettings.of(checked["gate"]) if "gate" in checked else None,
            "datasets": {name: DatasetSettings.of(keys) for name, keys in datasets},
            "facial_hair": FacialHairSettings.of(checked["facial_hair"], checked["results_dir"]),
            "as_json": checked,
        }
        plain = {key.name: checked[key.name] for key in fields(cls) if key.name not in parts}
        return cls(**plain, **parts)

    def analysis_keys(self, dataset: str, model: str | None = None) -> dict[str, Any]:
        """Return the keys from which an `Analysis` picks its settings, since it names them itself.

        A data set's keys lie over the run's, and a system's over those. What spans the systems goes
        by the first, which is the baseline.
        """
        keys = self.as_json["datasets"][dataset]
        systems = keys.get("systems", {})
        system = systems.get(model, next(iter(systems.values()), {}))
        return {**self.as_json, **keys, **system, **keys.get("called", {}).get(model, {})}

    def called_model(self, name: str) -> CalledModel:
        """Return one of `models` that has `embed` or `compare`."""
        return CalledModel.of(name, self.models[name])

    def gives(self, dataset: str, model: str | None) -> str:
        """Return where a model enters the workflow: at `photos`, `embeddings` or `scores`."""
        if model and model in self.datasets[dataset].called:
            return GIVES[self.called_model(model).kind]
        return FORMATS[self.datasets[dataset].format].gives

    def counting(self, dataset: str, model: str | None, raw: bool = True) -> Counting:
        """Return how a study's pairs are counted: for the `raw` score, or for a calibrator."""
        return Counting.of(self.datasets[dataset].under(model), self.target_fmr, self.seed, raw)

    def shows_faces(self, dataset: str) -> bool:
        """Tell whether the report shows a data set's photos. Unasked, only the demo's."""
        kind, asked = self.datasets[dataset].format, self.report.show_faces
        wanted = kind in DEMO_FORMATS if asked is None else asked
        return bool(self.datasets[dataset].detector) and wanted and not self.report.anonymise

    @property
    def models_in_use(self) -> list[str]:
        """The models that any data set of photos runs."""
        return [*dict.fromkeys(name for keys in self.datasets.values() for name in keys.models)]
