"""What a rule's `params` hold. `rules/common.smk` has a helper for each kind.

A value is plain data, which the job is run again for if it changes, or one of these:

    Path      a file or a store among the results
    Folder    a folder of exhibits that the job fills
    UserFile  a file outside the results that the job reads
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.workflow.job import Job
from evenface.workflow.location import WORKFLOW
from evenface.workflow.plan import Plan

STEPS = "evenface.workflow.steps"


class Folder(str):
    """The path of an output that Snakemake is not told of."""


class UserFile(str):
    """The path of an input that counts by its checksum."""

    @classmethod
    def of(cls, path: str | Path | None) -> "UserFile | None":
        """Mark a path, if there is one."""
        return cls(path) if path else None


@dataclass(frozen=True)
class Param:
    """A value for each job."""

    plan: Plan
    of: Callable[[Job], Any]

    def __call__(self, wildcards: Mapping[str, str], output: object) -> Any:
        # Snakemake keeps no record of a function that takes `output`. The manifests do that.
        return self.of(Job.of(self.plan, wildcards))


@dataclass(frozen=True)
class Step:
    """The module that a rule runs. To Snakemake, it is the words of each job's command."""

    plan: Plan
    rule: str
    module: str
    imports: Iterable[str] | Callable[[Job], Iterable[str]] = ()
    """Modules that the step imports by name or only as it runs, and folders of templates. A local
    run imports them once for all its jobs, and evenface's own count towards the source's digest."""

    def __call__(self, wildcards: Mapping[str, str], output: object) -> list[str]:
        # Not the package's own parent: once installed, that would hide the environment's libraries.
        python = ["env", f"PYTHONPATH={WORKFLOW / 'workflow_scripts'}", "python", "-P"]
        settings = self.plan.results / self.file(Job.of(self.plan, wildcards), "settings")
        return [*python, "-m", STEPS, str(self.plan.results), self.module, str(settings)]

    def file(self, job: Job, folder: str) -> str:
        """Return the path among the results of a job's `settings` or `manifests`."""
        return "/".join(["work", folder, *job.wildcards.values(), f"{self.rule}.json"])

    def modules(self, job: Job) -> list[str]:
        """Return the step's module, and the others that a job is known to import."""
        imports = self.imports(job) if callable(self.imports) else self.imports
        return [f"{STEPS}.{self.module}", *imports]
