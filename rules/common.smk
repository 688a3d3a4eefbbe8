# Loads the plan, and works out each job's inputs from it.

import re
import shlex
import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
SOURCE = ROOT / "workflow_scripts"
sys.path.insert(0, str(SOURCE))

from evenface.calibrators.catalogue import CALIBRATORS
from evenface.core.names import RAW
from evenface.faces.records import NO_DETECTOR
from evenface.workflow.plan import EXTERNAL
from evenface.workflow.start import start

# A user's config replaces the demo's, where `configfile:` would merge the two.
PLAN = start(
    workflow.overwrite_configfiles or [ROOT / "config.yaml"],
    workflow.config_settings.config,
    workflow.is_main_process,
)

RESULTS = str(PLAN.results)
SETTINGS = f"{RESULTS}/work/settings"
LOGS = f"{RESULTS}/logs"
BENCHMARKS = f"{RESULTS}/benchmarks"
DATASET = f"{RESULTS}/{{dataset}}"
STUDY = f"{DATASET}/{{model}}"
NETWORKS = str(ROOT / "envs" / "networks.yaml")
STATISTICS = str(ROOT / "envs" / "statistics.yaml")

# Every rule's command starts with `step`, a shell function that runs a module of
# evenface.steps and copies what it prints to the log, which is its first argument.
shell.prefix(
    "set -euo pipefail; step() {{ PYTHONPATH="
    + shlex.quote(str(SOURCE))
    + " python -P -m evenface.steps "
    + shlex.quote(RESULTS)
    + ' "${{@:2}}" 2>&1 | tee "$1" >&2; }}; '
)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=one_of(PLAN.datasets),
    model=one_of(model for plan in PLAN.datasets.values() for model in plan.models),
    calibrator=one_of(CALIBRATORS),
    method=one_of([RAW, *CALIBRATORS]),
    variant=one_of(PLAN.variants),
    study=one_of(PLAN.config["facial_hair"]["studies"]),
    fold=r"\d+",
    shard=r"\d+-of-\d+",


def plan_of(wildcards):
    return PLAN.datasets[wildcards.dataset]


def filled(pattern):
    """Return a function of the wildcards, for a path that is neither input nor output."""
    return lambda wildcards: pattern.format(**wildcards)


def each(pattern, wildcards, **values):
    return expand(pattern, **{**wildcards, **values})


def made_photos(wildcards):
    return each(f"{DATASET}/work/photos", wildcards) if plan_of(wildcards).made else []


def detector_receipt(wildcards):
    detector = plan_of(wildcards).detector
    return [] if detector == NO_DETECTOR else f"{RESULTS}/work/weights/{detector}.json"


def landmark_shards(wildcards):
    shards = plan_of(wildcards).shards
    return each(f"{DATASET}/work/landmarks/{{shard}}.parquet", wildcards, shard=shards)


def embedding_shards(wildcards):
    shards = plan_of(wildcards).shards
    return each(f"{STUDY}/work/embeddings/{{shard}}.h5", wildcards, shard=shards)


def embeddings_if_any(wildcards):
    if plan_of(wildcards).gives == "scores":
        return []
    return each(f"{STUDY}/embeddings.h5", wildcards)


def embeddings_if_needed(wildcards):
    needed = CALIBRATORS[wildcards.calibrator].needs_embeddings
    return embeddings_if_any(wildcards) if needed else []


def calibrator_environment(wildcards):
    return NETWORKS if CALIBRATORS[wildcards.calibrator].needs_torch else STATISTICS


def fold_files(pattern, calibrators=None):
    """Return a function that lists a file for each fold, and each in that list of the plan."""

    def files(wildcards):
        plan = plan_of(wildcards)
        names = getattr(plan, calibrators) if calibrators else [wildcards.calibrator]
        return [
            pattern.format_map({**wildcards, "calibrator": name, "fold": fold})
            for name in names
            for fold in range(1, plan.folds + 1)
        ]

    return files


def folds_of_method(pattern):
    def files(wildcards):
        folds = [] if wildcards.method == RAW else range(1, plan_of(wildcards).folds + 1)
        return each(pattern, wildcards, calibrator=wildcards.method, fold=folds)

    return files


def audits_of_study(wildcards):
    methods = [RAW, *plan_of(wildcards).calibrators]
    return each(f"{STUDY}/work/audits/{{method}}", wildcards, method=methods)


def for_each_model(pattern):
    return lambda wildcards: each(pattern, wildcards, model=plan_of(wildcards).models)


def errors_if_judged(wildcards):
    files = [f"{STUDY}/label_errors.csv", f"{STUDY}/worst_errors.csv"]
    return for_each_model(files)(wildcards) if plan_of(wildcards).folds else []


def painted_if_demo(wildcards):
    return f"{RESULTS}/work/painted" if PLAN.variants[wildcards.variant]["demo"] else []


def classifier_of_study(wildcards):
    study = PLAN.config["facial_hair"]["studies"][wildcards.study]
    return study.get("weights") or f"{RESULTS}/facial_hair/{study['classifier']}/weights.safetensors"


def scored_beards(wildcards):
    plan, studies = plan_of(wildcards), PLAN.config["facial_hair"]["studies"]
    scored = {name for name in plan.beard_studies.values() if "beard_areas" not in studies[name]}
    pattern = f"{DATASET}/work/beards/{{study}}/{{shard}}.parquet"
    return each(pattern, wildcards, study=sorted(scored), shard=plan.shards)


def beard_areas_if_any(wildcards):
    return each(f"{DATASET}/beard_areas.csv", wildcards) if plan_of(wildcards).beard_studies else []


def study_results(wildcards):
    return results_of(wildcards.dataset, wildcards.model, "calibration", "beards")
