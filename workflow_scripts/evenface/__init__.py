"""Audit a face-verification model: who it fails, by how much, and which calibration helps."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenface.util.version import __version__ as __version__

if TYPE_CHECKING:
    from evenface.api import Measurement
    from evenface.calibrators.production import ShippedCalibrator

# These libraries contact their makers unless told not to before they load. Every command, job and
# call imports this module first, and hands the variables on to the processes that it starts.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", CONDA_NUMBER_CHANNEL_NOTICES="0"
)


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
            if they are known, `group`, `identity_a` and `identity_b`. Or it is a log, with
            `identity`, `time`, and `accepted` or `score`.
        embeddings: an array with a vector for each row of `table`.
        keywords: the config's keys, of the run and of a data set, with the same defaults. Each of
            `systems` may bring its own `pairs`, or its own `embeddings` and `table`. `people` and
            `labels` take data frames too, and `labels` and `matrix` arrays. With `matrix`, `table`
            has a row for each photo. So it has with a function as `embed` or `compare`, which is
            called with its `path`s; `store` then names a folder to keep the answers in.
    """
    from evenface import api
    from evenface.util.progress import progress

    with progress("Measuring"):
        return api.measure(table, embeddings, **keywords)
