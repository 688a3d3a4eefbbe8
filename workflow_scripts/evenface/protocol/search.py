"""The config's key `search`, and the galleries that a data set is large enough for."""

from collections.abc import Mapping
from typing import Any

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
