# Loads the plan, and puts the parts of a job's declaration into Snakemake's terms.

import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

ROOT = Path(workflow.basedir)
SOURCE = ROOT / "workflow_scripts"
sys.path.insert(0, str(SOURCE))

from evenface.workflow import leftovers, schedule
from evenface.workflow import resources as cluster
from evenface.workflow.declare import RULES, value_at
from evenface.workflow.failures import Failures
from evenface.workflow.jobs.report import REPORTED
from evenface.workflow.start import start

# A user's config replaces the demo's, where `configfile:` would merge the two.
PLAN = start(
    workflow.overwrite_configfiles or [ROOT / "config.yaml"],
    workflow.config_settings.config,
    workflow.is_main_process,
)
SCHEDULE = schedule.Schedule(PLAN)
RESULTS = str(PLAN.results)
cluster.choose_builds(PLAN)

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


def declared_inputs(declared):
    return per_job(lambda at: schedule.inputs_of(declared, at), in_results)


def declared_outputs(declared):
    files = in_results(declared.outputs)
    files = [directory(file[:-1]) if file.endswith("/") else file for file in files]
    return temp(touch(files)) if declared.temporary else files


def record_file(declared, folder, ending):
    return "/".join([RESULTS, folder, declared.log or declared.name, *declared.wildcards]) + ending


def planned_wildcards(declared):
    """Confine each wildcard to the values that it has in the rule's jobs."""
    jobs, names = SCHEDULE.jobs[declared.name], [name[1:-1] for name in declared.wildcards]
    values = {name: sorted({re.escape(at[name]) for at in jobs}) for name in names}
    return {name: "|".join(own) or "(?!)" for name, own in values.items()}


def needs(declared):
    def resource(name):
        return lambda wildcards, attempt: cluster.needs(declared, context(wildcards), attempt)[name]

    return {name: resource(name) for name in ("mem_mb", "runtime", "gpu") if not declared.local}
