"""The jobs of a plan, and their settings files.

A job's settings are a file among its inputs, which is rewritten only when it differs. It also holds
the job's paths and a digest of its source. Unlike Snakemake's `params`, it still causes the right
jobs to run again once `.snakemake/` is gone, or when a run starts from another folder.
"""

import json
from collections.abc import Iterator
from typing import Any

from evenface.files import write_if_changed
from evenface.workflow import source
from evenface.workflow.context import Context
from evenface.workflow.declare import RULES, Rule, value_at
from evenface.workflow.jobs import (  # noqa: F401 - they fill RULES
    audit,
    calibration,
    faces,
    facial_hair,
    prepare,
    report,
)
from evenface.workflow.plan import Plan


class Schedule:
    """Every job that the plan calls for, by the name of its rule."""

    def __init__(self, plan: Plan) -> None:
        outputs: dict[str, tuple[str, Context]] = {}
        self.everything = Context(plan, {}, outputs)
        self.jobs = {name: rule.jobs(self.everything) for name, rule in RULES.items()}
        for rule, at in self:
            outputs.update({at.path(one).rstrip("/"): (rule.stage, at) for one in rule.outputs})

    def __iter__(self) -> Iterator[tuple[Rule, Context]]:
        return ((RULES[name], at) for name, jobs in self.jobs.items() for at in jobs)

    def write_settings(self) -> None:
        """Write each job's settings file, from which `evenface.steps` builds its dataclass."""
        for rule, at in self:
            step = f"evenface.steps.{rule.step or rule.name}"
            content: dict[str, Any] = {"settings": {}, "paths": {}}
            for name, one in rule.sources.items():
                content["settings" if one.role == "setting" else "paths"][name] = one.value(at)
            content["source"] = source.digest(step, *value_at(rule.imports, at))
            file = at.plan.results / at.path(settings_file(rule))
            write_if_changed(file, json.dumps(content, indent=1))


def settings_file(rule: Rule) -> str:
    """Return the pattern of a rule's settings files."""
    return "/".join(["work/settings", *rule.wildcards, f"{rule.name}.json"])


def inputs_of(rule: Rule, at: Context) -> list[str]:
    """Return the files that a job reads, with its settings first."""
    given = [one.value(at) for one in rule.sources.values() if one.role == "input"]
    return [at.path(settings_file(rule)), *_flattened(given)]


def _flattened(paths: Any) -> list[str]:
    if isinstance(paths, str):
        return [paths]
    parts = paths.values() if isinstance(paths, dict) else paths or ()
    return [path for part in parts for path in _flattened(part)]
