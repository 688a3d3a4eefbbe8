# Reads the config and its data sets, and defines the paths and helpers that every rule uses.

import re
import sys
from pathlib import Path

ROOT = Path(str(workflow.current_basedir)).parent
sys.path.insert(0, str(ROOT / "workflow_scripts"))

from evenface.analyses import asked_for, registry, schemas
from evenface.util.names import RAW
from evenface.workflow import anonymising, job_settings
from evenface.workflow.job import Job, flattened
from evenface.workflow.params import Folder, Param, Step, UserFile
from evenface.workflow.session import Session

SESSION = Session(workflow, config, logger)
PLAN = SESSION.plan
EVERYTHING = Job(PLAN)

RESULTS = str(PLAN.results)
DATASET = f"{RESULTS}/{{dataset}}"
STUDY = f"{DATASET}/{{model}}"
# The folder of a data set's pairs: its own, or that of one of its `systems` or called models.
DATA = f"{RESULTS}/{{data}}"
# That of its labels, which called models share.
INPUTS = f"{RESULTS}/{{labelled}}/inputs"
VARIANT = f"{RESULTS}/facial_hair/{{variant}}"
LOGS = f"{RESULTS}/logs"
BENCHMARKS = f"{RESULTS}/benchmarks"

NETWORKS = str(ROOT / "envs" / "networks.yaml")
STATISTICS = str(ROOT / "envs" / "statistics.yaml")
RUN_STEP = "{params.step:q} {threads} 2>&1 | tee {log:q} >&2"


PER_DATASET = ("dataset", "data", "model", "shard", "calibrator", "method", "fold", "study")


def one_of(name, where=bool):
    """Confine a wildcard to the values that it has in the plan."""
    wildcard = f"{{{name}}}"
    jobs = EVERYTHING.expand(f"{STUDY}/{wildcard}" if name in PER_DATASET else wildcard)
    return "|".join(sorted({re.escape(job.path(wildcard)) for job in jobs if where(job)})) or "(?!)"


wildcard_constraints:
    **{name: one_of(name) for name in (*PER_DATASET, "variant", "network", "backbone")},


def per_job(function):
    """Turn a function of a `Job`, which knows its part of the plan, into one of the wildcards."""
    return lambda wildcards: function(Job.of(PLAN, wildcards))


# Inputs


def each(*patterns, where=bool):
    """A file for each value of the wildcards that the job does not have itself."""
    return per_job(lambda job: job.paths(*patterns, where=where))


def optional(pattern, where):
    """A file that only some jobs read."""
    return per_job(lambda job: job.path(pattern) if where(job) else [])


def prepared(pattern):
    """A file that the run writes as it begins, from the user's tables. A dry run may lack it."""
    return files(lambda job: job.path(pattern))


def files(function):
    """The files that a function of the job names, in any nesting of lists and dicts."""

    def paths(job):
        named = function(job)
        present = [str(path) for path in flattened(named) if str(path) not in SESSION.missing]
        return present[0] if present and isinstance(named, str | Path) else present

    return per_job(paths)


# Params


def step(name, module=None, imports=()):
    """A rule's command. It runs a module of `steps/`, by default the one of the same name."""
    return Step(PLAN, name, module or name, imports)


def setting(source):
    """A key of the config or of the job's data set, or else the value of a function of the job."""
    if callable(source):
        return Param(PLAN, source)
    if hasattr(PLAN.config, source):
        return Param(PLAN, lambda job: getattr(job.config, source))
    return Param(PLAN, lambda job: getattr(job.settings, source))


def store(pattern):
    """A folder that outlives the job's outputs, so that no photo is worked on twice."""
    return setting(lambda job: Path(job.path(pattern)))


def folder(pattern):
    """An output that users add files to. Snakemake would delete those with it, so is not told."""
    return setting(lambda job: Folder(job.path(pattern)))


def user_file(source):
    """A file of the user's. The job runs again if it changes, and fails if it does so meanwhile."""
    value = setting(source)
    return setting(lambda job: UserFile.of(value.of(job)))


# Resources


def needs(name):
    """The memory, time and GPU of a rule's jobs, from the size of their data."""
    return SESSION.resources(name)


def up_to(threads, name):
    """As many threads as leave a share of the cores for the job on each other GPU."""
    wanted = threads if callable(threads) else lambda job: threads
    return per_job(lambda job: SESSION.gpus.threads(name, job, wanted(job)))
