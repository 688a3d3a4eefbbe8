"""The jobs of a plan, their settings files, and which of them are out of date.

A job that succeeds writes a manifest: the checksums of its settings file, its inputs and its
outputs. It is up to date while all of those still hold. Snakemake's own tests are not enough, since
they rest on dates and on `.snakemake/`, which say nothing true of restored or shared results.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from evenface.commands.workflow_files import WORKFLOW
from evenface.workflow import source
from evenface.workflow.checksums import checksum, checksum_of, recall
from evenface.workflow.context import Context
from evenface.workflow.declare import RULES, Rule, value_at
from evenface.workflow.jobs import (  # noqa: F401 - they fill RULES
    analyses,
    calibration,
    explore,
    faces,
    facial_hair,
    passing_on,
    prepare,
    report,
)
from evenface.workflow.plan import Plan


class Schedule:
    """Every job that the plan calls for, by the name of its rule."""

    def __init__(self, plan: Plan) -> None:
        outputs: dict[str, tuple[str, Context]] = {}
        self.plan, self.everything = plan, Context(plan, {}, outputs)
        self.jobs = {name: rule.jobs(self.everything) for name, rule in RULES.items()}
        for rule, at in self:
            outputs.update(dict.fromkeys(files_of(rule, at, "output"), (rule.stage, at)))

    def __iter__(self) -> Iterator[tuple[Rule, Context]]:
        return ((RULES[name], at) for name, jobs in self.jobs.items() for at in jobs)

    def settings(self) -> dict[str, bytes]:
        """Return each job's settings file, from which `evenface.steps` builds its dataclass."""
        return {at.path(own_file(rule, "settings")): _settings(rule, at) for rule, at in self}

    def outdated(self, unwritten: Mapping[str, bytes]) -> set[str]:
        """Return the outputs of the jobs that must run, once `unwritten` is on the disk."""
        results = self.plan.results
        writer = {file: (rule, at) for rule, at in self for file in files_of(rule, at, "output")}

        @cache
        def present(file: str) -> str:
            return checksum_of(unwritten[file]) if file in unwritten else checksum(results / file)

        @cache
        def stands(output: str) -> bool:
            rule, at = writer[output]
            manifest = recall(results / at.path(own_file(rule, "manifests")))
            return (
                bool(manifest)
                and all(stands(file) for file in files_of(rule, at, "input") if file in writer)
                and manifest == {file: present(file) for file in _in_manifest(rule, at)}
            )

        return {output for output in writer if not stands(output)}


def own_file(rule: Rule, folder: str) -> str:
    """Return the pattern of a rule's `settings` or `manifests`."""
    return "/".join(["work", folder, *rule.wildcards, f"{rule.name}.json"])


def files_of(rule: Rule, at: Context, role: str) -> list[str]:
    """Return each `input` or each `output` of a job."""
    given = [one.value(at) for one in rule.sources.values() if one.role == role]
    return [file.rstrip("/") for file in _flattened(given)]


def _flattened(paths: Any) -> list[str]:
    if isinstance(paths, str):
        return [paths]
    parts = paths.values() if isinstance(paths, dict) else paths or ()
    return [path for part in parts for path in _flattened(part)]


def _in_manifest(rule: Rule, at: Context) -> list[str]:
    settings = at.path(own_file(rule, "settings"))
    return [settings, *files_of(rule, at, "input"), *files_of(rule, at, "output")]


def _custom_calibrators(rule: Rule, at: Context) -> dict[str, Any]:
    """Return the user's classes that a job runs, or whose results it reads."""
    if not (custom := at.plan.config.get("custom_calibrators")):
        return {}
    writers = [at.outputs[file][1] for file in files_of(rule, at, "input") if file in at.outputs]
    names = {job.wildcards.get(key) for job in (at, *writers) for key in ("calibrator", "method")}
    return {name: own for name, own in custom.items() if name in names}


def _settings(rule: Rule, at: Context) -> bytes:
    step = f"evenface.steps.{rule.step or rule.name}"
    draws = rule.stage in ("exhibits", "report")
    custom, imports = _custom_calibrators(rule, at), [*value_at(rule.imports, at)]
    for own in custom.values():
        imports += ["evenface.calibrators.custom", *own["imports"]]
    content: dict[str, Any] = {
        "settings": {},
        "paths": {},
        "source": source.digest(step, *imports, draws=draws),
        "environment": checksum(WORKFLOW / "envs" / f"{value_at(rule.environment, at)}.yaml"),
        "manifest": at.path(own_file(rule, "manifests")),
        "in_manifest": _in_manifest(rule, at),
    }
    if custom:
        content["custom_calibrators"] = custom
    for name, one in rule.sources.items():
        content["settings" if one.role == "setting" else "paths"][name] = one.value(at)
    return json.dumps(content, indent=1).encode()
