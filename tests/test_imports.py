"""Which package may import which, and what the Snakefile's imports may need."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import evenface
from evenface import released
from evenface.analyses import registry
from evenface.datasets.formats import FORMATS
from evenface.workflow.schedule import RULES

PACKAGE = Path(evenface.__file__).parent
ROOT = PACKAGE.parents[1]
ON_TOP = {"verdict", "report", "workflow", "steps", "commands"}
NEVER_IMPORTS = {
    "protocol": {"datasets", "calibrators", "faces", "facial_hair", "analyses", "config", *ON_TOP},
    "datasets": {"calibrators", "faces", "facial_hair", "analyses", "config", *ON_TOP},
    "calibrators": {"datasets", "faces", "facial_hair", "analyses", "config", *ON_TOP},
    "faces": {"calibrators", "facial_hair", "analyses", "config", *ON_TOP},
    "facial_hair": {"calibrators", "analyses", "config", *ON_TOP},
    "core": {"facial_hair", "analyses", *ON_TOP},
    "verdict": {"report", "steps", "commands"},
    "config": ON_TOP,
}


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
                if name.startswith("evenface."):
                    yield name.removeprefix("evenface.")


@pytest.mark.parametrize("package", NEVER_IMPORTS)
def test_imports_point_one_way(package):
    found = {
        (file.name, name.split(".")[0])
        for file in (PACKAGE / package).rglob("*.py")
        for name in imported_names(file)
    }
    assert found
    assert not {(file, name) for file, name in found if name in NEVER_IMPORTS[package]}


def test_the_package_imports_nothing_by_a_released_path():
    old = tuple(f"{name}." for name in (*released.PACKAGES, *released.MODULES, "released_adapters"))
    found = {name for file in PACKAGE.rglob("*.py") for name in imported_names(file)}
    assert "core.counting.count" in found
    assert not {name for name in found if f"{name}.".startswith(old)}


def without(libraries, code):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({libraries}))\n"
    command = [sys.executable, "-c", hidden + code]
    return subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)


def test_the_snakefile_and_the_readers_load_without_the_jobs_libraries():
    rules = "\n".join(file.read_text() for file in [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")])
    modules = re.findall(r"^from (evenface\S*) import", rules, re.MULTILINE)
    modules += [f"evenface.datasets.{kind.module}" for kind in FORMATS.values()]
    libraries = ["pandas", "scipy", "sklearn", "safetensors", "torch", "h5py", "pyarrow", "PIL"]
    result = without(libraries, f"import {', '.join(modules)}")
    assert result.returncode == 0, result.stderr


def test_the_statistics_steps_load_without_the_other_environments_libraries():
    steps = {rule.step or name for name, rule in RULES.items() if rule.environment == "statistics"}
    modules = [f"evenface.steps.{step}" for step in {*steps, "calibrate", "ship", "beard_fmr"}]
    modules += [f"evenface.analyses.{name}" for name in registry()]
    libraries = ["jsonschema", "snakemake", "psutil", "torch", "cv2", "tqdm", "openpyxl"]
    result = without(libraries, f"import evenface.workflow.fork_server, {', '.join(modules)}")
    assert result.returncode == 0, result.stderr


def test_a_snakemake_without_numpy_is_told_so(tmp_path):
    arguments = ["-n", "--snakefile", str(ROOT / "Snakefile"), "--directory", str(tmp_path)]
    result = without(["numpy"], f"from snakemake.cli import main; main({arguments})")
    assert result.returncode != 0
    assert "evenface needs numpy beside Snakemake" in result.stdout + result.stderr
