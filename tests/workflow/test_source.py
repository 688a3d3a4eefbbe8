"""A job's digest changes with the source that it runs, and with no other."""

import ast
import shutil

import pytest

from evenface.analyses import registry
from evenface.workflow import source

ANALYSIS = "evenface.analyses.paper_metrics"
STEPS = {
    **{step: [f"evenface.workflow.steps.{step}"] for step in ("detect", "embed", "calibrate")},
    "ship": ["evenface.workflow.steps.ship"],
    "write_report": ["evenface.workflow.steps.write_report"],
    "evaluate": ["evenface.workflow.steps.analyse", f"{ANALYSIS}.calibration"],
    "exhibits": ["evenface.workflow.steps.exhibits", f"{ANALYSIS}.sections"],
}


def forget():
    for function in (source.digest, source._file, source._sha256):
        function.cache_clear()


def digests(package, monkeypatch):
    monkeypatch.setattr(source, "PACKAGE", package)
    forget()
    try:
        return {step: source.digest(*own) for step, own in STEPS.items()}
    finally:
        forget()


@pytest.mark.parametrize(
    ("module", "affected"),
    [
        ("exhibits/rate_figures.py", {"exhibits"}),
        ("study/shipping.py", {"ship"}),
        ("pipeline/fitting.py", {"calibrate", "ship"}),
        ("pipeline/analysing.py", {"evaluate"}),
        ("pipeline/reporting.py", {"write_report"}),
        ("analyses/search/saved_thresholds.py", set()),
        ("analyses/paper_metrics/measures.py", {"evaluate"}),
        ("faces/detect.py", {"detect"}),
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


def test_no_wording_reaches_a_step_that_computes(tmp_path, monkeypatch):
    steps = ("train", "evaluate_classifier", "score_beards", "detect", "embed")
    steps += ("make_pairs", "score", "calibrate", "ship", "analyse", "beard_fmr")
    computing = [analysis.module_name("compute") for analysis in registry().values()]
    computing += [one.module_name("shipping") for one in registry().values() if one.shipping]
    package = shutil.copytree(source.PACKAGE, tmp_path / "evenface")
    monkeypatch.setattr(source, "PACKAGE", package)

    def current():
        forget()
        try:
            return {
                step: source.digest(f"evenface.workflow.steps.{step}", *computing) for step in steps
            }
        finally:
            forget()

    before = current()
    wording = ("report/**/*.py", "exhibits/*.py", "**/*sections.py", "**/*findings.py")
    wording += ("pipeline/reporting.py",)
    for module in {file for pattern in wording for file in package.glob(pattern)}:
        module.write_text(module.read_text() + "EDITED = True\n")
    assert current() == before
    (package / "util/version.py").write_text('__version__ = "99"\n')
    assert current()["train"] == before["train"]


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
