"""What each job asks of a cluster, from the sizes in the plan."""

import math
import os
import sys

from evenface.workflow.context import Context
from evenface.workflow.declare import RULES, Rule, value_at
from evenface.workflow.plan import Plan

START_MINUTES = 10
LONGEST_MINUTES = 720
"""Of a first attempt. Partitions limit time, and the long jobs carry on where they were stopped."""
CUDA_MB = 4000
"""What CUDA's libraries take of the host's memory."""
ALL_PAIRS_A_SECOND = 25e6
GPU_GAIN = 5


def needs(rule: Rule, at: Context, attempt: int = 1) -> dict[str, int]:
    """Return a job's `mem_mb`, `runtime` in minutes and `gpu`. Each retry doubles the first two."""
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
        "runtime": min(math.ceil(START_MINUTES + minutes), LONGEST_MINUTES) * growth,
        "gpu": int(gpu),
    }


def runs_networks(plan: Plan) -> bool:
    """Tell whether any job of the plan could use a GPU."""
    rules = (rule for rule in RULES.values() if rule.gpu)
    return any(value_at(rule.gpu, at) for rule in rules for at in rule.jobs(Context(plan)))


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
