"""Save a timm backbone's pretrained weights where training looks before it asks the hub."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from evenface.errors import InputError
from evenface.facial_hair.network import published_config
from evenface.util.files import replacing

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class FetchBackbone:
    """The inputs, outputs and params of its rule."""

    backbone: str
    weights_dir: str


def run(job: FetchBackbone) -> None:
    """Write `<backbone>.safetensors`, unless the folder has it."""
    file = Path(job.weights_dir) / f"{job.backbone}.safetensors"
    if file.is_file():
        return
    hub = published_config(job.backbone).hf_hub_id
    if not hub:
        raise InputError(
            f"timm has no pretrained weights of {job.backbone}. Set `pretrained: false`."
        )
    try:
        fetched = hf_hub_download(hub, "model.safetensors")
    except Exception as error:  # the hub's own errors and its HTTP client's share no base
        raise InputError(
            f"Hugging Face did not give the weights of {job.backbone} ({type(error).__name__}). "
            f"Save model.safetensors from https://huggingface.co/{hub} as {file}."
        ) from error
    with replacing(file) as scratch:
        shutil.copyfile(fetched, scratch)
    log.info("Saved %s as %s.", hub, file)
