"""From config files to a run. Only `Run.begin` writes, so a dry run leaves no trace."""

import json
import posixpath
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from evenface.anonymity.columns import name_columns, name_notes
from evenface.config.load import PATH_KEYS, load_config
from evenface.config.systems import each_system
from evenface.datasets.breakdowns import check_beard_areas, own_columns
from evenface.datasets.formats import FORMATS, read_dataset
from evenface.datasets.records import Dataset
from evenface.datasets.systems import read_systems
from evenface.errors import InputError, about, without_traceback
from evenface.files import write_if_changed
from evenface.notes import anonymous, prefixed
from evenface.protocol.folds import check_enough
from evenface.protocol.limits import check_pair_count
from evenface.workflow import (
    checks,
    checksums,
    facial_hair,
    inputs,
    leftovers,
    lock,
    passing_on,
    source,
)
from evenface.workflow.checksums import checksum, checksum_of, recall
from evenface.workflow.plan import EXTERNAL, PLAN, DatasetPlan, Plan
from evenface.workflow.schedule import Schedule


@without_traceback("reading the config and its data sets")
def start(
    files: Sequence[str | Path], overrides: Mapping[str, Any], main_process: bool
) -> Schedule:
    """Return the jobs. Bad input ends the process with its message, and changes no result."""
    config = load_config(files, overrides)
    if main_process:
        return Run(config)
    lock.claim_for_job(Path(config["results_dir"]))
    return Schedule(Plan.load(Path(config["results_dir"])))


class Run(Schedule):
    """The schedule of the main process, which reads and checks every data set."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.plan = plan = Plan(config, {})
        self.unwritten: dict[str, bytes] = {}
        """What the jobs need on the disk before they start, by its path among the results."""
        lock.hold(plan.results, create=False)
        checksums.load(plan.results)
        read = {}
        for name in config["datasets"]:
            with about(f"data set '{name}'"):
                if dataset := self._enter(name):
                    read[name] = dataset
        facial_hair.plan_studies(plan, read)
        facial_hair.plan_classifiers(plan)
        plan.files = _checksums(path for path, _ in inputs.named_inputs(plan))
        for own in config.get("custom_calibrators", {}).values():
            plan.files |= own["sha256"]
        inputs.check_apart(plan, read)
        for name, planned in plan.datasets.items():
            for note in planned.notes:
                print(f"evenface: data set '{name}': {note}", file=sys.stderr)
        for note in plan.notes:
            print(f"evenface: {note}", file=sys.stderr)
        self.unwritten |= passing_on.anonymise(plan)
        super().__init__(plan)
        self.unwritten |= self.settings() | {PLAN: json.dumps(asdict(plan), indent=1).encode()}

    def _enter(self, name: str) -> Dataset | None:
        """Plan a data set, and return it unless the last run's reading of it still stands."""
        plan, config, folder = self.plan, self.plan.config, self.plan.results / name / "inputs"
        settings, key = config["datasets"][name], _key_of_reading(name, config)
        last = recall(folder / "reading.json")
        kept = last.get("tables", {}).items()
        if key and last.get("key") == key and all(checksum(folder / n) == was for n, was in kept):
            plan.datasets[name] = DatasetPlan.of(last["plan"])
            return None
        if "systems" in settings:
            dataset, (planned, tables) = Dataset([]), _plan_systems(name, config)
        else:
            dataset = read_dataset(settings, config["seed"])
            check_beard_areas(dataset, settings, _for_beards(name, config))
            tables = inputs.tables(dataset, own_columns(dataset, settings))
            planned = _plan_dataset(name, settings, dataset, config)
        plan.datasets[name] = planned
        if planned.gives == "photos":
            lists = inputs.photo_lists(dataset, folder, config["photos_per_job"], not planned.made)
            planned.shards = [Path(file).stem for file in lists]
            tables |= lists
        reworded = config["report"].get("anonymise") and anonymous(planned.notes) != planned.notes
        if key and not reworded:  # JSON keeps only one wording of a note
            written = {file: checksum_of(content) for file, content in tables.items()}
            reading = {"key": key, "tables": written, "plan": asdict(planned)}
            tables["reading.json"] = json.dumps(reading, indent=1).encode()
        for file, content in tables.items():
            self.unwritten[posixpath.normpath(f"{name}/inputs/{file}")] = content
        return dataset

    @without_traceback("starting the run")
    def begin(self, executes: bool) -> set[str]:
        """Return the outputs that are out of date. If jobs will run, write what they read."""
        results = self.plan.results
        if executes:
            lock.claim_for_run(results)
            passing_on.clear_earlier(self.plan, self.everything.outputs)
            for name, dataset in self.plan.datasets.items():
                folders = [name, *(f"{name}/{system}" for system in dataset.systems)]
                if any(inputs.loses_photos(results, own, self.unwritten) for own in folders):
                    leftovers.note_removal(results / name)
            while self.unwritten:
                file, content = self.unwritten.popitem()
                write_if_changed(results / file, content)
            for name, dataset in self.plan.datasets.items():
                inputs.remove_other_lists(results / name / "inputs", dataset.shards)
        outdated = self.outdated(self.unwritten)
        if executes:
            checksums.save(results)
        return outdated

    @without_traceback("ending the run")
    def end(self) -> None:
        """Clear up after the jobs, whether or not they succeeded."""
        leftovers.sweep(self.plan, self.everything.outputs, self.outdated({}))
        checksums.save(self.plan.results)


def _key_of_reading(name: str, config: Mapping[str, Any]) -> str | None:
    """Return a checksum of all that a data set's tables and notes depend on.

    There is none if it must be read anyway: to look at its photos, or for a beard study.
    """
    settings = config["datasets"][name]
    if FORMATS[settings["format"]].gives == "photos" or _for_beards(name, config):
        return None
    files = _checksums(own[key] for own in each_system(settings) for key in PATH_KEYS if key in own)
    readers = (f"evenface.datasets.{kind.module}" for kind in FORMATS.values())
    return checksum_of([config, files, source.digest(__name__, *readers)])


def _checksums(paths: Iterable[str]) -> dict[str, str]:
    return {path: checksum(path) for path in paths if Path(path).is_file()}


def _for_beards(name: str, config: Mapping[str, Any]) -> bool:
    return any(study["dataset"] == name for study in config["facial_hair"]["studies"].values())


def _plan_systems(name: str, config: Mapping[str, Any]) -> tuple[DatasetPlan, dict[str, bytes]]:
    """Plan each system, and return their tables by their paths from the data set's `inputs`."""
    systems, plans, tables = config["datasets"][name]["systems"], {}, inputs.tables(Dataset([]), {})
    for system, dataset in read_systems(systems, config["seed"]).items():
        with about(f"system '{system}'"):
            settings = systems[system]
            plans[system] = replace(_plan_dataset(name, settings, dataset, config), models=[system])
            check_beard_areas(dataset, settings, studied=False)
            own = inputs.tables(dataset, own_columns(dataset, settings))
        tables |= {f"../{system}/inputs/{file}": content for file, content in own.items()}
    whole = replace(
        next(iter(plans.values())),
        models=list(plans),
        systems=plans,
        photos=sum(own.photos for own in plans.values()),
        pairs=sum(own.pairs for own in plans.values()),
        folds=min(own.folds for own in plans.values()),
        notes=[
            prefixed(f"{system}: ", note) for system, own in plans.items() for note in own.notes
        ],
    )
    return whole, tables


def _plan_dataset(
    name: str, settings: Mapping[str, Any], dataset: Dataset, config: Mapping[str, Any]
) -> DatasetPlan:
    needs_pairs = "gate" in config or any(
        map(settings.get, ("calibrators", "thresholds", "report_by"))
    )
    needs_pairs |= "search" in settings
    kind = FORMATS[settings["format"]]
    checks.check_calibrators(settings, dataset, kind.gives)
    checks.check_search(settings, dataset)
    notes = [*dataset.notes, *checks.overlap_notes(settings, config["models"])]
    if dataset.pairs:
        pairs, folds = len(dataset.pairs), max(pair.fold for pair in dataset.pairs)
    elif _for_beards(name, config) and not needs_pairs:
        pairs = folds = 0
    else:
        try:
            pairs, folds = _generated_pairs(settings, dataset, config["seed"]), settings["folds"]
        except InputError as error:
            if needs_pairs:
                raise
            pairs = folds = 0
            notes.append(f"No pairs are made. {error}")
    names = name_columns(dataset, settings, config["report"])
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
        notes=notes + name_notes(names),
        name_columns=names,
    )


def _generated_pairs(settings: Mapping[str, Any], dataset: Dataset, seed: int) -> int:
    """Return the most pairs that the photos can give, or refuse too few."""
    counts, probes = dataset.counts()
    check_enough(counts.elements(), settings["folds"], seed, probes)
    cap = settings["max_genuine_per_identity"]
    return check_pair_count(counts, cap, settings["impostors"], probes)
