"""The key `systems`: several versions or vendors, each laid over the keys of one data set."""

from collections.abc import Iterator, Mapping
from typing import Any

from evenface.errors import InputError

FORMATS = ("scores", "embeddings")


def laid_over(dataset: Mapping[str, Any], where: str) -> dict[str, dict[str, Any]]:
    """Return each system's keys as typed: the data set's, with its own in their place."""
    if str(dataset["format"]).strip().casefold() not in FORMATS:
        raise InputError(
            f"{where}: `systems` is for the formats 'scores' and 'embeddings'. To compare networks "
            "on photos, list them under `models`."
        )
    found = {}
    for name, own in dataset["systems"].items():
        for key in (own or {}).keys() & {"format", "systems"}:
            raise InputError(f"{where}.systems.{name}: `{key}` belongs to the data set. Move it.")
        keys = {**dataset, **(own or {}), "systems": None}
        found[str(name)] = {key: value for key, value in keys.items() if value is not None}
    return found


def gathered(systems: dict[str, dict[str, Any]], where: str) -> dict[str, Any]:
    """Return a data set's checked settings: those that its systems agree on, and `systems`."""
    (baseline, first), *others = systems.items()
    for name, own in others:
        counts = len(first["thresholds"]), len(own["thresholds"])
        if all(counts) and counts[0] != counts[1]:
            raise InputError(
                f"{where}: `thresholds` are compared in their order, but {baseline} has "
                f"{counts[0]} and {name} has {counts[1]}. Give both as many."
            )
    agreed = (key for key in first if all(own.get(key) == first[key] for _, own in others))
    return {key: first[key] for key in agreed} | {"systems": systems}


def each_system(dataset: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield the settings of each system of a data set or, if it has none, its own."""
    yield from dataset["systems"].values() if "systems" in dataset else [dataset]


def settings_of(
    config: Mapping[str, Any], dataset: str | None, model: str | None = None
) -> dict[str, Any]:
    """Return the config with a data set's keys laid over it, and over those one system's.

    What spans the systems goes by the first, which is the baseline.
    """
    own = config["datasets"].get(dataset, {})
    return {**config, **own, **own.get("systems", {}).get(model, next(each_system(own)))}
