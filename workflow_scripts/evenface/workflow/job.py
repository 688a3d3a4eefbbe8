"""A job's wildcards, and what they stand for in the plan."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from evenface.calibrators.catalogue import entry_of
from evenface.calibrators.entry import Entry
from evenface.callers.settings import CalledModel
from evenface.config.settings import BeardStudySettings, Config
from evenface.data.formats import FORMATS, Format
from evenface.data.settings import DatasetSettings
from evenface.facial_hair.settings import Variant
from evenface.util.names import RAW
from evenface.workflow.plan import DatasetPlan, Plan

WILDCARDS: dict[str, Callable[["Job"], Iterable[object]]] = {
    "dataset": lambda job: job.plan.datasets,
    "model": lambda job: job.dataset.models,
    "variant": lambda job: job.plan.variants,
    "study": lambda job: job.dataset.beard_studies,
    "calibrator": lambda job: job.dataset.calibrators,
    "method": lambda job: [RAW, *job.dataset.calibrators],
    "fold": lambda job: range(1, job.dataset.folds + 1),
    "shard": lambda job: job.dataset.shards,
    "network": lambda job: job.plan.networks(),
    "backbone": lambda job: dict.fromkeys(
        variant.backbone
        for variant in job.plan.variants.values()
        if variant.pretrained and not variant.weights
    ),
}
"""The values that each wildcard takes, given those above it. `{data}` is short for `{dataset}` or,
for a system or a called model, `{dataset}/{model}`. `{labelled}` is that for a system alone."""


@dataclass(frozen=True)
class Job:
    """One job of the plan or, with wildcards left open, a set of them."""

    plan: Plan
    wildcards: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan, wildcards: Mapping[str, str]) -> "Job":
        """Return the job that has these wildcards in a rule."""
        given = dict(wildcards.items())
        if "data" in given:
            given |= zip(("dataset", "model"), given["data"].split("/"), strict=False)
        return cls(plan, {name: given[name] for name in WILDCARDS if name in given})

    def __getitem__(self, wildcard: str) -> str:
        return self.wildcards[wildcard]

    @property
    def config(self) -> Config:
        """The run's config."""
        return self.plan.config

    @property
    def settings(self) -> DatasetSettings:
        """The keys of the job's data set, as its system has them."""
        return self.config.datasets[self["dataset"]].under(self.wildcards.get("model"))

    @property
    def analysis_keys(self) -> dict[str, Any]:
        """The keys from which an analysis picks its settings."""
        return self.config.analysis_keys(self["dataset"], self.wildcards.get("model"))

    def counting(self, raw: bool = True) -> dict[str, Any]:
        """Return the fields of the study's `Counting`: for the `raw` score, or for a calibrator."""
        return asdict(self.config.counting(self["dataset"], self.wildcards.get("model"), raw))

    @property
    def dataset(self) -> DatasetPlan:
        """The job's data set, as its system has it."""
        return self.plan.datasets[self["dataset"]].under(self.wildcards.get("model"))

    @property
    def format(self) -> Format:
        """The format of the job's data set."""
        return FORMATS[self.settings.format]

    @property
    def system(self) -> str | None:
        """The job's model, if that is one of a data set's `systems`."""
        model = self.wildcards.get("model")
        return model if model and self.plan.datasets[self["dataset"]].systems else None

    @property
    def called(self) -> CalledModel | None:
        """The job's model, if that has `embed` or `compare`."""
        model = self.wildcards.get("model", "")
        is_called = model and model in self.plan.datasets[self["dataset"]].called
        return self.config.called_model(model) if is_called else None

    @property
    def calibrator(self) -> Entry:
        """The catalogue's entry for the job's calibrator."""
        return entry_of(self["calibrator"])

    @property
    def variant(self) -> Variant:
        """The settings of the job's facial-hair classifier."""
        return self.plan.variants[self["variant"]]

    @property
    def beard_studies(self) -> dict[str, BeardStudySettings]:
        """The settings of each beard study of the job's data set."""
        studies = self.config.facial_hair.studies
        return {name: studies[name] for name in self.dataset.beard_studies}

    @property
    def beard_study(self) -> BeardStudySettings:
        """The settings of the job's own beard study."""
        return self.beard_studies[self["study"]]

    def path(self, pattern: str) -> str:
        """Fill in the job's wildcards."""
        model = self.wildcards.get("model")
        has_own_pairs = model and model in self.plan.datasets[self["dataset"]].parts
        for short, of_model in ("{data}", has_own_pairs), ("{labelled}", self.system):
            pattern = str(pattern).replace(short, "{dataset}/{model}" if of_model else "{dataset}")
        return pattern.format_map(self.wildcards)

    def paths(self, *patterns: str, where: Callable[["Job"], object] = bool) -> list[str]:
        """Fill in each value of the wildcards that are open, for the jobs `where` accepts."""
        paths = (
            job.path(pattern) for pattern in patterns for job in self.expand(pattern) if where(job)
        )
        return list(dict.fromkeys(paths))

    def expand(self, pattern: str) -> list["Job"]:
        """Return a job for each value of the pattern's wildcards that this one leaves open."""
        names = set(re.findall(r"{(\w+)}", pattern))

        def is_open(name: str, job: Job) -> bool:
            in_data = "data" in names and (
                name == "dataset" or (name == "model" and bool(job.dataset.parts))
            )
            return name not in job.wildcards and (name in names or in_data)

        def with_each(name: str, job: Job) -> list[Job]:
            values = map(str, WILDCARDS[name](job))
            return [replace(job, wildcards={**job.wildcards, name: value}) for value in values]

        jobs = [self]
        for name in WILDCARDS:
            jobs = [
                filled
                for job in jobs
                for filled in (with_each(name, job) if is_open(name, job) else [job])
            ]
        return jobs


def flattened(nested: Any) -> list[Any]:
    """Return the values in any nesting of lists and dicts, other than None."""
    if isinstance(nested, Mapping):
        nested = [*nested.values()]
    if isinstance(nested, list | tuple):
        return [value for part in nested for value in flattened(part)]
    return [] if nested is None else [nested]
