"""The config's keys that say which pairs are counted, and at which thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from evenface.core.population import PAIRS, Population


@dataclass(frozen=True)
class Counting:
    """Each field is the config's key of that name. `thresholds` are in the user's own sign."""

    target_fmr: Sequence[float] = ()
    evaluation_impostors: str | int = "auto"
    population: Population = PAIRS
    max_genuine_per_identity: int = 200
    seed: int = 0
    thresholds: Sequence[float] = ()
    match_rule: str = ">"
    roles: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, config: Mapping[str, Any], raw: bool = True) -> Self:
        """Pick the keys from a data set's config. The user's thresholds are for the `raw` score."""
        names = {one.name for one in fields(cls)} - (set() if raw else {"thresholds", "match_rule"})
        return cls(**{name: config[name] for name in names & config.keys()})

    @property
    def every_pair(self) -> bool:
        """Whether generated pairs give way to all that the photos can give."""
        return self.evaluation_impostors in ("auto", "exhaustive")
