"""What can be refused or doubted before any job starts."""

from collections.abc import Mapping
from typing import Any

from evenface import groups
from evenface.calibrators.catalogue import CALIBRATORS, entry_of
from evenface.datasets.records import Dataset
from evenface.errors import InputError
from evenface.faces.user_models import model_record
from evenface.protocol.roles import ENROLMENT
from evenface.protocol.search import gallery_sizes


def check_calibrators(settings: Mapping[str, Any], dataset: Dataset, gives: str) -> None:
    """Refuse a calibrator that the data set cannot feed."""
    labels = {(photo.identity, photo.group) for photo in dataset.photos}
    for pair in dataset.pairs or ():
        labels |= {(pair.identity_a, pair.group_a), (pair.identity_b, pair.group_b)}
    has = {
        "embeddings": gives != "scores",
        "two groups or more": len({group for _, group in labels} - {*groups.NOT_IN_GAPS}) > 1,
        "the identity of every face": all(identity for identity, _ in labels),
    }

    def lacking(name: str) -> list[str]:
        entry = entry_of(name)
        needs = entry.needs_embeddings, entry.needs_groups_to_fit, entry.needs_identities
        return [what for what, needed in zip(has, needs, strict=True) if needed and not has[what]]

    for name in settings["calibrators"]:
        if missing := lacking(name):
            possible = ", ".join(other for other in CALIBRATORS if not lacking(other))
            raise InputError(
                f"The calibrator '{name}' needs {' and '.join(missing)}, which this data set "
                f"lacks. Give the data set its own `calibrators`, from: {possible}."
            )
    for name in settings["per_group_fits"]:
        if name not in settings["calibrators"]:
            raise InputError(f"`per_group_fits` names '{name}'. Add it to `calibrators` too.")
        if entry_of(name).needs_groups_to_fit or not has["two groups or more"]:
            raise InputError(
                f"`per_group_fits` cannot fit '{name}' on each group alone: that takes two groups "
                "or more, and a calibrator that uses no group labels."
            )


def check_search(settings: Mapping[str, Any], dataset: Dataset) -> None:
    """Refuse a `search` that the data set cannot feed, even if every face is found."""
    if "search" not in settings:
        return
    if not dataset.photos:
        raise InputError(
            "`search` compares every probe with every enrolled person, and a list of scores holds "
            "only some of those pairs. Give photos or embeddings, or remove `search`."
        )
    if not all(photo.identity for photo in dataset.photos):
        raise InputError("`search` needs the identity of every face, which this data set lacks.")
    roles = dataset.roles or [ENROLMENT] * len(dataset.photos)
    both = zip(dataset.photos, roles, strict=True)
    gallery_sizes(settings["search"], len({one.identity for one, r in both if r == ENROLMENT}))


def overlap_notes(settings: Mapping[str, Any], own_models: Mapping[str, Any]) -> list[str]:
    """Warn of each model that was trained on this data set's people."""
    records = (model_record(name, own_models) for name in settings.get("models", ()))
    return [
        f"{model.name} was trained on {model.trained_on}, which shares people or photos with this "
        "data set. Its error rates here may be too good."
        for model in records
        if settings["format"] in model.overlaps
    ]
