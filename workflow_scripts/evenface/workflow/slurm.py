"""What SLURM's executor plug-ins need beyond the profile."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Mapping

from evenface.errors import InputError
from evenface.workflow.location import WORKFLOW
from evenface.workflow.resources import LONGEST_MINUTES, needs
from evenface.workflow.schedule import Schedule

LONGEST_BETWEEN_CHECKS = 180
"""The seconds to which the plug-in's wait between two looks at its jobs may grow."""


def short_groups(
    schedule: Schedule, groups: Mapping[str, str], components: Mapping[str, int]
) -> dict[str, str]:
    """Return each rule's group, without the groups whose submissions could take too long.

    A submission holds jobs that feed each other, or several `components` of that kind. They take
    turns, so it asks for the sum of their times.
    """
    jobs = [(groups[one.step.rule], one) for one in schedule if one.step.rule in groups]
    writers = {
        (group, file): number
        for number, (group, planned) in enumerate(jobs)
        for file in planned.outputs
    }
    joined = {number: {number} for number in range(len(jobs))}
    for number, (group, planned) in enumerate(jobs):
        for file in planned.inputs:
            if (writer := writers.get((group, file), number)) not in joined[number]:
                both = joined[number] | joined[writer]
                joined |= dict.fromkeys(both, both)
    runtimes = [needs(planned.step.rule, planned.job)["runtime"] for _, planned in jobs]
    minutes = defaultdict(list)
    for part in set(map(frozenset, joined.values())):
        minutes[jobs[min(part)][0]].append(sum(runtimes[number] for number in part))
    return {
        rule: group
        for rule, group in groups.items()
        if sum(sorted(minutes[group], reverse=True)[: components.get(group, 1)]) <= LONGEST_MINUTES
    }


def keep_config_for_srun() -> None:
    """In a job, put our `srun` first, since the jobstep plug-in calls it without `SLURM_CONF`."""
    if "SLURM_CONF" in os.environ and "EVENFACE_SRUN" not in os.environ:
        os.environ["EVENFACE_SLURM_CONF"] = os.environ["SLURM_CONF"]
        os.environ["EVENFACE_SRUN"] = shutil.which("srun") or ""
        os.environ["PATH"] = f"{WORKFLOW / 'profiles/slurm/bin'}{os.pathsep}{os.environ['PATH']}"


def status_command(first_check: int) -> str:
    """Return the command that can follow jobs here, or refuse: the plug-in would wait for ever.

    `first_check` is its wait in seconds. It takes `squeue` only if jobs stay there thrice as long.
    """
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    if not re.search(r"^AccountingStorageType *= (\S+/none|\(null\))", shown, re.MULTILINE):
        return "sacct"
    age = re.search(r"^MinJobAge *= (\d+)", shown, re.MULTILINE)
    if age and int(age[1]) < (needed := max(3 * first_check, LONGEST_BETWEEN_CHECKS + 20)):
        raise InputError(
            f"This SLURM keeps no accounts, and its MinJobAge is {age[1]} s, so Snakemake might "
            f"never see that a job has ended. Ask for a MinJobAge of at least {needed} s (SLURM's "
            "default is 300), or use `make run` within one allocation."
        )
    return "squeue"
