# What jobs ask for, and what a run makes of the GPUs or the cluster that it finds.

from functools import partial

from evenface.errors import without_traceback
from evenface.workflow import resources as cluster
from evenface.workflow import slurm

GPUS = cluster.LocalGpus()
cluster.choose_builds(PLAN)
if workflow.remote_exec:
    slurm.keep_config_for_srun()


def needs(declared):
    def of_job(name, at, attempt):
        if name == "gpu" and GPUS.held_by(declared, at):
            return 1
        return cluster.needs(declared, at, attempt)[name]

    def resource(name):
        return lambda wildcards, attempt: of_job(name, context(wildcards), attempt)

    asked = {name: resource(name) for name in ("mem_mb", "runtime", "gpu")}
    return {} if declared.local else asked | {"turn": 1}


def share_resources():
    """Run once the executor is known, and before any job has its group or its resources."""
    if groups := workflow.group_settings.overwrite_groups:
        components = workflow.group_settings.group_components
        workflow.group_settings.overwrite_groups = slurm.short_groups(SCHEDULE, groups, components)
    if workflow.non_local_exec_or_dryrun:
        # The plug-in runs a group's jobs one at a time, so its time must be the sum of them all.
        workflow.register_resource("turn", 1)
        workflow.resource_scopes["turn"] = "local"
    else:
        limits = workflow.global_resources
        GPUS.find(PLAN, limits["_cores"].value or 1, limits.get("gpu").value)
        if GPUS.slots:
            workflow.register_resource("gpu", GPUS.slots)


def before_submitting():
    cluster.before_submitting(PLAN)
    settings = workflow.executor_settings
    if getattr(settings, "status_command", None) == "sacct":
        with without_traceback("asking SLURM for its settings"):
            settings.status_command = slurm.status_command(settings.init_seconds_before_status_checks)
