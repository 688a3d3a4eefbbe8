"""What SLURM's executor plug-ins need beyond the profile."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Mapping

from evenface.commands.workflow_files import WORKFLOW
from evenface.workflow.resources import LONGEST_MINUTES, needs
from evenface.workflow.schedule import Schedule, files_of


def short_groups(
    schedule: Schedule, groups: Mapping[str, str], components: Mapping[str, int]
) -> dict[str, str]:
    """Return each rule's group, without the groups whose submissions could take too long.

    A submission holds jobs that feed each other, or several `components` of that kind. They take
    turns, so it asks for the sum of their times.
    """
    jobs = [(groups[rule.name], rule, at) for rule, at in schedule if rule.name in groups]
    writers = {
        (group, file): number
        for number, (group, rule, at) in enumerate(jobs)
        for file in files_of(rule, at, "output")
    }
    joined = {number: {number} for number in range(len(jobs))}
    for number, (group, rule, at) in enumerate(jobs):
        for file in files_of(rule, at, "input"):
            if (writer := writers.get((group, file), number)) not in joined[number]:
                both = joined[number] | joined[writer]
                joined |= dict.fromkeys(both, both)
    minutes = defaultdict(list)
    for part in set(map(frozenset, joined.values())):
        minutes[jobs[min(part)][0]].append(sum(needs(*jobs[n][1:])["runtime"] for n in part))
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


def keeps_accounts() -> bool:
    """Tell whether `sacct` works. Where it does not, the plug-in would ask it for ever."""
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    return not re.search(r"^AccountingStorageType *= (\S+/none|\(null\))", shown, re.MULTILINE)
