"""A job's digest changes with the source that it runs, and with no other."""

import ast
import shutil

import pytest

from evenface.workflow import source

ANALYSIS = "evenface.analyses.calibration"
STEPS = {
    **{step: [f"evenface.steps.{step}"] for step in ("detect", "embed", "calibrate")},
    "evaluate": ["evenface.steps.analyse", ANALYSIS],
    "exhibits": ["evenface.steps.exhibits", ANALYSIS],
}


def forget():
    for function in (source.digest, source._file, source._sha256):
        function.cache_clear()


def digests(package, monkeypatch):
    monkeypatch.setattr(source, "PACKAGE", package)
    forget()
    try:
        return {step: source.digest(*own, draws=step == "exhibits") for step, own in STEPS.items()}
    finally:
        forget()


@pytest.mark.parametrize(
    ("module", "affected"),
    [
        ("report/figures/rates.py", {"exhibits"}),
        ("evaluation/measures.py", {"evaluate", "exhibits"}),
        ("faces/views.py", {"detect"}),
        ("faces/embed.py", {"embed"}),
        ("errors.py", set(STEPS)),
    ],
)
def test_an_edit_reaches_the_steps_that_import_it(tmp_path, monkeypatch, module, affected):
    package = shutil.copytree(source.PACKAGE, tmp_path / "evenface")
    before = digests(package, monkeypatch)
    with (package / module).open("a") as file:
        file.write("EDITED = True\n")
    after = digests(package, monkeypatch)
    assert {step for step in STEPS if before[step] != after[step]} == affected


def test_no_import_that_python_parses_is_missed():
    """One in a docstring's example counts too, which can only cause a needless run."""
    for file in source.PACKAGE.rglob("*.py"):
        parsed = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                parsed |= {source._file(alias.name) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, file
                inner = (source._file(f"{node.module}.{alias.name}") for alias in node.names)
                parsed |= {one or source._file(node.module) for one in inner}
        assert set(source._imported_by(file)) >= parsed - {None}, file
