"""The doubts about the data that the user has overruled, of which every reader must know."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from evenface.data.doubts import stops
from evenface.data.settings import DatasetSettings


@dataclass(frozen=True, kw_only=True)
class Confirmed:
    """One entry of a data set's `confirm`."""

    dataset: str
    system: str | None
    """None if it holds for the whole data set."""
    name: str
    text: str


def confirmed_in(datasets: Mapping[str, DatasetSettings]) -> Iterator[Confirmed]:
    """Yield each entry for its data set or, unless all systems have it, for each that has."""
    for dataset, settings in datasets.items():
        systems = settings.each_system()
        for name in dict.fromkeys(name for system in systems for name in system.confirm):
            holders: list[str | None] = [None]
            if not all(name in system.confirm for system in systems):
                holders = [
                    key for key, system in settings.systems.items() if name in system.confirm
                ]
            for holder in holders:
                subject = f"{holder} on {dataset}" if holder else dataset
                text = (
                    f"A check of the data was overruled for '{subject}' (confirm: {name}). "
                    f"The tester accepts that {stops()[name].meaning}."
                )
                yield Confirmed(dataset=dataset, system=holder, name=name, text=text)
