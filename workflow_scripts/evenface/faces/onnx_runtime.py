"""ONNX Runtime's sessions, and the device that it can really use.

It has a CUDA build of its own, so it may lack a GPU that torch sees. Left to itself, it then
computes on the CPU and raises no error.
"""

import logging
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from evenface.errors import InputError
from evenface.faces.records import ON_CPU, Detector, Model

log = logging.getLogger(__name__)

CUDA = "CUDAExecutionProvider"
PROBE = bytes.fromhex(
    "08074202100d3a6f0a0f0a01780a01771201792204436f6e76120570726f62655a1b0a017812160a1408011210"
    "0a0208010a0208010a0208080a0208085a1b0a017712160a14080112100a0208010a0208010a0208030a020803"
    "621b0a017912160a14080112100a0208010a0208010a0208060a020806"
)
"""An ONNX model of one node, y = Conv(x, w), for an 8 x 8 image and a 3 x 3 kernel."""


def device_for(network: Model | Detector, torch_device: str, wanted: str) -> str:
    """Return where a network will run, given torch's device and the config's (`wanted`)."""
    if isinstance(network, Detector) and network.name in ON_CPU:
        return "cpu"
    if torch_device == "cpu" or network.module != "onnx" or _reaches_gpu():
        return torch_device
    if wanted == "cuda":
        raise InputError(f"{_no_gpu(network.name)} Or set `device: cpu`.")
    log.warning("%s Until then, it runs on the CPU.", _no_gpu(network.name))
    return "cpu"


def onnx_session(file: Path, device: str, content: bytes | None = None) -> Any:
    """Return a session that computes on `device` or fails. On a CPU it uses its caller's thread.

    `content`, if given, is run in place of the file's own.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case a program imported it before evenface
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


def probe(device: str) -> np.ndarray:
    """Return a small convolution's result. ONNX Runtime loads cuDNN only once it runs one."""
    session, rng = onnx_session(Path("probe.onnx"), device, PROBE), np.random.default_rng(0)
    given = {node.name: rng.random(node.shape, np.float32) for node in session.get_inputs()}
    return session.run(None, given)[0]


@cache
def _reaches_gpu() -> bool:
    """Try it, since a CUDA build lists the GPU even when it cannot load cuDNN."""
    try:
        probe("cuda")
    except Exception as error:  # ONNX Runtime's errors share no base
        log.info("ONNX Runtime's trial on the GPU failed: %s", error)
        return False
    return True


def _no_gpu(name: str) -> str:
    import onnxruntime

    remedy = (
        "It is a CUDA build that fails to start: install the CUDA and cuDNN versions that it was "
        "built for, and check that the GPU has free memory."
        if CUDA in onnxruntime.get_available_providers()
        else "It was built without CUDA. With pip, run `pip uninstall onnxruntime` and then "
        "`pip install onnxruntime-gpu`. With conda, see docs/running.md."
    )
    return f"This ONNX Runtime cannot use the GPU for {name}. {remedy}"
