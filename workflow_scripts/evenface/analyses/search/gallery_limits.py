"""The config's key `search`, and the galleries that a data set is large enough for."""

from collections.abc import Mapping
from typing import Any

from evenface.analyses.search import SearchSettings
from evenface.data.records import Dataset
from evenface.data.roles import ENROLMENT
from evenface.errors import InputError


def gallery_sizes(search: Mapping[str, Any], entries: int) -> list[int]:
    """Return the sizes to measure, given how many people are enrolled, or refuse them.

    A non-mated search takes the probe's own person out, so a gallery holds at most the others.
    """
    largest = entries - 1
    usual = [*(10**power for power in range(1, len(str(largest)))), max(largest, 1)]
    sizes = sorted(set(search.get("gallery_sizes", usual)))
    if sizes[-1] > largest:
        remedy = f"Keep `gallery_sizes` to {largest:,} or less, or add" if largest > 0 else "Add"
        raise InputError(
            f"search: a gallery of {sizes[-1]:,} takes {sizes[-1] + 1:,} people with a usable "
            f"enrolment photo, one of them the probe's own, and this data set has {entries:,}. "
            f"Rates are not extrapolated. {remedy} people: one photo each is enough."
        )
    return sizes


def check(dataset: Dataset, settings: SearchSettings) -> None:
    """Refuse a `search` that the data set cannot feed, even if every face is found."""
    if not dataset.photos:
        raise InputError(
            "`search` compares every probe with every enrolled person, and a list of scores holds "
            "only some of those pairs. Give photos or embeddings, or remove `search`."
        )
    if not all(photo.identity for photo in dataset.photos):
        raise InputError("`search` needs the identity of every face, which this data set lacks.")
    roles = dataset.roles or [ENROLMENT] * len(dataset.photos)
    both = zip(dataset.photos, roles, strict=True)
    gallery_sizes(settings.search, len({one.identity for one, r in both if r == ENROLMENT}))
