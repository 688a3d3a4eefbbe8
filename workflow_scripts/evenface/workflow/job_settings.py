"""Each job's settings, as a file among its inputs that is rewritten only when it differs.

The file also holds a digest of the job's source. Unlike Snakemake's `params`, it still causes the
right jobs to run again once `.snakemake/` is gone, or when a run starts from another folder.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evenface.calibrators.catalogue import CALIBRATORS
from evenface.config.load import PATH_KEYS
from evenface.core.names import RAW
from evenface.datasets.formats import FORMATS
from evenface.faces.records import DETECTORS, NO_DETECTOR, Weights
from evenface.faces.user_models import model_record
from evenface.files import stamp, write_if_changed
from evenface.workflow import facial_hair, source
from evenface.workflow.plan import DEMO_FORMATS, Job, Plan

PAIR_KEYS = ("folds", "max_genuine_per_identity", "impostors")


def write_all(plan: Plan, further: Iterable[Job]) -> None:
    """Write `work/settings/<wildcards>/<step>.json` for every job of the plan."""
    jobs = [*_weights(plan), *_report(plan), *further]
    for name in plan.datasets:
        jobs += [
            *_faces(plan, name),
            *_calibration(plan, name),
            *facial_hair.study_jobs(plan, name),
        ]
    for job in jobs:
        digest = source.digest(f"evenface.steps.{job.step}", *job.modules)
        file = plan.results.joinpath("work", "settings", *job.where, f"{job.step}.json")
        write_if_changed(file, json.dumps({**job.values, "source": digest}, indent=1))


def _network(plan: Plan, name: str) -> dict[str, Any]:
    """Return what a step needs to find a detector's or a model's record and weights."""
    config = plan.config
    users = [
        settings
        for settings in config["datasets"].values()
        if name in (settings.get("detector"), *settings.get("models", ()))
    ]
    return {
        "name": name,
        "own_models": {key: value for key, value in config["models"].items() if key == name},
        "weights_dir": config["weights_dir"],
        "prefer_packaged": all(settings["format"] in DEMO_FORMATS for settings in users),
    }


def _weights(plan: Plan) -> Iterator[Job]:
    networks: dict[str, Weights | None] = {}
    for dataset in plan.datasets.values():
        if dataset.detector in DETECTORS:
            networks[dataset.detector] = DETECTORS[dataset.detector].weights
        if dataset.gives == "photos":
            for model in dataset.models:
                networks[model] = model_record(model, plan.config["models"]).weights
    for name, weights in networks.items():
        own = stamp(weights.local_file(Path(plan.config["weights_dir"]))) if weights else ""
        yield Job("weights", ("work", name), {**_network(plan, name), "stamp": own})


def _faces(plan: Plan, name: str) -> Iterator[Job]:
    dataset, settings = plan.datasets[name], plan.config["datasets"][name]
    kind = FORMATS[settings["format"]]
    yield Job("faces", (name,), {"shards": dataset.shards})
    if dataset.gives == "embeddings":
        file = settings["embeddings"]
        yield Job("import_embeddings", (name,), {"file": file, "stamp": stamp(file)})
    if dataset.gives != "photos":
        return
    if kind.made_by:
        own = {key: settings[key] for key in ("format", *kind.required)}
        stamps = [stamp(settings[key]) for key in kind.required]
        values = {"module": kind.made_by, "dataset": own, "stamps": stamps}
        yield Job("make_photos", (name,), values, (kind.made_by,))
    device, detector = {"device": plan.config["device"]}, settings["detector"]
    values = {**device, "name": detector, "crop_template": settings.get("crop_template")}
    if detector == NO_DETECTOR:
        yield Job("detect", (name,), values)
    else:
        module = f"evenface.faces.detectors.{DETECTORS[detector].module}"
        yield Job("detect", (name,), values | _network(plan, detector), (module,))
    studies = plan.config["facial_hair"]["studies"]
    yield Job(
        "face_sheets",
        (name,),
        {
            "seed": plan.config["seed"],
            "beard_groups": [studies[study].get("groups") for study in dataset.beard_studies],
            "models": dataset.models,
        },
    )
    for model in dataset.models:
        module = f"evenface.faces.networks.{model_record(model, plan.config['models']).module}"
        yield Job("embed", (name, model), device | _network(plan, model), (module,))
        yield Job("gather_embeddings", (name, model), {"shards": dataset.shards})


def _calibration(plan: Plan, name: str) -> Iterator[Job]:
    config, dataset, settings = plan.config, plan.datasets[name], plan.config["datasets"][name]
    if not dataset.folds:
        return
    seed, direction = (
        {"seed": config["seed"]},
        {"higher_is_same": settings.get("higher_is_same", True)},
    )
    protocol = {key: settings[key] for key in PAIR_KEYS if key in settings and not dataset.listed}
    yield Job("pairs", (name,), {"listed": dataset.listed, **protocol, **seed})
    for calibrator in dataset.calibrators:
        entry = CALIBRATORS[calibrator]
        values = {
            "name": calibrator,
            "settings": config["calibrator_settings"][calibrator],
            "device": config["device"] if entry.needs_torch else "cpu",
            "cosine": dataset.gives != "scores",
            **seed,
        }
        where, modules = (name, calibrator), (f"evenface.calibrators.{entry.module}",)
        yield Job("calibrate", where, values, modules)
        yield Job("fit_by_group", where, values, modules)
        values |= {key: config[key] for key in ("target_fmr", "threshold_confidence")}
        values |= {**direction, "failed_scores": settings.get("failed_scores", [])}
        keys = ("detector", "crop_template") if dataset.detector else ()
        values["alignment"] = {key: settings.get(key) for key in keys}
        yield Job("ship", where, values, modules)
    judged = {key: config[key] for key in ("target_fmr", "resamples")}
    judged |= {key: settings[key] for key in ("calibrators", "per_group_fits")}
    audited = {"target_fmr": config["target_fmr"], **seed}
    audited |= {
        key: settings.get(key) for key in ("evaluation_impostors", "max_genuine_per_identity")
    }
    sign = 1 if direction["higher_is_same"] else -1
    in_use = {
        "thresholds": [sign * value for value in settings["thresholds"]],
        "inclusive": "=" in settings["match_rule"],
    }
    yield Job("audit", (name, RAW), audited | in_use)
    for calibrator in dataset.calibrators:
        yield Job("audit", (name, calibrator), audited)
    yield Job("gather_audits", (name,), {"calibrators": dataset.calibrators, **direction})
    compared = {key: config[key] for key in ("target_fmr", "resamples", "seed")}
    yield Job("compare_models", (name,), {"models": dataset.models, **compared})
    yield Job("score", (name,), direction)
    yield Job("evaluate", (name,), judged | direction | seed)


def _report(plan: Plan) -> Iterator[Job]:
    config = plan.config
    for name, dataset in plan.datasets.items():
        values = {
            "judged": bool(dataset.folds),
            "target_fmr": config["target_fmr"],
            "cosine": dataset.gives != "scores",
            "higher_is_same": config["datasets"][name].get("higher_is_same", True),
            "beard_studies": {
                s: config["facial_hair"]["studies"][s] for s in dataset.beard_studies
            },
        }
        yield Job("exhibits", (name,), values)
    named = [*config["datasets"].values(), *config["facial_hair"]["studies"].values()]
    files = {
        settings[key]: stamp(settings[key])
        for settings in [*named, *plan.variants.values()]
        for key in (*PATH_KEYS, "weights", "beard_areas", "annotations", "partition")
        if key in settings and not settings.get("demo") and Path(settings[key]).is_file()
    }
    yield Job("report", (), {"plan": asdict(plan), "files": files}, ("report/templates/",))
