# Loads the plan, and puts the parts of a job's declaration into Snakemake's terms.

import re
import shlex
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

ROOT = Path(workflow.basedir)
SOURCE = ROOT / "workflow_scripts"
sys.path.insert(0, str(SOURCE))

from evenface.workflow import schedule
from evenface.workflow.declare import RULES, value_at
from evenface.workflow.failures import Failures
from evenface.workflow.forking import fork_jobs
from evenface.workflow.jobs.report import REPORTED
from evenface.workflow.progress import Progress, executes
from evenface.workflow.start import start

# A user's config replaces the demo's, where `configfile:` would merge the two.
SCHEDULE = start(
    workflow.overwrite_configfiles or [ROOT / "config.yaml"],
    workflow.config_settings.config,
    workflow.is_main_process,
)
PLAN = SCHEDULE.plan
RESULTS = str(PLAN.results)

# Every rule's command starts with `step`, a shell function that runs a module of
# evenface.steps and copies what it prints to the log, which is its first argument.
shell.prefix(
    "set -euo pipefail; step() {{ PYTHONPATH="
    + shlex.quote(str(SOURCE))
    + " python -P -m evenface.steps "
    + shlex.quote(RESULTS)
    + ' "${{@:2}}" 2>&1 | tee "$1" >&2; }}; '
)


def context(wildcards):
    return replace(SCHEDULE.everything, wildcards=dict(wildcards.items()))


def per_job(value, form=lambda found: found):
    return lambda wildcards: form(value_at(value, context(wildcards)))


def in_results(files):
    return [f"{RESULTS}/{file}" for file in files]


def outputs_of(*stages):
    return in_results(SCHEDULE.everything.results(*stages))


@cache
def begin():
    """Force the jobs that are out of date, and write their inputs if they are to be executed.

    Snakemake knows whether they are only once it builds the DAG, so an input function calls this.
    """
    if workflow.is_main_process:
        share_resources()
        workflow.dag.forcefiles.update(in_results(SCHEDULE.begin(executes(workflow))))


def declared_inputs(declared):
    """Snakemake is told of those that jobs write. The manifests cover the others too."""

    def inputs(at):
        begin()
        if (output := schedule.files_of(declared, at, "output")[0]) not in at.outputs:
            return [f"{output} (no job of this config writes it)"]
        return [file for file in schedule.files_of(declared, at, "input") if file in at.outputs]

    return per_job(inputs, in_results)


def declared_outputs(declared):
    files = in_results(declared.outputs)
    files = [directory(file[:-1]) if file.endswith("/") else file for file in files]
    return temp(touch(files)) if declared.temporary else files


def step_and_settings(declared):
    """Taking `output` keeps these out of Snakemake's records, for which it would import pandas."""
    settings = f"{RESULTS}/{schedule.own_file(declared, 'settings')}"
    step = declared.step or declared.name
    return lambda wildcards, output: [step, context(wildcards).path(settings)]


def record_file(declared, folder, ending):
    return "/".join([RESULTS, folder, declared.log or declared.name, *declared.wildcards]) + ending


def planned_wildcards(declared):
    """Confine each wildcard to the values that it has in the rule's jobs."""
    jobs, names = SCHEDULE.jobs[declared.name], [name[1:-1] for name in declared.wildcards]
    values = {name: sorted({re.escape(at[name]) for at in jobs}) for name in names}
    return {name: "|".join(own) or "(?!)" for name, own in values.items()}
