"""ONNX Runtime's sessions, and the device that it can really use.

It has a CUDA build of its own, so it may lack a GPU that torch sees. Left to itself, it then
computes on the CPU and raises no error.
"""

import logging
from functools import cache
from pathlib import Path
from typing import Any

from evenface.errors import InputError
from evenface.faces.records import Detector, Model

log = logging.getLogger(__name__)

CUDA = "CUDAExecutionProvider"
MODULES = ("onnx", "retinaface_mobilenet")
"""The modules of models and detectors that ONNX Runtime runs."""


def device_for(network: Model | Detector, found: str, wanted: str) -> str:
    """Return where a network will run, given the device that torch `found` for the config's."""
    if found == "cpu" or network.module not in MODULES or _reaches_gpu():
        return found
    if wanted == "cuda":
        raise InputError(f"{_no_gpu(network.name)} Or set `device: cpu`.")
    log.warning("%s Until then, it runs on the CPU.", _no_gpu(network.name))
    return "cpu"


def onnx_session(file: Path, device: str, content: bytes | None = None) -> Any:
    """Return a session that computes on `device` or fails. On a CPU it uses its caller's thread.

    `content`, if given, is run in place of the file's own.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Weights kept in further files could change unnoticed, so none are to be found.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(file)
    )
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda" and CUDA in onnxruntime.get_available_providers():
        providers.insert(0, (CUDA, {"use_tf32": 0}))
    session = onnxruntime.InferenceSession(content or file.read_bytes(), options, providers)
    if device == "cuda" and CUDA not in session.get_providers():
        raise InputError(f"{_no_gpu(file.name)} Or set `device: cpu`.")
    session.disable_fallback()  # or a GPU that fails in mid-run is swapped for one CPU thread
    return session


@cache
def _reaches_gpu() -> bool:
    """Open a session, since a CUDA build lists the GPU even when it cannot load cuDNN."""
    from onnxruntime.datasets import get_example

    try:
        onnx_session(Path(get_example("sigmoid.onnx")), "cuda")
    except InputError:
        return False
    return True


def _no_gpu(name: str) -> str:
    import onnxruntime

    remedy = (
        "It is a CUDA build that fails to start: install the CUDA and cuDNN versions that it was "
        "built for, and check that the GPU has free memory."
        if CUDA in onnxruntime.get_available_providers()
        else "It was built without CUDA. With pip, run `pip uninstall onnxruntime` and then "
        "`pip install onnxruntime-gpu`. With conda, see docs/gpus.md."
    )
    return f"This ONNX Runtime cannot use the GPU for {name}. {remedy}"
