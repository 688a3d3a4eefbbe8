"""Check, on a login node with no GPU, that the networks' environment could use one."""

import logging
import re
import sys

import onnxruntime
import torch

from evenface import gpus
from evenface.errors import InputError
from evenface.faces import cuda_build
from evenface.workflow.jobs.prepare import CheckCuda

log = logging.getLogger(__name__)


def run(job: CheckCuda) -> None:
    """Refuse builds for the CPU, as an earlier run may have installed, or for other cards."""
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
    given = job.capabilities.replace(",", " ").split()
    if not all(re.fullmatch(r"\d+\.\d", one) for one in given):
        raise InputError(
            f"EVENFACE_GPU_CAPABILITY is '{job.capabilities}'. Give what `nvidia-smi "
            "--query-gpu=compute_cap --format=csv,noheader` prints on a GPU node, such as 8.0."
        )
    cards = [*map(float, given)] or gpus.capabilities(gpus.visible())
    if fault := next(filter(None, map(cuda_build.fault_with, cards)), None):
        raise InputError(f"`device` is cuda, but {fault}")
    if not cards:
        log.warning(
            "No GPU is in sight, so none was checked against this torch, which suits compute "
            "capabilities %s. Set EVENFACE_GPU_CAPABILITY to that of the nodes' GPUs to check it.",
            cuda_build.suited(),
        )
