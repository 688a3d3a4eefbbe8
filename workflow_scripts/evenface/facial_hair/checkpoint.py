"""Where a training run stands after an epoch, kept so that a killed job loses no more than one."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from evenface.facial_hair.weights_file import read_tensors, write_tensors


@dataclass
class Progress:
    """All that one epoch hands to the next. `best` is the network at the best epoch so far."""

    network: nn.Module
    optimiser: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    best: dict[str, Tensor] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    default_confidence: str = "fitted"
    """`raw` for a training that was begun under version 1 of the format, which fitted none."""


class Checkpoint:
    """One variant's checkpoint. Opening it deletes any in `folder` that had another `recipe`."""

    def __init__(self, folder: Path, recipe: object) -> None:
        key = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
        # The `v1` is of this way of naming. The format's version is in the file.
        self.file = folder / f"checkpoint-v1-{key}.safetensors"
        for other in [*folder.glob("checkpoint-*"), *folder.glob(".checkpoint-*.partial")]:
            if other != self.file:
                other.unlink()

    def save(self, progress: Progress) -> None:
        """Replace the checkpoint."""
        parts = {
            "network": progress.network.state_dict(),
            "best": progress.best,
            **progress.optimiser.state_dict()["state"],
        }
        write_tensors(
            self.file,
            {f"{part}/{name}": value for part in parts for name, value in parts[part].items()},
            {
                "version": 2,
                "history": progress.history,
                "scaler": progress.scaler.state_dict(),
                "default_confidence": progress.default_confidence,
            },
        )

    def restore(self, progress: Progress) -> None:
        """Bring `progress` to the last epoch that was saved, if any was."""
        if not self.file.is_file():
            return
        tensors, header = read_tensors(self.file)
        parts: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = value
        progress.network.load_state_dict(parts.pop("network"))
        progress.best, progress.history = parts.pop("best"), header["history"]
        progress.default_confidence = header.get("default_confidence", "raw")
        progress.scaler.load_state_dict(header["scaler"])
        # Fused Adam pairs values by their place in memory, and files hold no channels-last layout.
        parameters = list(progress.network.parameters())
        state = {
            int(index): {
                name: torch.empty_like(parameters[int(index)]).copy_(value)
                if value.dim()
                else value
                for name, value in values.items()
            }
            for index, values in parts.items()
        }
        progress.optimiser.load_state_dict(progress.optimiser.state_dict() | {"state": state})
