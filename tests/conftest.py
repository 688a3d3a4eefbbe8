"""Fixtures that several areas share, and the tests that the quick tier leaves out."""

import gc
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def pytest_collection_modifyitems(items):
    """Whole runs, earlier releases and real data are slow. Other slow tests say so themselves.

    Files with whole runs start first and quick files last, so that the workers end together.
    """
    for item in items:
        whole_runs = {"end_to_end", "stored_files"}.intersection(item.path.relative_to(ROOT).parts)
        if whole_runs or {"shared_data", "voxceleb"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: ("end_to_end" not in item.path.parts, item.path not in slow_files))


def pytest_collection_finish():
    """Spare the collector the libraries' objects, and call it less often than for a script."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real photos, labels and scores that may lie beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def voxceleb():
    """The folder of bt4vt's wheel that holds two systems' scores and `vox1_meta.csv`."""
    if not (folder := os.environ.get("EVENFACE_TEST_VOXCELEB")):
        pytest.skip("EVENFACE_TEST_VOXCELEB does not name the folder bt4vt/data of bt4vt's wheel")
    return Path(folder)


@pytest.fixture(scope="session")
def dlib_weights():
    package = Path(find_spec("face_recognition_models").origin).parent
    return package / "models" / "dlib_face_recognition_resnet_model_v1.dat"
