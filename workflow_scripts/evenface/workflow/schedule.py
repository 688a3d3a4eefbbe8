"""The jobs of a plan, their settings files, and which of them are out of date.

A job that succeeds writes a manifest: the checksums of its settings file, its inputs and its
outputs. It is up to date while all of those still hold. Snakemake's own tests are not enough, since
they rest on dates and on `.snakemake/`, which say nothing true of restored or shared results.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from evenface.errors import InputError
from evenface.workflow import source
from evenface.workflow.checksums import checksum, checksum_of, recall
from evenface.workflow.job import Job, flattened
from evenface.workflow.params import Folder, Param, Step, UserFile
from evenface.workflow.plan import Plan


@dataclass(frozen=True)
class Rule:
    """A rule of `rules/`, as it was declared. Patterns and functions are by name."""

    step: Step
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any]
    params: Mapping[str, Any]
    environment: str | Callable[[Mapping[str, str]], str]
    matchers: Sequence[re.Pattern[str]]
    """For each output, an expression whose groups are the wildcards."""


@dataclass(frozen=True)
class PlannedJob:
    """A job of a rule. Its paths start at the folder of results."""

    step: Step
    job: Job
    environment: str
    """The file of its conda environment."""
    inputs: list[str]
    outputs: list[str]
    folders: list[str]
    """Those of its outputs that Snakemake is not told of."""
    paths: dict[str, Any]
    """What the step receives as paths, by name."""
    settings: dict[str, Any]
    """All else that it receives."""

    @property
    def settings_file(self) -> str:
        """Where the step finds all that it receives."""
        return self.step.file(self.job, "settings")

    @property
    def manifest(self) -> str:
        """Where the step notes what it has read and written."""
        return self.step.file(self.job, "manifests")


class Schedule:
    """Every job that the targets call for, each after those that it reads from."""

    def __init__(self, plan: Plan, rules: Sequence[Rule], targets: Iterable[str]) -> None:
        self.plan, self.rules = plan, rules
        self.jobs: list[PlannedJob] = []
        self.writers: dict[str, PlannedJob] = {}
        """The job that writes each output."""
        for target in targets:
            self._enter(self._relative(target))

    def __iter__(self) -> Iterator[PlannedJob]:
        return iter(self.jobs)

    def _enter(self, file: str) -> None:
        """Add the job that writes a file, if one does: others are written as the run begins."""
        if file in self.writers:
            return
        path = f"{self.plan.results}/{file}"
        for rule in self.rules:
            if match := next(filter(None, (one.match(path) for one in rule.matchers)), None):
                planned = self._planned(rule, match.groupdict())
                for needed in [*planned.inputs]:
                    self._enter(needed)
                    if needed in self.writers:
                        planned.inputs.extend(self.writers[needed].folders)
                self.jobs.append(planned)
                self.writers |= dict.fromkeys(planned.outputs, planned)
                return

    def _planned(self, rule: Rule, wildcards: Mapping[str, str]) -> PlannedJob:
        job = Job.of(self.plan, wildcards)

        def files(declared: Any) -> Any:
            named = declared(wildcards) if callable(declared) else declared
            if isinstance(named, str):
                return self._relative(job.path(named))
            return [*map(files, named)]

        inputs = {name: files(declared) for name, declared in rule.inputs.items()}
        outputs = {name: files(declared) for name, declared in rule.outputs.items()}
        paths, settings, folders = inputs | outputs, {}, []
        for name, declared in rule.params.items():
            value = declared.of(job) if isinstance(declared, Param) else declared
            if any(isinstance(part, Path | Folder) for part in flattened(value)):
                paths[name] = self._relative(value)
                folders += [paths[name]] if isinstance(value, Folder) else []
            else:
                settings[name] = value
        environment = (
            rule.environment(wildcards) if callable(rule.environment) else rule.environment
        )
        return PlannedJob(
            rule.step,
            job,
            environment,
            inputs=flattened(inputs),
            outputs=[*flattened(outputs), *folders],
            folders=folders,
            paths=paths,
            settings=settings,
        )

    def _relative(self, paths: Any) -> Any:
        """Start each path of nested lists and dicts at the folder of results."""
        if isinstance(paths, dict):
            return {name: self._relative(part) for name, part in paths.items()}
        if isinstance(paths, list):
            return [*map(self._relative, paths)]
        return _within(self.plan.results, paths)

    def check_names(self) -> None:
        """Refuse a name in the config that would make one path both a file and a folder."""
        files = [*self.writers, *(planned.settings_file for planned in self)]
        parents = (accumulate(file.split("/")[:-1], posixpath.join) for file in files)
        folders = {folder.casefold() for each in parents for folder in each}
        for file in files:
            if file.casefold() in folders:
                raise InputError(
                    f"Config: '{posixpath.basename(file)}' cannot name a folder of results, since "
                    "evenface writes a file of that name. Choose another."
                )

    def settings(self) -> dict[str, bytes]:
        """Return each job's settings file, from which a step's arguments are built."""
        return {planned.settings_file: self._settings(planned) for planned in self}

    def _settings(self, planned: PlannedJob) -> bytes:
        custom, modules = self._custom_calibrators(planned), planned.step.modules(planned.job)
        user_files = {one for one in flattened(planned.settings) if isinstance(one, UserFile)}
        for calibrator in custom.values():
            modules += ["evenface.calibrators.custom", *calibrator["imports"]]
            user_files.update(calibrator["sha256"])
        content = {
            "settings": planned.settings,
            "paths": planned.paths,
            "user_files": {f: self.plan.files.get(f) or checksum(f) for f in sorted(user_files)},
            "custom_calibrators": custom,
            "source": source.digest(*modules),
            "environment": checksum(planned.environment)
            + checksum(Path(planned.environment).with_suffix(".post-deploy.sh")),
            "manifest": planned.manifest,
            "in_manifest": _in_manifest(planned),
        }
        return json.dumps(content, indent=1).encode()

    def _custom_calibrators(self, planned: PlannedJob) -> dict[str, Any]:
        """Return the user's classes that a job runs, or whose results it reads."""
        jobs = [planned, *(self.writers[file] for file in planned.inputs if file in self.writers)]
        names = {one.job.wildcards.get(key) for one in jobs for key in ("calibrator", "method")}
        custom = self.plan.config.custom_calibrators
        return {name: described for name, described in custom.items() if name in names}

    def outdated(self, unwritten: Mapping[str, bytes]) -> set[str]:
        """Return the outputs of the jobs that must run, once `unwritten` is on the disk."""
        results = self.plan.results

        @cache
        def present(file: str) -> str:
            return checksum_of(unwritten[file]) if file in unwritten else checksum(results / file)

        outdated: set[str] = set()
        for planned in self:
            manifest = outdated.isdisjoint(planned.inputs) and recall(results / planned.manifest)
            if not manifest or manifest != {file: present(file) for file in _in_manifest(planned)}:
                outdated.update(planned.outputs)
        return outdated


@cache
def _within(results: Path, file: str | Path) -> str:
    try:
        return Path(file).relative_to(results).as_posix()
    except ValueError:
        remedy = "Set `results_dir` in its place."
        raise InputError(f"evenface's paths take no `prefix`. {remedy}") from None


def _in_manifest(planned: PlannedJob) -> list[str]:
    return list(dict.fromkeys([planned.settings_file, *planned.inputs, *planned.outputs]))
