"""Check, on a login node with no GPU, that the networks' environment could use one."""

import logging
import re
import sys
from dataclasses import dataclass

import onnxruntime
import torch

from evenface.errors import InputError
from evenface.faces import cuda_build, gpus

log = logging.getLogger(__name__)

WITH_PIP = {
    "torch": "install a CUDA build of torch",
    "ONNX Runtime": "run `pip uninstall onnxruntime && pip install onnxruntime-gpu`",
}


@dataclass(kw_only=True)
class CheckCuda:
    """The inputs, outputs and params of its rule."""

    onnx: bool
    capabilities: str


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
            "without CUDA. If it lies under .snakemake/conda, delete it and run `make prepare` "
            f"again. Otherwise {', and '.join(WITH_PIP[name] for name in without)}. See Builds in "
            "docs/running.md."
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
