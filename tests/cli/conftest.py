import os
import subprocess
import sys
import tomllib
import venv
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.end_to_end.runs import ROOT


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The variables of a shell in which the wheel is installed, beside this Python's libraries."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, system_site_packages=True, symlinks=True)
    variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install", "--quiet"]
    subprocess.run([*pip, "--no-deps", ROOT], check=True, env=variables)
    assert list(folder.glob("lib/*/site-packages/evenface/_workflow/profiles/slurm/config.yaml"))
    return variables | {"PATH": f"{Path(folder, 'bin')}{os.pathsep}{os.environ['PATH']}"}


HIDING = """
import os, sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in hidden else super().find_spec(name, path, target)

if hidden := {hidden}.get(os.environ.get("SMALL_INSTALL")):
    sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""


def brought_by(extra):
    """Return the names of the distributions that pip would install with an extra."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    waiting = [*map(Requirement, project["dependencies"] + project["optional-dependencies"][extra])]
    seen = set()
    while waiting:
        wanted = waiting.pop()
        for option in "", *wanted.extras:
            if (entry := (canonicalize_name(wanted.name), option)) not in seen:
                seen.add(entry)
                with suppress(metadata.PackageNotFoundError):  # conda leaves a few out
                    needs = map(Requirement, metadata.requires(wanted.name) or ())
                    waiting += [
                        need
                        for need in needs
                        if not need.marker or need.marker.evaluate({"extra": option})
                    ]
    return {name for name, _ in seen}


@pytest.fixture(scope="session")
def small_install(installed):
    """The same shell, with no conda and no library that the extra `statistics` would not bring.

    Its variable SMALL_INSTALL may be set to the extra `onnx` instead.
    """
    modules, hidden = metadata.packages_distributions(), {}
    for extra in "statistics", "onnx":
        brought = brought_by("statistics") | brought_by(extra) | {"evenface"}
        hidden[extra] = {
            module
            for module, owners in modules.items()
            if brought.isdisjoint(map(canonicalize_name, owners))
        } - {*sys.stdlib_module_names, "_distutils_hack"}  # which Python imports as it starts
    assert {"torch", "pytest"} <= hidden["onnx"]
    assert {"torch", "cv2", "onnxruntime", "pooch", "pytest"} <= hidden["statistics"]
    programs = Path(installed["PATH"].split(os.pathsep)[0])
    [libraries] = programs.parent.glob("lib/*/site-packages")
    (libraries / "hiding.py").write_text(HIDING.format(hidden=hidden))
    (libraries / "hiding.pth").write_text("import hiding\n")
    return installed | {
        "SMALL_INSTALL": "statistics",
        "PATH": f"{programs}{os.pathsep}{os.defpath}",
    }
