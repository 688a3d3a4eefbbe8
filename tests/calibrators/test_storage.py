import json
import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from evenface.calibrators import storage
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.errors import InputError
from tests.calibrators.people import people, quick

IMPORTS = """
import json, sys
at_start = set(sys.modules)
def imported():
    return sorted({name.split(".")[0] for name in set(sys.modules) - at_start}
                  - sys.stdlib_module_names)
from evenface.calibrators.catalogue import CALIBRATORS
for_catalogue = imported()
import numpy as np
from evenface.calibrators import contract, storage
pairs = contract.Pairs(**np.load("pairs.npz"))
logits = {name: storage.load(name).logits(pairs).tolist() for name in CALIBRATORS}
print(json.dumps([for_catalogue, imported(), logits]))
"""


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "beta.safetensors"
    storage.save(quick("beta").fit(*people()), path, {"model": "naïve 007"})
    return path


def test_predicting_imports_numpy_and_safetensors_alone(tmp_path):
    pairs = people(seed=1)[0]
    np.savez(
        tmp_path / "pairs.npz",
        **{key: value for key, value in vars(pairs).items() if isinstance(value, np.ndarray)},
    )
    fitted = {name: quick(name).fit(*people()) for name in CALIBRATORS}
    for name, calibrator in fitted.items():
        storage.save(calibrator, tmp_path / name)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", IMPORTS], cwd=tmp_path, env=environment)
    for_catalogue, for_predicting, logits = json.loads(output)
    assert for_catalogue == ["evenface", "numpy"]
    assert for_predicting == ["evenface", "numpy", "safetensors"]
    for name, calibrator in fitted.items():
        np.testing.assert_allclose(logits[name], calibrator.logits(pairs), atol=1e-9)


def test_the_callers_metadata_comes_back(saved):
    assert storage.load(saved).metadata == {"model": "naïve 007"}
    with pytest.raises(ValueError, match="for itself: seed"):
        storage.save(storage.load(saved), saved, {"seed": "1"})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b"007", b"008"),
    ],
    ids=["empty", "cut short", "a number", "the metadata"],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        storage.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    now, later = (b'"format_version":"%d"' % (storage.FORMAT_VERSION + n) for n in (0, 1))
    saved.write_bytes(saved.read_bytes().replace(now, later))
    with pytest.raises(InputError, match="Upgrade"):
        storage.load(saved)


def test_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="no calibrator file"):
        storage.load(tmp_path / "weights")
    save_file({"weight": np.ones(3)}, tmp_path / "weights")
    with pytest.raises(InputError, match="not an evenface calibrator"):
        storage.load(tmp_path / "weights")
