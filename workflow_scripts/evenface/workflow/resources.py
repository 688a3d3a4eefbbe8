"""What each job asks of a cluster or of this machine's GPUs, from the sizes in the plan."""

import math
import os
import sys
from dataclasses import dataclass, field

from evenface import gpus
from evenface.workflow.context import Context
from evenface.workflow.declare import RULES, Rule, value_at
from evenface.workflow.plan import Plan

START_MINUTES = 10
LONGEST_MINUTES = 720
"""Of a first attempt; a retry gets twice as long. Partitions limit time, and the long jobs carry
on where they were stopped."""
CUDA_MB = 4000
"""What CUDA's libraries take of the host's memory."""
ALL_PAIRS_A_SECOND = 25e6
GPU_GAIN = 5


def needs(rule: Rule, at: Context, attempt: int = 1) -> dict[str, int]:
    """Return a job's `mem_mb`, `runtime` in minutes and `gpu`.

    Each retry doubles the memory, and the first retry doubles the time.
    """
    cost = value_at(rule.cost, at)
    megabytes, minutes = cost.mb, cost.minutes
    # A job that belongs to no one data set may read them all.
    for dataset in (one.dataset for one in at.expand("{dataset}")):
        photos = dataset.photos / (len(dataset.shards) if "shard" in at.wildcards else 1)
        pairs = dataset.pairs * (1 + cost.per_calibrator * len(dataset.calibrators))
        megabytes += (photos * cost.photo_kb + pairs * cost.pair_kb) / 1000
        minutes += (photos * cost.photo_seconds + pairs * cost.pair_seconds) / 60
        minutes += cost.sweeps * photos**2 / 2 / ALL_PAIRS_A_SECOND / 60
    if gpu := at.plan.config["device"] == "cuda" and value_at(rule.gpu, at):
        megabytes, minutes = megabytes + CUDA_MB, minutes / GPU_GAIN
    growth = 2 ** (attempt - 1)
    return {
        "mem_mb": math.ceil(megabytes) * growth,
        "runtime": min(math.ceil(START_MINUTES + minutes), LONGEST_MINUTES) * min(growth, 2),
        "gpu": int(gpu),
    }


def runs_networks(plan: Plan) -> bool:
    """Tell whether any job of the plan could use a GPU."""
    rules = (rule for rule in RULES.values() if rule.gpu)
    return any(value_at(rule.gpu, at) for rule in rules for at in rule.jobs(Context(plan)))


@dataclass
class LocalGpus:
    """How a local run shares out the machine's GPUs. With no `slots`, it leaves them alone."""

    names: list[str] = field(default_factory=list)
    slots: int = 0
    """The most jobs that hold a GPU at once."""
    cores: int = 1

    def find(self, plan: Plan, cores: int, slots: int | None) -> None:
        """Allow a job on each GPU, unless the user has asked for another number of `slots`."""
        if plan.config["device"] != "cpu" and runs_networks(plan):
            self.names, self.cores = gpus.visible(), cores
            if self.names or plan.config["device"] == "cuda":  # torch may see one of another make
                self.slots = slots or len(self.names) or 1

    def held_by(self, rule: Rule, at: Context) -> bool:
        """Tell whether a job holds one of them."""
        return bool(self.slots and value_at(rule.gpu, at))

    def threads(self, rule: Rule, at: Context) -> int:
        """Return a job's threads. Were they all of the cores, the other GPUs would stand idle."""
        wanted = value_at(rule.threads, at)
        return min(wanted, max(self.cores // self.slots, 1)) if self.held_by(rule, at) else wanted

    def offer(self) -> None:
        """Make them known to the jobs."""
        if self.names:
            gpus.offer(self.names, self.slots)


def choose_builds(plan: Plan) -> None:
    """Have conda take CUDA builds for the GPU nodes, though the login node has no driver."""
    if plan.config["device"] == "cuda" and os.environ.get("EVENFACE_CUDA"):
        os.environ.setdefault("CONDA_OVERRIDE_CUDA", os.environ["EVENFACE_CUDA"])


def before_submitting(plan: Plan) -> None:
    """Say that `auto` asks for no GPU, and keep its jobs off those that others were given."""
    if plan.config["device"] == "auto" and runs_networks(plan):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        print(
            "evenface: `device` is auto, so no job asks for a GPU and the networks run on CPUs. "
            "Set `device: cuda` for GPUs.",
            file=sys.stderr,
        )
