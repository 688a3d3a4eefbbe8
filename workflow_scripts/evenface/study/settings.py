"""The config's keys that say which pairs are counted, and at which thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from evenface.data.settings import DatasetSettings
from evenface.stats.population import Population


@dataclass(frozen=True)
class Counting:
    """Each field is the config's key of that name. `thresholds` are in the user's own sign."""

    target_fmr: Sequence[float] = ()
    evaluation_impostors: str | int = DatasetSettings.evaluation_impostors
    population: Population = DatasetSettings.population
    max_genuine_per_identity: int = DatasetSettings.max_genuine_per_identity
    seed: int = 0
    thresholds: Sequence[float] = ()
    match_rule: str = DatasetSettings.match_rule
    roles: Mapping[str, Any] | None = None

    @classmethod
    def of(
        cls, dataset: DatasetSettings, target_fmr: Sequence[float], seed: int, raw: bool = True
    ) -> Self:
        """Pick the keys from a data set's. The user's thresholds are for the `raw` score alone."""
        return cls(
            target_fmr=target_fmr,
            evaluation_impostors=dataset.evaluation_impostors,
            population=dataset.population,
            max_genuine_per_identity=dataset.max_genuine_per_identity,
            seed=seed,
            thresholds=dataset.thresholds if raw else cls.thresholds,
            match_rule=dataset.match_rule if raw else cls.match_rule,
            roles=asdict(dataset.roles) if dataset.roles else None,
        )

    @property
    def every_pair(self) -> bool:
        """Whether generated pairs give way to all that the photos can give."""
        return self.evaluation_impostors in ("auto", "exhaustive")
