"""Code that gives other values than a store's version stands for must raise that version."""

import json

import numpy as np
import pytest

from evenface.faces.recipes import VERSIONS
from tests.faces.conftest import mobilenet_weights  # noqa: F401
from tests.stored_files import known_values

KNOWN = json.loads(known_values.FILE.read_text())
TOLERANCES = {"landmarks": 0.05, "vectors": 5e-4, "beards": 1e-4, "conditions": 1e-4}


@pytest.mark.parametrize(("kind", "name"), sorted({tuple(key.split()[::2]) for key in KNOWN}))
def test_the_values_are_those_of_this_version(kind, name, tmp_path, request):
    place = request.getfixturevalue("mobilenet_weights") if "mobilenet" in name else tmp_path
    np.testing.assert_allclose(
        getattr(known_values, kind)(name, place),
        KNOWN[f"{kind} {VERSIONS[kind]} {name}"],
        atol=TOLERANCES[kind],
        err_msg=f"Stored {kind} would be stale. If the change is meant, see known_values.py.",
    )
