"""The facial-hair branch of the plan: its studies and classifiers, each checked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenface.config.settings import BeardStudySettings
from evenface.data.records import Dataset
from evenface.errors import InputError, about, suggest
from evenface.faces import gpus
from evenface.facial_hair import labels
from evenface.facial_hair.beard_table import read_beard_areas
from evenface.facial_hair.settings import CELEBA_LISTS, REQUIRED, Variant
from evenface.util.files import stamp
from evenface.workflow.checksums import checksum_of
from evenface.workflow.plan import Plan
from evenface.workflow.split_digests import split_digests


def plan_studies(plan: Plan, read: Mapping[str, Dataset]) -> None:
    """Check each study against its data set. Studies with one source share their beard areas."""
    first: dict[tuple[str | None, ...], str] = {}
    for name, study in plan.config.facial_hair.studies.items():
        dataset = plan.datasets[study.dataset]
        with about(f"beard study '{name}'"):
            dataset.notes += _check(study, read[study.dataset])
        source = study.dataset, *study.area_sources
        dataset.beard_studies[name] = first.setdefault(source, name)
    plan.gpu_seen = bool(first and plan.config.device == "auto" and gpus.visible())


def _check(study: BeardStudySettings, dataset: Dataset) -> list[str]:
    present = {photo.group for photo in dataset.photos}
    for group in (*(study.groups or ()), study.reference_group):
        if group not in present:
            raise InputError(f"No photo is in the group '{group}'. {suggest(group, present)}")
    if not all(photo.identity for photo in dataset.photos):
        raise InputError("Its data set names no identities, so impostor pairs cannot be told.")
    _need_weights(study.weights)
    notes = ["A beard study pairs all photos, whatever their roles."] if dataset.roles else []
    if study.beard_areas:
        notes += read_beard_areas(Path(study.beard_areas), dataset.photos)[1]
    if study.true_areas:
        notes += read_beard_areas(Path(study.true_areas), dataset.photos, "the confusion matrix")[1]
    return notes


def _need_weights(file: str | None) -> None:
    if file and not Path(file).is_file():
        raise InputError(f"There is no file {file}. Correct `weights`.")


def plan_classifiers(plan: Plan) -> None:
    """Check each variant's photos and labels, and enter their digests in the plan."""
    states: dict[tuple[Any, ...], dict[str, str]] = {}
    for name, variant in plan.variants.items():
        files = (getattr(variant, key) for key in (*REQUIRED, *CELEBA_LISTS))
        key = *files, variant.beardless, bool(variant.weights)
        with about(f"facial-hair variant '{name}'"):
            _need_weights(variant.weights)
            if key not in states:
                states[key] = {} if variant.demo else _state_of_photos(variant, plan.notes)
            folder = variant.consistency_images
            unlabelled = labels.unlabelled_photos(folder) if folder else []
        stamps = [(file, stamp(file)) for file in unlabelled]
        plan.split_digests[name] = states[key] | {"unlabelled": checksum_of(stamps)}


def _state_of_photos(variant: Variant, notes: list[str]) -> dict[str, str]:
    """Return, for each split, a text that changes with any of its photos or labels."""
    photos = labels.read_labels(variant)
    notes += [note for note in labels.notes(photos) if note not in notes]
    return split_digests(photos)
