"""From config files to a plan, with the inputs of its jobs on the disk."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evenface.config.load import load_config
from evenface.datasets.breakdowns import breakdowns
from evenface.datasets.formats import FORMATS, read_dataset
from evenface.datasets.records import Dataset
from evenface.errors import InputError
from evenface.protocol.folds import check_enough
from evenface.protocol.limits import check_pair_count
from evenface.workflow import checks, facial_hair, inputs, lock
from evenface.workflow.plan import EXTERNAL, DatasetPlan, Plan
from evenface.workflow.schedule import Schedule


def start(files: Sequence[str | Path], overrides: Mapping[str, Any], main_process: bool) -> Plan:
    """Return the plan. Bad input ends the process with its message, and changes no result."""
    try:
        config = load_config(files, overrides)
        if main_process:
            return make_plan(config)
        lock.claim_for_job(Path(config["results_dir"]))
        return Plan.load(Path(config["results_dir"]))
    except (InputError, OSError) as error:
        sys.exit(f"\nevenface: {error}\n")


def make_plan(config: dict[str, Any]) -> Plan:
    """Read and check every data set, then write what the jobs read."""
    plan, read, values = Plan(config, {}), {}, {}
    for name, settings in config["datasets"].items():
        try:
            read[name] = read_dataset(settings, config["seed"])
            values[name] = breakdowns(read[name], settings)
            plan.datasets[name] = _plan_dataset(name, read[name], config)
        except InputError as error:
            raise InputError(f"data set '{name}': {error}") from error
    facial_hair.plan_studies(plan, read)
    facial_hair.plan_classifiers(plan)
    plan.files = inputs.stamps_of_named_files(plan)
    inputs.check_apart(plan, read)
    lock.claim_for_run(plan.results)
    for name, dataset in plan.datasets.items():
        folder = plan.results / name / "inputs"
        inputs.write_tables(read[name], folder)
        inputs.write_breakdowns(values[name], folder)
        if dataset.gives == "photos":
            dataset.shards = inputs.write_photo_lists(
                read[name].photos, folder / "photos", config["photos_per_job"], not dataset.made
            )
        for note in dataset.notes:
            print(f"evenface: data set '{name}': {note}", file=sys.stderr)
    for note in plan.notes:
        print(f"evenface: {note}", file=sys.stderr)
    Schedule(plan).write_settings()
    plan.save()
    return plan


def _plan_dataset(name: str, dataset: Dataset, config: Mapping[str, Any]) -> DatasetPlan:
    settings = config["datasets"][name]
    for_beards = any(one["dataset"] == name for one in config["facial_hair"]["studies"].values())
    needs_pairs = "gate" in config or any(
        map(settings.get, ("calibrators", "thresholds", "report_by"))
    )
    kind = FORMATS[settings["format"]]
    checks.check_calibrators(settings, dataset, kind.gives)
    notes = [*dataset.notes, *checks.overlap_notes(settings, config["models"])]
    if dataset.pairs:
        pairs, folds = len(dataset.pairs), max(pair.fold for pair in dataset.pairs)
    elif for_beards and not needs_pairs:
        pairs = folds = 0
    else:
        try:
            pairs, folds = _generated_pairs(settings, dataset, config["seed"]), settings["folds"]
        except InputError as error:
            if needs_pairs:
                raise
            pairs = folds = 0
            notes.append(f"No pairs are made. {error}")
    return DatasetPlan(
        gives=kind.gives,
        models=settings.get("models", [EXTERNAL]),
        calibrators=settings["calibrators"],
        per_group_fits=settings["per_group_fits"],
        photos=len(dataset.photos),
        pairs=pairs,
        folds=folds,
        listed=bool(dataset.pairs),
        made=kind.made_by is not None,
        detector=settings.get("detector"),
        notes=notes,
    )


def _generated_pairs(settings: Mapping[str, Any], dataset: Dataset, seed: int) -> int:
    """Return the most pairs that the photos can give, or refuse too few."""
    labels = [(photo.identity, photo.group) for photo in dataset.photos]
    check_enough(labels, settings["folds"], seed)
    check_pair_count(Counter(labels), settings["max_genuine_per_identity"], settings["impostors"])
    sizes = Counter(identity for identity, _ in labels).values()
    kinds = 3 if settings["impostors"] == "any" else 2
    return kinds * sum(min(n * (n - 1) // 2, settings["max_genuine_per_identity"]) for n in sizes)
