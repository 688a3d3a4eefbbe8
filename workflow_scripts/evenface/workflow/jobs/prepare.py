"""What a login node does for compute nodes that have no network, beside `fetch_weights`."""

import os
from pathlib import Path
from typing import Any

from evenface.faces.records import DETECTORS
from evenface.faces.user_models import model_record
from evenface.workflow.context import Context
from evenface.workflow.declare import Job, config, rule, setting, writes
from evenface.workflow.resources import runs_networks

EACH_TIME: dict[str, Any] = {"stage": "prepare", "local": True, "temporary": True}


def _runs_onnx(at: Context) -> bool:
    return any(
        weights is not None and weights.file.endswith(".onnx")
        if name in DETECTORS
        else model_record(name, at.config["models"]).module == "onnx"
        for name, weights in at.plan.networks().items()
    )


@rule("fetch_backbone", environment="networks", **EACH_TIME)
class FetchBackbone(Job):
    marker: Path = writes("work/prepared/backbones/{backbone}")
    backbone: str = setting(lambda at: at["backbone"])
    weights_dir: str = config("weights_dir")


@rule(
    "check_cuda",
    when=lambda at: at.config["device"] == "cuda" and runs_networks(at.plan),
    environment="networks",
    **EACH_TIME,
)
class CheckCuda(Job):
    marker: Path = writes("work/prepared/cuda")
    onnx: bool = setting(_runs_onnx)
    capabilities: str = setting(lambda at: os.environ.get("EVENFACE_GPU_CAPABILITY", ""))
