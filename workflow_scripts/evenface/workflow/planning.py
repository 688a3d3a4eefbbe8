"""From a checked config to a plan. Nothing is written, so a dry run leaves no trace."""

import json
import posixpath
import sys
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from evenface.analyses import asked_for, precheck, registry
from evenface.callers import answers
from evenface.callers.forecast import check_place, forecast, sampling_note
from evenface.config import dataset_checks
from evenface.config.settings import Config
from evenface.data.breakdown_settings import check_beard_areas
from evenface.data.folds import check_enough
from evenface.data.formats import FORMATS, read_dataset
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.size_limits import check_pair_count
from evenface.data.systems import read_systems
from evenface.errors import InputError, about
from evenface.exhibits.group_colours import groups_of
from evenface.report.disclosure import disclosure
from evenface.util.files import unchanged
from evenface.util.names import EXTERNAL
from evenface.util.notes import QUOTED, anonymous, prefixed, quoting
from evenface.workflow import (
    anonymising,
    checksums,
    facial_hair,
    inputs,
    lock,
    ownership,
    source,
    stored_detector,
)
from evenface.workflow.checksums import checksum, checksum_of, recall
from evenface.workflow.plan import DatasetPlan, Plan


class Planning:
    """Reads and checks every data set of a config, and holds the tables that jobs will read."""

    def __init__(self, config: Config) -> None:
        self.plan = plan = Plan(config, {})
        self.unwritten: dict[str, bytes] = {}
        """What the jobs need on the disk before they start, by its path among the results."""
        lock.hold(plan.results, create=False)
        checksums.load(plan.results)
        read = {}
        with unchanged(path for path, _ in inputs.named_inputs(plan) if Path(path).is_file()):
            for name, settings in config.datasets.items():
                with about(f"data set '{name}'"):
                    stored_detector.check_stored_detector(settings, plan.results, name)
                    if dataset := self._enter(name):
                        read[name] = dataset
            facial_hair.plan_studies(plan, read)
            facial_hair.plan_classifiers(plan)
            plan.files = _checksums(path for path, _ in inputs.named_inputs(plan))
        for calibrator in config.custom_calibrators.values():
            plan.files |= calibrator["sha256"]
        inputs.check_apart(plan, read)
        ownership.check_folder(plan.results)
        for name, planned in plan.datasets.items():
            for note in [*planned.notes, *planned.disclosure.get("notes", ())]:
                print(f"evenface: data set '{name}': {note}", file=sys.stderr)
        for note in plan.notes:
            print(f"evenface: {note}", file=sys.stderr)
        self.unwritten |= anonymising.anonymise(plan)

    def _enter(self, name: str) -> Dataset | None:
        """Plan a data set, and return it unless the last run's reading of it still stands."""
        plan, config, folder = self.plan, self.plan.config, self.plan.results / name / "inputs"
        settings, key = config.datasets[name], _key_of_reading(name, config)
        last = recall(folder / "reading.json")
        kept = last.get("tables", {}).items()
        if key and last.get("key") == key and all(checksum(folder / n) == was for n, was in kept):
            plan.datasets[name] = planned = DatasetPlan.of(last["plan"])
            for part in (planned, *planned.systems.values()):
                part.notes[:] = [
                    quoting(QUOTED, note, last["wordings"][note]) for note in part.notes
                ]
            return None
        if settings.systems:
            dataset, (planned, tables) = Dataset([]), _plan_systems(name, config)
        else:
            dataset = read_dataset(settings, config.seed)
            check_beard_areas(dataset, settings, _for_beards(name, config))
            tables = inputs.tables_of(dataset, settings)
            planned = _plan_dataset(name, dataset, config)
            planned.disclosure = _disclosure([(dataset, settings)], config)
            planned.called = {
                model: _plan_called(name, dataset, config, model) for model in settings.called
            }
        plan.datasets[name] = planned
        if planned.gives == "photos":
            lists = inputs.photo_lists(dataset, folder, config.photos_per_job, not planned.made)
            planned.shards = [Path(file).stem for file in lists]
            tables |= lists
        if key:
            written = {file: checksum_of(content) for file, content in tables.items()}
            reading: dict[str, Any] = {"key": key, "tables": written, "plan": asdict(planned)}
            notes = [note for part in (planned, *planned.systems.values()) for note in part.notes]
            reading["wordings"] = dict(zip(notes, anonymous(notes), strict=True))
            tables["reading.json"] = json.dumps(reading, indent=1).encode()
        for file, content in tables.items():
            self.unwritten[posixpath.normpath(f"{name}/inputs/{file}")] = content
        return dataset


def _key_of_reading(name: str, config: Config) -> str | None:
    """Return a checksum of all that a data set's tables and notes depend on.

    There is none if it must be read anyway: to look at its photos, or for a beard study.
    """
    settings = config.datasets[name]
    if FORMATS[settings.format].gives == "photos" or _for_beards(name, config):
        return None
    files = _checksums(path for system in settings.each_system() for path in system.files.values())
    readers = (f"evenface.data.formats.{kind.module}" for kind in FORMATS.values())
    checks = (
        analysis.module_name("precheck") for analysis in registry().values() if analysis.precheck
    )
    return checksum_of([config.as_json, files, source.digest(__name__, *readers, *checks)])


def _checksums(paths: Iterable[str]) -> dict[str, str]:
    return {path: checksum(path) for path in paths if Path(path).is_file()}


def _for_beards(name: str, config: Config) -> bool:
    return any(study.dataset == name for study in config.facial_hair.studies.values())


def _disclosure(
    systems: Iterable[tuple[Dataset, DatasetSettings]], config: Config
) -> dict[str, Any]:
    return asdict(disclosure(systems, config.report)) if config.report.anonymised else {}


def _plan_systems(name: str, config: Config) -> tuple[DatasetPlan, dict[str, bytes]]:
    """Plan each system, and return their tables by their paths from the data set's `inputs`."""
    systems, plans, tables = config.datasets[name].systems, {}, inputs.tables(Dataset([]), {})
    read = read_systems(systems, config.seed)
    for system, dataset in read.items():
        with about(f"system '{system}'"):
            settings = systems[system]
            plans[system] = replace(_plan_dataset(name, dataset, config, system), models=[system])
            check_beard_areas(dataset, settings, studied=False)
            its_tables = inputs.tables_of(dataset, settings)
        tables |= {f"../{system}/inputs/{file}": content for file, content in its_tables.items()}
    whole = replace(
        next(iter(plans.values())),
        models=list(plans),
        systems=plans,
        groups_of_systems=groups_of(read.values()),
        disclosure=_disclosure([(read[system], systems[system]) for system in read], config),
        photos=sum(part.photos for part in plans.values()),
        pairs=sum(part.pairs for part in plans.values()),
        folds=min(part.folds for part in plans.values()),
        notes=[
            prefixed(f"{system}: ", note) for system, part in plans.items() for note in part.notes
        ],
    )
    return whole, tables


def _plan_called(name: str, dataset: Dataset, config: Config, model: str) -> DatasetPlan:
    """Plan a model with `embed` or `compare`, and say on the terminal what it will be asked."""
    called, settings = config.called_model(model), config.datasets[name].under(model)
    with about(f"model '{model}'"):
        planned = replace(_plan_dataset(name, dataset, config, model), models=[model])
        check_place(called)
        if planned.gives == "scores":
            if not planned.folds:
                raise InputError(f"it has nothing to compare. {planned.notes[-1]}")
            planned.pairs = called.most_pairs
            planned.notes.append(sampling_note(called))
        store = Path(config.results_dir, name, model, "store", answers.FOLDER)
        text = forecast(dataset, settings, called, config.seed, store, min(config.target_fmr))
    print(f"evenface: data set '{name}': model '{model}': {text}", file=sys.stderr)
    return planned


def _plan_dataset(
    name: str, dataset: Dataset, config: Config, system: str | None = None
) -> DatasetPlan:
    settings, analysis_keys = (
        config.datasets[name].under(system),
        config.analysis_keys(name, system),
    )
    needs_pairs = any((config.gate, settings.calibrators, settings.thresholds, settings.report_by))
    needs_pairs |= any(analysis.precheck for analysis in asked_for(analysis_keys))
    kind, gives = FORMATS[settings.format], config.gives(name, system)
    settings, left_out = dataset_checks.with_usable_calibrators(settings, dataset, gives, config)
    precheck(dataset, analysis_keys)
    notes = [*dataset.notes, *left_out, *dataset_checks.overlap_notes(settings, config.models)]
    if dataset.pairs:
        pairs, folds = len(dataset.pairs), int(dataset.pairs.fold.max())
    elif dataset.attempts or (_for_beards(name, config) and not needs_pairs):
        pairs = folds = 0
    else:
        try:
            pairs, folds = _generated_pairs(settings, dataset, config.seed), settings.folds
        except InputError as error:
            if needs_pairs:
                raise
            pairs = folds = 0
            notes.append(f"No pairs are made. {error}")
    return DatasetPlan(
        gives=gives,
        models=[*settings.models] or [EXTERNAL],
        calibrators=[*settings.calibrators],
        per_group_fits=[*settings.per_group_fits],
        photos=len(dataset.photos),
        pairs=pairs,
        folds=folds,
        listed=bool(dataset.pairs),
        attempts=len(dataset.attempts or ()),
        made=kind.made_by is not None,
        detector=settings.detector,
        notes=notes,
    )


def _generated_pairs(settings: DatasetSettings, dataset: Dataset, seed: int) -> int:
    """Return the most pairs that the photos can give, or refuse too few."""
    counts, probes = dataset.counts()
    check_enough(counts.elements(), settings.folds, seed, probes)
    cap = settings.max_genuine_per_identity
    return check_pair_count(counts, cap, settings.impostors, probes)
