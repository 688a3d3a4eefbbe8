"""Audit a face-verification model: who it fails, by how much, and which calibration helps."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenface import released

if TYPE_CHECKING:
    from evenface.calibrators.production import ShippedCalibrator
    from evenface.in_memory import Measurement

__version__ = "0.1.0"

released.install()


def load_calibrator(
    path: Path | str,
    model: str | Mapping[str, Any] | None = None,
    calibrator_class: type | str | None = None,
) -> "ShippedCalibrator":
    """Read a calibrator that a study saved. It needs numpy and safetensors alone.

    `model` is the name or the record of the model that makes your embeddings. If it is given, a
    calibrator that was fitted for another model is refused. One of `custom_calibrators` takes
    `calibrator_class`: its class, or that class's place, such as `my_methods.py:Mine`.
    """
    # The Snakefile imports this package where safetensors is absent.
    from evenface.calibrators.production import load

    return load(path, model, calibrator_class)


def measure(table: Any = None, embeddings: Any = None, **keywords: Any) -> "Measurement":
    """Run the whole audit in memory. It needs `evenface[statistics]`, and writes no file.

    Args:
        table: a data frame or a file's path. With `embeddings`, it has a row for each photo, with
            `identity` and `group`. Without, it has a row for each pair, with `score`, `same` and,
            if they are known, `group`, `identity_a` and `identity_b`.
        embeddings: an array with a vector for each row of `table`.
        keywords: the config's keys, of the run and of a data set, with the same defaults. Each of
            `systems` may bring its own `pairs`, or its own `embeddings` and `table`.
    """
    from evenface import in_memory

    return in_memory.measure(table, embeddings, **keywords)
