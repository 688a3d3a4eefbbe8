"""What can be refused or doubted before any job starts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evenface.calibrators.catalogue import CALIBRATORS, entry_of
from evenface.callers.settings import kind_of
from evenface.config.settings import Config
from evenface.data.held_out_people import PEOPLE
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.faces.user_models import model_record
from evenface.util import groups
from evenface.util.wording import listed


def with_usable_calibrators(
    settings: DatasetSettings, dataset: Dataset, gives: str, config: Config
) -> tuple[DatasetSettings, list[str]]:
    """Of calibrators that the data set cannot feed, refuse a named one, and note default ones."""
    labels = dataset.pairs.labels() if dataset.pairs else dataset.people()
    has = {
        "embeddings": gives != "scores",
        "two groups or more": len({group for _, group in labels} - {*groups.NOT_IN_GAPS}) > 1,
        "the identity of every face": all(identity for identity, _ in labels),
    }

    def lacking(name: str) -> list[str]:
        entry = entry_of(name)
        needs = entry.needs_embeddings, entry.needs_groups_to_fit, entry.needs_identities
        return [what for what, needed in zip(has, needs, strict=True) if needed and not has[what]]

    def may_have_seen_test_people(name: str) -> bool:
        nameless = not has["the identity of every face"]
        return nameless and entry_of(name).needs_embeddings and settings.hold_out == PEOPLE

    def is_usable(name: str) -> bool:
        return not (lacking(name) or may_have_seen_test_people(name))

    notes, possible = [], ", ".join(filter(is_usable, CALIBRATORS))
    named = [*settings.per_group_fits, *([config.gate.calibrator] if config.gate else [])]
    kept = [name for name in settings.calibrators if is_usable(name) or name in named]
    if settings.calibrators_are_default and len(kept) < len(settings.calibrators):
        left_out = listed([name for name in settings.calibrators if name not in kept])
        notes.append(f"Left out, as the list does not say who is who: the calibrators {left_out}.")
        settings = replace(settings, calibrators=kept)
    for name in settings.calibrators:
        if missing := lacking(name):
            raise InputError(
                f"The calibrator '{name}' needs {' and '.join(missing)}, which this data set "
                f"lacks. Give the data set its own `calibrators`, from: {possible}."
            )
    for name in filter(may_have_seen_test_people, settings.calibrators):
        raise InputError(
            f"The calibrator '{name}' reads embeddings, so it must be tested on people whom it was "
            "not fitted on, and this list does not say who is who. Add identities, or give the "
            f"data set its own `calibrators`, from: {possible}. `hold_out: pairs` tests it all "
            "the same, which may flatter it."
        )
    for name in settings.per_group_fits:
        if name not in settings.calibrators:
            raise InputError(f"`per_group_fits` names '{name}'. Add it to `calibrators` too.")
        if entry_of(name).needs_groups_to_fit or not has["two groups or more"]:
            raise InputError(
                f"`per_group_fits` cannot fit '{name}' on each group alone: that takes two groups "
                "or more, and a calibrator that uses no group labels."
            )
    return settings, notes


def overlap_notes(settings: DatasetSettings, own_models: Mapping[str, Any]) -> list[str]:
    """Warn of each model that was trained on this data set's people."""
    networks = (name for name in settings.models if not kind_of(own_models.get(name)))
    records = (model_record(name, own_models) for name in networks)
    return [
        f"{model.name} was trained on {model.trained_on}, which shares people or photos with this "
        "data set. Its error rates here may be too good."
        for model in records
        if settings.format in model.overlaps
    ]
