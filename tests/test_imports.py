"""Which package may import which, and what the Snakefile's imports may need."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import evenface
from evenface.analyses import registry
from evenface.data.formats import FORMATS
from tests.end_to_end.reruns.study import scheduled

PACKAGE = Path(evenface.__file__).parent
ROOT = PACKAGE.parents[1]
LAYERS = [
    {"errors", "util"},
    *({name} for name in ("stats", "data", "faces", "callers", "calibrators", "study")),
    {"exhibits"},
    *({name} for name in ("analyses", "facial_hair", "report", "config", "pipeline", "api")),
    {"__init__"},
    {"workflow"},
    {"cli", "__main__"},
]
"""A module may import from its own layer and from those listed before it."""
NAME_NONE = {"analyses", "facial_hair", "report", "config"}
"""These reach a folder of `analyses/` only through its declaration."""
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imports_of(file):
    """Yield the parts of each name that a file imports from the package, wherever in the file."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file} has a relative import"
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
                top, *parts = name.split(".")
                if top == "evenface":
                    yield parts if parts and parts[0] in RANK else ["__init__"]


def feature_of(parts, package):
    """Return the folder of `analyses/` that a name lies in, if any."""
    inside = len(parts) > 1 and parts[0] == "analyses" and package.joinpath(*parts[:2]).is_dir()
    return parts[1] if inside else None


def wrong_imports(package):
    """Return the imports of a later layer, and of an analysis's folder by another or the report."""
    wrong = []
    for file in package.rglob("*.py"):
        importer = file.relative_to(package).with_suffix("").parts
        for imported in imports_of(file):
            by_name = feature_of(imported, package) not in (None, feature_of(importer, package))
            if RANK[imported[0]] > RANK[importer[0]] or (by_name and importer[0] in NAME_NONE):
                wrong.append(f"{'.'.join(importer)} imports {'.'.join(imported)}")
    return wrong


def test_each_layer_imports_only_from_those_before_it():
    assert {
        file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")
    } == set(RANK)
    assert wrong_imports(PACKAGE) == []


@pytest.mark.parametrize(
    ("file", "source", "wrong"),
    [
        ("data/a.py", "from evenface.stats.rates import share", False),
        ("stats/a.py", "from evenface.data.records import Pair", True),
        ("stats/a.py", "def f():\n    from evenface import data", True),
        ("stats/a.py", "if TYPE_CHECKING:\n    import evenface.study.study", True),
        ("stats/a.py", "from evenface import measure", True),
        ("analyses/why/a.py", "from evenface.analyses import Analysis", False),
        ("analyses/why/a.py", "from evenface.analyses.why import strata", False),
        ("analyses/why/a.py", "from evenface.analyses.search import gallery", True),
        ("analyses/__init__.py", "from evenface.analyses import search", True),
        ("report/a.py", "from evenface.analyses import behind", False),
        ("report/a.py", "from evenface.analyses.why import strata", True),
    ],
)
def test_a_wrong_import_is_found(tmp_path, file, source, wrong):
    for folder in ("data", "stats", "report", "analyses/why", "analyses/search"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / file).write_text(source)
    assert bool(wrong_imports(tmp_path)) == wrong


def test_only_the_networks_and_the_training_of_calibrators_import_torch():
    folders = ["util", "stats", "data", "calibrators", "study", "exhibits", "analyses", "report"]
    files = [file for name in (*folders, "config") for file in (PACKAGE / name).rglob("*.py")]
    modules = [
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        for file in files
        if not file.stem.endswith("training")
    ]
    code = f"import evenface.api, {', '.join(modules)}; assert 'torch' not in sys.modules"
    result = without([], code)
    assert result.returncode == 0, result.stderr


def without(libraries, code):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({libraries}))\n"
    command = [sys.executable, "-c", hidden + code]
    return subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)


def test_the_snakefile_and_the_readers_load_without_the_jobs_libraries():
    rules = "\n".join(file.read_text() for file in [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")])
    modules = re.findall(r"^from (evenface\S*) import", rules, re.MULTILINE)
    modules += [f"evenface.data.formats.{kind.module}" for kind in FORMATS.values()]
    modules += [one.module_name("precheck") for one in registry().values() if one.precheck]
    libraries = ["pandas", "scipy", "sklearn", "safetensors", "torch", "h5py", "pyarrow", "PIL"]
    libraries += ["tenacity", "tqdm"]
    result = without(libraries, f"import {', '.join(modules)}")
    assert result.returncode == 0, result.stderr


def test_the_statistics_steps_load_without_the_other_environments_libraries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = scheduled(yaml.safe_load((ROOT / "config.yaml").read_text())).rules
    steps = {rule.step.module for rule in rules if "networks" not in str(rule.environment)}
    modules = [
        f"evenface.workflow.steps.{step}" for step in {*steps, "calibrate", "ship", "beard_fmr"}
    ]
    modules += [analysis.module_name("compute") for analysis in registry().values()]
    libraries = ["jsonschema", "snakemake", "psutil", "torch", "cv2", "openpyxl"]
    result = without(libraries, f"import evenface.workflow.fork_server, {', '.join(modules)}")
    assert result.returncode == 0, result.stderr


def test_no_job_that_counts_imports_matplotlib():
    steps = "make_pairs", "score", "calibrate", "analyse", "ship"
    modules = [f"evenface.workflow.steps.{step}" for step in steps]
    for analysis in registry().values():
        parts = (part for part in ("compute", "shipping") if getattr(analysis, part))
        modules += map(analysis.module_name, parts)
    result = without(["matplotlib"], f"import {', '.join(modules)}")
    assert result.returncode == 0, result.stderr


def test_a_snakemake_without_numpy_is_told_so(tmp_path):
    arguments = ["-n", "--snakefile", str(ROOT / "Snakefile"), "--directory", str(tmp_path)]
    result = without(["numpy"], f"from snakemake.cli import main; main({arguments})")
    assert result.returncode != 0
    assert "evenface needs numpy beside Snakemake" in result.stdout + result.stderr
