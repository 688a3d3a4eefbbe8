"""What pip installs agrees with what the tests run on, and suits the oldest Python allowed."""

import re
import tomllib
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.end_to_end.runs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LISTS = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
ALLOWED = {one.name: one.specifier for texts in LISTS for one in map(Requirement, texts)}
POST_DEPLOY = (ROOT / "envs" / "networks.post-deploy.sh").read_text()
DEPLOYED = dict(re.findall(r"(\S+)==(\S+)", POST_DEPLOY))


def listed(file):
    """Return the versions that an environment's file asks of conda and of pip, by pip's names."""
    by_conda, by_pip = {}, {}
    for entry in yaml.safe_load(file.read_text())["dependencies"]:
        pins, texts = (by_pip, entry["pip"]) if isinstance(entry, dict) else (by_conda, [entry])
        for text in texts:
            name, _, version = text.replace("==", "=").partition("=")
            pins[{"pytorch": "torch"}.get(name, name.removesuffix("-base"))] = version
    return by_conda, by_pip


def required_by(names):
    """Return the names of what these installed packages require, with no extras."""
    every = (Requirement(text) for name in names for text in metadata.requires(name) or ())
    return {canonicalize_name(one.name) for one in every if not one.marker or one.marker.evaluate()}


def test_every_version_that_conda_pins_is_one_that_pip_allows():
    pins = dict(DEPLOYED)
    for file in (ROOT / "envs").glob("*.yaml"):
        by_conda, by_pip = listed(file)
        pins |= by_conda | by_pip
    shared = pins.keys() & ALLOWED.keys()
    assert {"pygments", "torch", "matplotlib", "deepface"} <= shared
    assert "opencv-contrib-python-headless" in shared
    assert [name for name in shared if pins[name] not in ALLOWED[name]] == []


def test_pip_has_no_cause_to_write_its_onnx_runtime_over_condas_cuda_build():
    by_conda, by_pip = listed(ROOT / "envs" / "networks.yaml")
    assert "onnxruntime" in by_conda
    assert "--no-deps" in POST_DEPLOY.splitlines()[-1]
    reached, further = set(), set(by_pip)
    while further:
        reached |= further
        further = required_by(further) - reached
    assert {"pillow-heif", "urllib3"} <= reached
    assert "onnxruntime" not in reached


def test_the_networks_environment_lists_what_is_installed_without_its_requirements():
    by_conda, by_pip = listed(ROOT / "envs" / "networks.yaml")
    assert {"onnxruntime", "gdown"} <= required_by(DEPLOYED) <= {*by_conda, *by_pip, *DEPLOYED}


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
