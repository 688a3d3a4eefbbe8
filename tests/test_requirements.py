"""What pip installs agrees with what the tests run on, and suits the oldest Python allowed."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from tests.end_to_end.runs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LISTS = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
ALLOWED = {one.name: one.specifier for texts in LISTS for one in map(Requirement, texts)}


def test_every_version_that_conda_pins_is_one_that_pip_allows():
    pins = {}
    for file in (ROOT / "envs").glob("*.yaml"):
        for entry in yaml.safe_load(file.read_text())["dependencies"]:
            for text in entry["pip"] if isinstance(entry, dict) else [entry]:
                name, _, version = text.replace("==", "=").partition("=")
                pins[{"pytorch": "torch"}.get(name, name.removesuffix("-base"))] = version
    shared = pins.keys() & ALLOWED.keys()
    assert {"pygments", "torch", "matplotlib", "opencv-contrib-python-headless"} <= shared
    assert [name for name in shared if pins[name] not in ALLOWED[name]] == []


@pytest.mark.parametrize(
    ("name", "version", "allowed"),
    [
        ("bokeh", "3.9.2", True),  # the last for Python 3.11
        ("opencv-contrib-python-headless", "5.0.0", False),
        ("scikit-learn", "1.14.0", False),
        ("uharfbuzz", "0.44.0", False),
        ("fpdf2", "2.8.7", False),
        ("timm", "1.0.9", False),
        ("onnxruntime", "1.20.1", False),
    ],
)
def test_floors_and_caps(name, version, allowed):
    assert (version in ALLOWED[name]) == allowed
