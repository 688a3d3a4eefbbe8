import logging

import numpy as np
import pytest
import torch

from benchmarks.face_inputs import made_up_photo
from evenface.cli.photo_pairs import measure_pairs
from evenface.errors import InputError
from evenface.faces import compute
from evenface.faces.detect import load_finder
from evenface.faces.detectors import mtcnn
from evenface.faces.embed import BATCH_SIZES, Embedder
from evenface.faces.records import DETECTORS, MODELS
from evenface.util.files import sha256
from tests.faces.samples import face, scene

CROPS = [np.asarray(made_up_photo(seed, (150, 150))) for seed in range(19)]
FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")


def with_room_for(most, network, error, sizes):
    def limited(batch):
        sizes.append(len(batch))
        if len(batch) > most:
            raise error
        return network(batch)

    return limited


def test_a_vector_does_not_depend_on_its_batch(dlib_embedder):
    together = dlib_embedder(CROPS)
    assert np.array_equal(dlib_embedder(CROPS[7:8]), together[7:8])
    assert np.array_equal(dlib_embedder(CROPS[:3:-1]), together[:3:-1])
    assert len(np.unique(together, axis=0)) == len(CROPS)


@pytest.mark.parametrize(
    "error",
    [FULL, RuntimeError("[ONNXRuntimeError] Failed to allocate memory for requested buffer")],
    ids=["torch", "onnx"],
)
def test_a_full_gpu_halves_the_batch_for_good(error, dlib_embedder, dlib_weights):
    embedder, sizes = Embedder(MODELS["dlib_resnet"], dlib_weights, "cpu"), []
    embedder.network = with_room_for(5, embedder.network, error, sizes)
    assert embedder(CROPS[:10]) == pytest.approx(dlib_embedder(CROPS[:10]), abs=1e-5)
    embedder(CROPS[:1])
    assert sizes == [16, 8, 4, 4, 4, 4]


def test_halving_ends_at_one_and_hides_no_other_error(dlib_weights):
    embedder, sizes = Embedder(MODELS["dlib_resnet"], dlib_weights, "cpu"), []
    embedder.network = with_room_for(0, None, RuntimeError("a fault"), sizes)
    with pytest.raises(RuntimeError, match="a fault"):
        embedder(CROPS)
    embedder.network = with_room_for(0, None, FULL, sizes)
    with pytest.raises(InputError, match="device: cpu"):
        embedder(CROPS)
    assert sizes == [16, 16, 8, 4, 2, 1]


def test_a_full_gpu_halves_a_detector_s_batch_too(monkeypatch):
    photos = [scene((150, 150), (face(person), (75, 75))).copy for person in (1, 2, 3)]
    detector, sizes = DETECTORS["mtcnn"], []
    expected = [found.landmarks for found in load_finder(detector, None, "cpu")(photos)]
    network = with_room_for(2, mtcnn.load(detector, None, "cpu"), FULL, sizes)
    monkeypatch.setattr(mtcnn, "load", lambda *_: network)
    halved = [found.landmarks for found in load_finder(detector, None, "cpu")(photos)]
    assert np.array_equal(halved, expected)
    assert sizes[0] == 3
    assert sizes[-2:] == [2, 1]


def test_new_photos_are_embedded_in_the_recorded_precision(dlib_weights, tmp_path, monkeypatch):
    monkeypatch.setitem(BATCH_SIZES, "cpu", 1)
    scene((150, 150), (face(), (75, 75))).save(tmp_path / "a.png")
    record = {"name": "dlib_resnet", "weights_sha256": sha256(dlib_weights), "detector": "mtcnn"}
    full, low = (
        measure_pairs(
            record | extra, ["a.png"], ["a.png"], (), tmp_path, dlib_weights, tmp_path, "cpu"
        )
        for extra in ({}, {"precision": "bfloat16"})
    )
    assert full[0] == low[0] == ["ok"]
    assert 1e-4 < np.abs(low[1][0] - full[1][0]).max() < 1e-2


def test_a_gpu_is_never_passed_over_in_silence(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [compute.choose_device(d) for d in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no GPU"):
        compute.choose_device("cuda")
    monkeypatch.setattr("evenface.faces.gpus.visible", lambda: ["0"])
    with caplog.at_level(logging.WARNING):
        assert compute.choose_device("auto") == "cpu"
    assert "has a GPU that torch cannot use" in caplog.text


def test_batches_come_in_order_and_few_wait_in_memory():
    started, seen = [], []

    def work(batch):
        started.append(batch)
        return sum(batch)

    for batch, total in compute.in_batches(work, range(200), 3, threads=2, label=""):
        assert total == sum(batch)
        assert len(started) - len(seen) <= 5
        seen.append(batch)
    assert [item for batch in seen for item in batch] == list(range(200))
