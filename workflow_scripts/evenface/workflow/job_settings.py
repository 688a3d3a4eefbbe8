"""The params of rules that take more than a line to work out. Each is a function of a `Job`."""

import os
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from evenface.analyses import Analysis, Part, registry, shipping_settings
from evenface.calibrators.catalogue import entry_of
from evenface.callers.environment import user_python
from evenface.callers.settings import SCALE_KEYS
from evenface.data.breakdown_settings import BEARD_AREA, BreakdownSettings
from evenface.data.formats import DEMO_FORMATS
from evenface.faces.columns import CONDITIONS
from evenface.faces.records import DETECTORS, NO_DETECTOR
from evenface.faces.user_models import model_record
from evenface.util.names import RAW
from evenface.workflow.checksums import checksum
from evenface.workflow.job import Job
from evenface.workflow.params import UserFile
from evenface.workflow.resources import runs_networks

ONNX_MODULES = {"evenface.faces.networks.onnx", "evenface.faces.detectors.retinaface_mobilenet"}
SCIPY = ("scipy.sparse", "scipy.linalg", "scipy.optimize", "scipy.stats")
"""What scikit-learn imports. No job starts while the fork server imports, so it goes in parts."""

# Networks


def network_name(job: Job) -> str:
    """Return the job's model, or else its data set's detector."""
    return (
        job.wildcards.get("network")
        or job.wildcards.get("model")
        or job.settings.detector
        or NO_DETECTOR
    )


def own_models(job: Job) -> dict[str, Any]:
    """Return the config's definition of the job's network, if it is not a built-in one."""
    defined = job.plan.config.models.items()
    return {name: model for name, model in defined if name == network_name(job)}


def only_for_demos(job: Job) -> bool:
    """Tell whether a packaged copy of the weights will do, so that the demo needs no download."""
    return all(
        settings.format in DEMO_FORMATS
        for settings in job.plan.config.datasets.values()
        if network_name(job) in (settings.detector, *settings.models)
    )


def network_modules(job: Job) -> list[str]:
    """Return the module that loads the job's network."""
    if (name := network_name(job)) in DETECTORS:
        return [f"evenface.faces.detectors.{DETECTORS[name].module}"]
    if name == NO_DETECTOR:
        return []
    return [f"evenface.faces.networks.{model_record(name, own_models(job)).module}"]


def use_of_torch(rule: str, job: Job) -> str | None:
    """Name what a job of the networks' environment needs torch for, if anything."""
    if calibrator := job.wildcards.get("calibrator"):
        return f"The calibrator `{calibrator}`"
    if rule in ("train", "score_beards"):
        return "The facial-hair classifier"
    if rule in ("detect", "embed") and {*network_modules(job)} - ONNX_MODULES:
        return f"A study of photos with `{network_name(job)}`"
    return "`device: cuda`" if rule == "embed" and needs_cuda(job) else None


def weights_checksum(job: Job) -> str | None:
    """Return that of the network's weights. Of a file yet to be fetched, the one it will have."""
    if weights := job.plan.networks()[job["network"]]:
        return checksum(weights.local_file(Path(job.config.weights_dir))) or weights.sha256
    return None


def packed_dataset(job: Job) -> dict[str, str]:
    """Return the format of a data set whose photos a job makes, and the files that hold them."""
    files = {key: UserFile(job.settings.files[key]) for key in job.format.required}
    return {"format": job.settings.format, **files}


def needs_cuda(job: Job) -> bool:
    """Tell whether the config insists on a GPU, and has work for one."""
    return job.config.device == "cuda" and runs_networks(job.plan)


def runs_onnx(job: Job) -> bool:
    """Tell whether any model of the plan runs in ONNX Runtime."""
    return any(
        model_record(name, job.config.models).module == "onnx"
        for name in job.plan.networks()
        if name not in DETECTORS
    )


def gpu_capabilities(job: Job) -> str:
    """Return the compute capabilities that the user has given for the cluster's GPUs."""
    return os.environ.get("EVENFACE_GPU_CAPABILITY", "")


# Called models


def called_model(job: Job) -> dict[str, Any]:
    """Return the job's model, with the interpreter that the run has found for it."""
    assert job.called is not None
    return asdict(replace(job.called, python=user_python(job.called.python)))


def calling_threads(job: Job) -> int:
    """Return the cores to ask for. Many workers are meant for a service, and mostly wait."""
    return min(job.called.workers, 8) if job.called else 1


def matcher_settings(job: Job) -> dict[str, Any]:
    """Return the data set's keys that choose a matcher's pairs, and that judge its scores."""
    keys = "format", "folds", "impostors", "confirm", "match_rule_is_default", "no_failed_scores"
    return {key: getattr(job.settings, key) for key in (*keys, *SCALE_KEYS, "thresholds")}


# Calibrators


def calibrator_modules(job: Job) -> list[str]:
    """Return the calibrator's module, and the libraries that it imports only when it fits."""
    libraries = [*SCIPY, "betacal"]
    if job.calibrator.needs_embeddings:
        libraries += ["sklearn.cluster", "sklearn.neural_network"]
    return [f"evenface.calibrators.methods.{job.calibrator.module}", *libraries]


def shipping_analyses(job: Job) -> dict[str, dict[str, Any]]:
    """Return the settings of each analysis that adds to the saved calibrator."""
    return shipping_settings(job.analysis_keys)


def shipping_modules(job: Job) -> list[str]:
    """Return the calibrator's modules, and those with which the analyses add to its file."""
    additions = [registry()[name].module_name("shipping") for name in shipping_analyses(job)]
    return [*calibrator_modules(job), *additions]


def alignment(job: Job) -> dict[str, str | None]:
    """Return how the faces were found, which a saved calibrator needs to score new photos."""
    if job.called:
        return {**job.called.record}
    if not job.settings.detector:
        return {}
    return {key: getattr(job.settings, key) for key in ("detector", "crop_template", "face")}


# Analyses


class ColumnsRead(NamedTuple):
    """Which kinds of column of the photos a job reads."""

    of_the_user: bool
    conditions: bool
    beard_area: bool


def columns_read(job: Job, reads: Collection[Part], method: str | None) -> ColumnsRead:
    """Return those of a job that reads these parts of a study, for one method or for all."""
    names: set[str] = set()
    if "attributes" in reads:
        names.update(job.settings.breakdown_columns)
    if "columns" in reads:
        names.update(job.settings.named_columns)
    calibrators = job.dataset.calibrators if {"photos", "calibrators"} <= {*reads} else ()
    to_score = any(
        entry_of(name).reads_conditions for name in calibrators if method in (None, name)
    )
    conditions = "conditions" in reads or to_score or not names.isdisjoint(CONDITIONS)
    return ColumnsRead(bool(names), conditions, BEARD_AREA in names)


def counting(job: Job, analysis: Analysis) -> dict[str, Any] | None:
    """Return which pairs are counted and at which thresholds, if the analysis counts any."""
    raw = analysis.scope != "dataset" and job.wildcards.get("method", RAW) == RAW
    return job.counting(raw) if "photos" in analysis.reads else None


def breakdown_settings(job: Job, analysis: Analysis) -> dict[str, Any] | None:
    """Return how pairs are broken down by the photos' columns, if the analysis reads any."""
    breaks_down = {"attributes", "columns"}.intersection(analysis.reads)
    return asdict(BreakdownSettings.of(job.settings)) if breaks_down else None


# Facial hair


def classifier_threads(job: Job) -> int:
    """Return the threads that a classifier can use. The demo's is too small to gain by more."""
    return 1 if job.variant.demo else 8


def training_settings(job: Job) -> dict[str, Any]:
    """Return the variant's settings, without the one that only its evaluation reads."""
    return {
        key: value for key, value in job.variant.as_json().items() if key != "consistency_images"
    }


def training_digests(job: Job) -> dict[str, str]:
    """Return texts that change with any photo or label that training reads."""
    digests = job.plan.split_digests[job["variant"]]
    return {split: digests[split] for split in ("train", "val") if split in digests}


def first_weights(job: Job) -> str | Path:
    """Return the user's own classifier, or else where a copy of the backbone's weights may lie."""
    backbone = Path(job.config.weights_dir, f"{job.variant.backbone}.safetensors")
    return job.variant.weights or backbone


def beard_studies(job: Job) -> dict[str, dict[str, Any]]:
    """Return the keys of each beard study of the job's data set."""
    return {name: asdict(study) for name, study in job.beard_studies.items()}


def sources_of_areas(job: Job) -> dict[str, dict[str, Any]]:
    """Return where each beard study of the job's data set takes its areas from."""
    return {
        name: {
            "scored_for": job.dataset.beard_studies[name],
            "min_confidence": study.min_confidence,
            "table": UserFile.of(study.beard_areas),
            "true_areas": UserFile.of(study.true_areas),
        }
        for name, study in job.beard_studies.items()
    }


# The report


def _wording_modules() -> list[str]:
    """Return the modules that hold the analyses' sections, findings and checks."""
    analyses = registry().values()
    sections = [analysis.module_name("sections") for analysis in analyses]
    findings = [analysis.module_name("findings") for analysis in analyses if analysis.findings]
    checks = [analysis.module_name("checks") for analysis in analyses if analysis.checks]
    return sections + findings + checks


def drawing_modules(job: Job) -> list[str]:
    """Return the analyses, and the modules that are imported only once a figure is drawn."""
    return [
        *_wording_modules(),
        *("matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf", "fontTools.subset"),
    ]


def reporting_modules(job: Job) -> list[str]:
    """Return what the report takes its findings from, and its templates."""
    return [*_wording_modules(), "report/templates/"]


def standalone_studies(job: Job) -> dict[str, dict[str, Any]]:
    """Return, for each analysis, the settings of its standalone studies of the job's data set."""
    return {
        analysis.name: {
            name: study
            for name, study in analysis.studies_in(job.config.as_json).items()
            if study["dataset"] == job["dataset"]
        }
        for analysis in registry().values()
        if analysis.scope == "standalone"
    }


def explored_studies(job: Job) -> list[tuple[str, str, bool, list[str]]]:
    """Return each study's data set and model, whether it has cosines, and its systems' groups."""
    datasets = job.plan.datasets
    return [
        (
            name,
            model,
            datasets[name].under(model).gives != "scores",
            datasets[name].groups_of_systems,
        )
        for name, model in job.plan.studies()
    ]


def folders_of_tables(job: Job) -> list[tuple[str, str]]:
    """Return each data set, with its own folder and with that of each of its models."""
    datasets = job.plan.datasets.items()
    return [(name, folder) for name, dataset in datasets for folder in ("", *dataset.models)]
