"""A job's wildcards, and what they stand for in the plan."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evenface.calibrators.catalogue import entry_of
from evenface.calibrators.entry import Entry
from evenface.config.systems import settings_of
from evenface.core.names import RAW
from evenface.workflow.plan import DatasetPlan, Plan

WILDCARDS: dict[str, Callable[["Context"], Iterable[object]]] = {
    "dataset": lambda at: at.plan.datasets,
    "model": lambda at: at.dataset.models,
    "shard": lambda at: at.dataset.shards,
    "calibrator": lambda at: at.dataset.calibrators,
    "method": lambda at: [RAW, *at.dataset.calibrators],
    "fold": lambda at: range(1, at.dataset.folds + 1),
    "study": lambda at: at.dataset.beard_studies,
    "variant": lambda at: at.plan.variants,
    "network": lambda at: at.plan.networks(),
    "backbone": lambda at: dict.fromkeys(
        variant["backbone"]
        for variant in at.plan.variants.values()
        if variant["pretrained"] and "weights" not in variant
    ),
}
"""The values that each wildcard takes, given the wildcards before it in a path."""


def wildcards_in(pattern: str) -> list[str]:
    """Return the names of a pattern's wildcards, in order."""
    return re.findall(r"{(\w+)}", pattern)


def of_system(pattern: str) -> str:
    """Move a data set's file into the model's folder: a system has its own labels and pairs."""
    return re.sub(r"^{dataset}/(?!{model})", "{dataset}/{model}/", pattern)


@dataclass(frozen=True)
class Context:
    """What a declaration's functions receive, as `at`. Paths start at the folder of results."""

    plan: Plan
    wildcards: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, tuple[str, "Context"]] = field(default_factory=dict)
    """Every file that the plan's jobs write, with the stage and the context of its job."""

    def __getitem__(self, wildcard: str) -> str:
        return self.wildcards[wildcard]

    @property
    def config(self) -> dict[str, Any]:
        """The config, with the keys of the job's data set, or of its system, laid over it."""
        return settings_of(self.plan.config, *map(self.wildcards.get, ("dataset", "model")))

    @property
    def dataset(self) -> DatasetPlan:
        """The job's data set, as its system has it."""
        return self.plan.datasets[self["dataset"]].under(self.wildcards.get("model"))

    @property
    def system(self) -> str | None:
        """The job's model, if that is one of a data set's `systems`."""
        model = self.wildcards.get("model")
        return model if model and self.plan.datasets[self["dataset"]].systems else None

    @property
    def calibrator(self) -> Entry:
        """The catalogue's entry for the job's calibrator."""
        return entry_of(self["calibrator"])

    @property
    def variant(self) -> dict[str, Any]:
        """The settings of the job's facial-hair classifier."""
        return self.plan.variants[self["variant"]]

    @property
    def beard_studies(self) -> dict[str, dict[str, Any]]:
        """The settings of each beard study of the job's data set."""
        studies = self.plan.config["facial_hair"]["studies"]
        return {name: studies[name] for name in self.dataset.beard_studies}

    def path(self, pattern: str) -> str:
        """Fill in the job's wildcards."""
        return (of_system(pattern) if self.system else pattern).format_map(self.wildcards)

    def expand(self, pattern: str) -> list["Context"]:
        """Return a context for each value of the pattern's wildcards that this one leaves open."""
        found = [self]
        for name in (name for name in wildcards_in(pattern) if name not in self.wildcards):
            found = [
                replace(at, wildcards={**at.wildcards, name: str(value)})
                for at in found
                for value in WILDCARDS[name](at)
            ]
        return found

    def planned(self, *patterns: str) -> list[str]:
        """Return the files that fit these patterns, and that some job of the plan writes."""
        files = (at.path(pattern) for pattern in patterns for at in self.expand(pattern))
        return [file for file in files if file in self.outputs]

    def results(self, *stages: str) -> list[str]:
        """Return the outputs of these stages, except those of other data sets and models.

        A system shares nothing with the others, so it gets none of its data set's own either.
        """
        return [
            file
            for file, (stage, other) in self.outputs.items()
            if stage in stages
            and (other.system or not self.system)
            and all(other.wildcards.get(name, own) == own for name, own in self.wildcards.items())
        ]
