"""Where torch sees a GPU and ONNX Runtime does not. A stand-in for the session fakes the GPU."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from evenface.errors import InputError
from evenface.faces import onnx_runtime
from evenface.faces.onnx_runtime import CUDA, device_for, onnx_session
from evenface.faces.records import DETECTORS, MODELS
from tests.faces.samples import linear_onnx

CPU = "CPUExecutionProvider"
CONTENT = linear_onnx(["n", 3, 8, 8], {"vector": np.random.default_rng(0).normal(size=(192, 6))})
NETWORKS = MODELS["arcface_mbf"], MODELS["sface"]


@pytest.fixture
def build(monkeypatch):
    """Sets the providers that ONNX Runtime lists, and those of them that start."""
    real = onnxruntime.InferenceSession

    def build(listed, starting):
        def session(content, options, providers):
            made = real(content, options, [CPU])
            asked = [each if isinstance(each, str) else each[0] for each in providers]
            made.get_providers = lambda: [name for name in asked if name in starting]
            return made

        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
        monkeypatch.setattr(onnxruntime, "InferenceSession", session)

    onnx_runtime._reaches_gpu.cache_clear()
    yield build
    onnx_runtime._reaches_gpu.cache_clear()


@pytest.mark.parametrize(
    ("listed", "remedy"), [([CPU], "pip install onnxruntime-gpu"), ([CUDA, CPU], "cuDNN")]
)
def test_a_gpu_that_only_torch_can_use(listed, remedy, build, caplog):
    build(listed, [CPU])
    for network in NETWORKS:
        caplog.clear()
        assert device_for(network, "cuda", "auto") == "cpu"
        assert remedy in caplog.text
        with pytest.raises(InputError, match=remedy):
            device_for(network, "cuda", "cuda")
    with pytest.raises(InputError, match=remedy):
        onnx_session(Path("m.onnx"), "cuda", CONTENT)
    for network in MODELS["dlib_resnet"], DETECTORS["retinaface"]:
        assert device_for(network, "cuda", "cuda") == "cuda"


def test_a_gpu_that_both_can_use_is_taken_and_never_left(build, caplog):
    build([CUDA, CPU], [CUDA, CPU])
    assert [device_for(network, "cuda", "auto") for network in NETWORKS] == ["cuda", "cuda"]
    assert device_for(NETWORKS[0], "cpu", "cpu") == "cpu"
    assert not caplog.text
    assert not onnx_session(Path("m.onnx"), "cuda", CONTENT)._enable_fallback


def test_a_session_that_opens_and_cannot_convolve_is_no_gpu(build, monkeypatch):
    def without_cudnn(*_):
        raise RuntimeError("libcudnn.so.9: cannot open shared object file")

    assert onnx_runtime.probe("cpu").shape == (1, 1, 6, 6)
    monkeypatch.setattr(onnxruntime.InferenceSession, "run", without_cudnn)
    build([CUDA, CPU], [CUDA, CPU])
    assert device_for(NETWORKS[0], "cuda", "auto") == "cpu"


def test_the_small_detector_stays_on_the_cpu(build):
    build([CUDA, CPU], [CUDA, CPU])
    assert device_for(DETECTORS["retinaface_mobilenet"], "cuda", "cuda") == "cpu"


def test_the_embeddings_record_the_cpu_that_made_them(build, embed_job, monkeypatch):
    build([CPU], [CPU])
    monkeypatch.setattr(
        "evenface.workflow.steps.embed.choose_device_if_driver", lambda wanted: "cuda"
    )
    assert embed_job(CONTENT, device="auto").model["device"] == "cpu"
