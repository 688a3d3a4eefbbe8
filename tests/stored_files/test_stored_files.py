"""What the release stored opens whole, and gives the values that it gave."""

import logging
import shutil

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.faces.embeddings_file import read_embeddings, read_model
from evenface.faces.store import Store
from evenface.facial_hair.weights_file import load_classifier
from tests.facial_hair.toy import fit, write_toy_set
from tests.stored_files import history, write_files

SMALL = history.FROZEN / "files"


@pytest.fixture(scope="module")
def networks(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    history.run_with(release, "write_files.py", "networks", folder)
    return folder


@pytest.mark.parametrize(
    "name", [*sorted(file.stem for file in SMALL.glob("*.safetensors")), *write_files.WITH_NETWORKS]
)
def test_a_calibrator_gives_the_same_answers(name, request):
    folder = request.getfixturevalue("networks") if name in write_files.WITH_NETWORKS else SMALL
    assert_same_answers(folder, name)


@pytest.mark.parametrize("commit", history.LATER)
def test_calibrators_of_later_formats_give_the_same_answers(commit, tmp_path):
    try:
        release = history.unpack(tmp_path / "release", commit)
    except OSError as error:
        pytest.skip(f"the git history, with {commit}, is not at hand: {error}")
    history.run_with(release, "write_files.py", "calibrators", tmp_path)
    names = [file.stem for file in tmp_path.glob("*.safetensors")]
    assert {"faircal", "cohort", "demonorm_m11"} < {*names}
    for name in names:
        assert_same_answers(tmp_path, name)
        unpooled = name in ("faircal", "fsn", "cohort", "cohort_conditions", "demonorm_m11")
        assert evenface.load_calibrator(tmp_path / f"{name}.safetensors").holds_faces == unpooled


def assert_same_answers(folder, name):
    found = write_files.answers(folder / f"{name}.safetensors")
    with np.load(folder / "answers.npz") as saved:
        expected = {key.split(":")[1]: saved[key] for key in saved if key.startswith(f"{name}:")}
    assert 0 < expected["decisions"].sum() < 40
    for key, value in expected.items():
        if value.dtype.kind == "f":
            np.testing.assert_allclose(found[key], value, rtol=1e-5, atol=1e-5, err_msg=key)
        else:
            np.testing.assert_array_equal(found[key], value, err_msg=key)


def test_embeddings():
    vectors, table = (part[:20] for part in write_files.faces())
    found = read_embeddings(SMALL / "embeddings.h5")
    assert found.paths == table["path"].tolist()
    assert found.model == read_model(SMALL / "embeddings.h5") == write_files.MODEL
    np.testing.assert_allclose(found.norms, np.linalg.norm(vectors, axis=1), rtol=1e-6)
    np.testing.assert_allclose(found.vectors * found.norms[:, None], vectors, rtol=1e-6)


def test_a_store(tmp_path):
    store = Store(shutil.copytree(SMALL / "store", tmp_path / "store"), write_files.RECIPE)
    keys = [str(at) for at in range(20)]
    assert store.keep_only(keys) == set(keys)
    [(found, rows)] = store.chunks()
    assert found == keys
    np.testing.assert_array_equal(rows["vector"], write_files.faces()[0][:20])


def test_a_classifier_gives_the_same_logits(networks):
    classifier = load_classifier(networks / "whole" / "weights.safetensors", "cpu")
    found = classifier.logits(write_files.pixels())
    np.testing.assert_allclose(found, np.load(networks / "logits.npy"), atol=1e-5)


def test_training_goes_on_from_a_checkpoint(networks, tmp_path, caplog):
    variant = write_toy_set(tmp_path, (12, 4, 4))
    with caplog.at_level(logging.INFO):
        weights, epochs, _ = fit(variant, networks / "stopped")
    assert "Resuming after epoch 1." in caplog.messages
    expected = pd.read_csv(networks / "history.csv")
    pd.testing.assert_frame_equal(epochs[expected.columns], expected, atol=1e-5)
    found = load_classifier(weights, "cpu").logits(write_files.pixels())
    np.testing.assert_allclose(found, np.load(networks / "logits.npy"), atol=1e-4)
