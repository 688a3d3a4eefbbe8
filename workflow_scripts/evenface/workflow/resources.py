"""What each job asks of a cluster or of this machine's GPUs, from the sizes in the plan."""

import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from evenface.analyses import registry
from evenface.faces import gpus
from evenface.faces.records import ON_CPU
from evenface.workflow.job import Job
from evenface.workflow.plan import Plan

START_MINUTES = 10
LONGEST_MINUTES = 720
"""Of a first attempt; a retry gets twice as long. Partitions limit time, and the long jobs carry
on where they were stopped."""
CUDA_MB = 4000
"""What CUDA's libraries take of the host's memory."""
ALL_PAIRS_A_SECOND = 25e6
GPU_GAIN = 5


class Cost(NamedTuple):
    """A job's memory and time on the CPU: fixed, and for each photo and pair of its data set.

    Leave room to spare for vectors of 512 values. Time is for all of the job's threads.
    """

    mb: float = 2000
    minutes: float = 0
    photo_kb: float = 0
    photo_seconds: float = 0
    pair_kb: float = 0
    pair_seconds: float = 0
    per_calibrator: float = 0
    """The share by which each calibrator of the data set raises the cost of a pair."""
    sweeps: int = 0
    """How often the job compares all pairs of photos."""
    gpu: bool = False
    """Whether it computes on the config's `device`."""
    attempt_kb: float = 0


PER_PHOTO = Cost(1500, photo_kb=3, photo_seconds=0.001)
PER_PAIR = Cost(photo_kb=8, photo_seconds=0.002, pair_kb=3, pair_seconds=0.002, per_calibrator=0.25)
FIT_ON_SCORES = Cost(1000, pair_kb=1.5, pair_seconds=0.0002)
FIT_ON_VECTORS = Cost(1500, photo_kb=8, photo_seconds=0.005, pair_kb=6, pair_seconds=0.003)


def _fitting(job: Job) -> Cost:
    cost = FIT_ON_VECTORS if job.calibrator.needs_embeddings else FIT_ON_SCORES
    return cost._replace(gpu=job.calibrator.needs_torch)


def _calling(job: Job) -> Cost:
    """Nothing is known of the user's function. A job that runs out of time loses no answer."""
    workers = job.called.workers if job.called else 1
    return Cost(2000 + 1500 * min(workers, 8), LONGEST_MINUTES, photo_kb=8, pair_kb=1)


def _evaluating(job: Job) -> Cost:
    """Scaled, as training is, from a ResNet-50 on FH37K's 37,000 photos of 224 pixels."""
    scale = (job.variant.size / 224) ** 2
    minutes = 300 if job.variant.consistency_images else 60
    return Cost(4000 + scale * 4000, scale * minutes, gpu=True)


def _training(job: Job) -> Cost:
    if job.variant.weights:
        return _evaluating(job)._replace(gpu=False)
    scale = (job.variant.size / 224) ** 2
    activations = 0 if job.plan.config.device == "cuda" else 120 * job.variant.batch_size
    minutes = job.variant.epochs * (1 if job.variant.demo else 20)
    return Cost(4000 + scale * (8000 + activations), scale * minutes, gpu=True)


COSTS: dict[str, Cost | Callable[[Job], Cost]] = {
    "make_photos": Cost(3000, photo_kb=30, photo_seconds=0.1),
    "detect": lambda job: Cost(
        6000, photo_kb=4, photo_seconds=0.2, gpu=job.dataset.detector not in ON_CPU
    ),
    "embed": Cost(6000, photo_kb=4, photo_seconds=0.1, gpu=True),
    "call_embed": _calling,
    "call_compare": _calling,
    "calibrate": _fitting,
    "fit_by_group": _fitting,
    "ship": lambda job: _fitting(job)._replace(mb=2000, photo_kb=FIT_ON_VECTORS.photo_kb, sweeps=1),
    "train": _training,
    "evaluate_classifier": _evaluating,
    "score_beards": Cost(6000, photo_kb=4, photo_seconds=0.05, gpu=True),
    "beard_fmr": lambda job: Cost(
        4000,
        photo_kb=8,
        photo_seconds=0.002,
        sweeps=len(job.dataset.beard_studies),
        gpu=job.plan.has_gpu,
    ),
    "explore": Cost(4000, 5),
    **dict.fromkeys(("list_faces", "list_conditions", "gather_embeddings"), PER_PHOTO),
    **dict.fromkeys(("beard_areas", "face_sheets"), PER_PHOTO),
    **{
        one.rule: PER_PAIR._replace(sweeps=1)
        for one in registry().values()
        if "photos" in one.reads
    },
    **{
        one.rule: Cost(3000, 30, attempt_kb=0.3)
        for one in registry().values()
        if one.scope == "log"
    },
}
"""By the rule's name. Any other rule costs `PER_PAIR`."""


def cost_of(rule: str, job: Job) -> Cost:
    """Return the cost of one job of a rule."""
    cost = COSTS.get(rule, PER_PAIR)
    return cost(job) if callable(cost) else cost


def needs(rule: str, job: Job, attempt: int = 1) -> dict[str, int]:
    """Return a job's `mem_mb`, `runtime` in minutes and `gpu`.

    Each retry doubles the memory, and the first retry doubles the time.
    """
    cost = cost_of(rule, job)
    megabytes, minutes = cost.mb, cost.minutes
    # A job that belongs to no one data set may read them all.
    for dataset in (one.dataset for one in job.expand("{dataset}")):
        photos = dataset.photos / (len(dataset.shards) if "shard" in job.wildcards else 1)
        pairs = dataset.pairs * (1 + cost.per_calibrator * len(dataset.calibrators))
        megabytes += (photos * cost.photo_kb + pairs * cost.pair_kb) / 1000
        megabytes += dataset.attempts * cost.attempt_kb / 1000
        minutes += (photos * cost.photo_seconds + pairs * cost.pair_seconds) / 60
        minutes += cost.sweeps * photos**2 / 2 / ALL_PAIRS_A_SECOND / 60
    if gpu := job.plan.config.device == "cuda" and cost.gpu:
        megabytes, minutes = megabytes + CUDA_MB, minutes / GPU_GAIN
    growth = 2 ** (attempt - 1)
    return {
        "mem_mb": math.ceil(megabytes) * growth,
        "runtime": min(math.ceil(START_MINUTES + minutes), LONGEST_MINUTES) * min(growth, 2),
        "gpu": int(gpu),
    }


def runs_networks(plan: Plan) -> bool:
    """Tell whether any job of the plan could use a GPU."""
    fits = Job(plan).expand("{dataset}{model}{calibrator}")
    return (
        bool(plan.variants)
        or any(dataset.detector for dataset in plan.datasets.values())
        or any(dataset.beard_studies and plan.has_gpu for dataset in plan.datasets.values())
        or any(job.calibrator.needs_torch for job in fits)
    )


@dataclass
class LocalGpus:
    """How a local run shares out the machine's GPUs. With no `slots`, it leaves them alone."""

    names: list[str] = field(default_factory=list)
    slots: int = 0
    """The most jobs that hold a GPU at once."""
    cores: int = 1

    def find(self, plan: Plan, cores: int, slots: int | None) -> None:
        """Allow a job on each GPU, unless the user has asked for another number of `slots`."""
        if plan.config.device != "cpu" and runs_networks(plan):
            self.names, self.cores = gpus.visible(), cores
            if self.names or plan.config.device == "cuda":  # torch may see one of another make
                self.slots = slots or len(self.names) or 1

    def held_by(self, rule: str, job: Job) -> bool:
        """Tell whether a job holds one of them."""
        return bool(self.slots) and cost_of(rule, job).gpu

    def threads(self, rule: str, job: Job, wanted: int) -> int:
        """Return a job's threads. Were they all of the cores, the other GPUs would stand idle."""
        return min(wanted, max(self.cores // self.slots, 1)) if self.held_by(rule, job) else wanted

    def offer(self) -> None:
        """Make them known to the jobs."""
        if self.names:
            gpus.offer(self.names, self.slots)


def choose_builds(plan: Plan) -> None:
    """Have conda take CUDA builds for the GPU nodes, though the login node has no driver."""
    if plan.config.device == "cuda" and os.environ.get("EVENFACE_CUDA"):
        os.environ.setdefault("CONDA_OVERRIDE_CUDA", os.environ["EVENFACE_CUDA"])


def put_environments_first() -> None:
    """Have conda put a job's environment at the front of PATH.

    It would take the place of the shell's active one, such as Miniforge's `base`. That lies behind
    Snakemake's own Python, which the job would then run.
    """
    os.environ["CONDA_AUTO_STACK"] = "99"  # up to this many active environments


def before_submitting(plan: Plan) -> None:
    """Say that `auto` asks for no GPU, and keep its jobs off those that others were given."""
    if plan.config.device == "auto" and runs_networks(plan):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        print(
            "evenface: `device` is auto, so no job asks for a GPU and the networks run on CPUs. "
            "Set `device: cuda` for GPUs.",
            file=sys.stderr,
        )
