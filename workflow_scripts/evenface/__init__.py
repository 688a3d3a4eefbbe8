"""Audit a face-verification model: who it fails, by how much, and which calibration helps."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenface import released

if TYPE_CHECKING:
    from evenface.calibrators.production import ShippedCalibrator

__version__ = "0.1.0"

released.install()


def load_calibrator(
    path: Path | str, model: str | Mapping[str, Any] | None = None
) -> "ShippedCalibrator":
    """Read a calibrator that a study saved. It needs numpy and safetensors alone.

    `model` is the name or the record of the model that makes your embeddings. If it is given, a
    calibrator that was fitted for another model is refused.
    """
    # The Snakefile imports this package where safetensors is absent.
    from evenface.calibrators.production import load

    return load(path, model)
