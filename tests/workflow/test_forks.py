"""Figures are written by copies of a job's process, with the same files and the same errors."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evenface
from evenface.workflow.warm import ONE_THREAD

PROGRAM = """
import os, threading, time
from pathlib import Path
from evenface.forks import aside, on_cores
from evenface.report.figures import style
from evenface.steps.tables import read_table

def draw(name):
    figure, [axes] = style.panels(1, 1)
    axes.plot(read_table(Path("table.parquet"))["x"])
    style.save(figure, Path(), name)

def note():
    began = time.monotonic()
    time.sleep(0.1)
    Path(f"{os.getpid()}.ran").write_text(f"{began} {time.monotonic()}")

draw("alone")
with on_cores(2):
    draw("aside")
    for _ in range(5):
        aside(note)
print(len([*Path().glob("*.ran")]), Path(f"{os.getpid()}.ran").exists())
try:
    with on_cores(2):
        aside(lambda: open("absent/figure.png", "w"))
except FileNotFoundError as error:
    print(error.filename)
threading.Thread(target=threading.Event().wait, daemon=True).start()
with on_cores(2):
    aside(note)
print(Path(f"{os.getpid()}.ran").exists())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="work is forked on Linux alone")
def test_copies_write_the_same_figures_within_their_cores(tmp_path):
    pd.DataFrame({"x": [1, 3, 2]}).to_parquet(tmp_path / "table.parquet")
    variables = os.environ | ONE_THREAD | {"PYTHONPATH": str(Path(evenface.__file__).parents[1])}
    command = [sys.executable, "-c", PROGRAM]
    printed = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
    assert printed.splitlines() == ["5 False", "absent/figure.png", "True"]
    for kind in "png", "pdf":
        alone, aside = ((tmp_path / f"{name}.{kind}").read_bytes() for name in ("alone", "aside"))
        assert alone == aside
    spans = [[*map(float, file.read_text().split())] for file in tmp_path.glob("*.ran")]
    assert max(sum(began <= now < ended for began, ended in spans) for now, _ in spans) <= 2
