"""Check, on a login node with no GPU, that the networks' environment could use one."""

import sys

import onnxruntime
import torch

from evenface.errors import InputError
from evenface.workflow.jobs.prepare import CheckCuda


def run(job: CheckCuda) -> None:
    """Refuse builds for the CPU, which an earlier run with another `device` may have installed."""
    providers = onnxruntime.get_available_providers()
    builds = {
        "torch": torch.version.cuda is not None,
        "ONNX Runtime": not job.onnx or "CUDAExecutionProvider" in providers,
    }
    if without := [name for name, has_cuda in builds.items() if not has_cuda]:
        raise InputError(
            f"`device` is cuda, but the environment {sys.prefix} has {' and '.join(without)} built "
            "without CUDA. If it lies under .snakemake/conda, delete that folder and run "
            "`make prepare` again. Otherwise install CUDA builds in it."
        )
