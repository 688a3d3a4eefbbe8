"""The manual's recipe for photos, with the installed package, outside the checkout."""

import io
import re
import shlex
import shutil
import subprocess

import h5py
import pandas as pd
import pytest

import evenface
from evenface.faces.demo_photos import portrait
from tests.end_to_end.runs import ROOT

pytestmark = pytest.mark.slow

CALIBRATOR = "results/staff/dlib_resnet/calibrators/beta.safetensors"
ONE, TWO = "Day shift/person 1/a.jpg", "Day shift/person 1/b.jpg"
OTHER = "Night shift/person 2/a.jpg"


@pytest.fixture(scope="module")
def shell(installed, tmp_path_factory):
    def run(command, status=0):
        done = subprocess.run(
            ["bash", "-ec", command], cwd=run.folder, env=installed, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr[-5000:]
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    run.folder = tmp_path_factory.mktemp("tutorial")
    return run


@pytest.fixture(scope="module")
def printed(shell, dlib_weights):
    """Follow the tutorial on the demo's portraits, and return what each block printed."""
    for person in range(1, 41):
        folder = (
            shell.folder / "photos" / ("Night shift", "Day shift")[person % 2] / f"person {person}"
        )
        folder.mkdir(parents=True)
        for shot, letter in enumerate("abcdefghij", 1):
            (folder / f"{letter}.jpg").write_bytes(portrait(f"s{person}/{shot}.pgm"))
    (shell.folder / "weights").mkdir()
    shutil.copy(dlib_weights, shell.folder / "weights" / "dlib_resnet.dat")
    outputs = []
    text = (ROOT / "docs" / "starting.md").read_text().split("## From photos")[1].split("\n## ")[0]
    for language, block in re.findall(r"```(sh|yaml|python)\n(.*?)```", text, re.S):
        if language == "sh":
            outputs.append(shell(block))
        else:
            (shell.folder / {"yaml": "config.yaml", "python": "ship.py"}[language]).write_text(
                block
            )
    return [*outputs, shell("python ship.py")]


def test_it_ends_in_a_report_and_two_matches(shell, printed):
    assert "staff" in (shell.folder / "results" / "report.html").read_text()
    [row] = pd.read_csv(io.StringIO(printed[-2])).itertuples()
    assert (row.status, row.match) == ("ok", 1)
    assert "True" in printed[-1]


@pytest.mark.usefixtures("printed")
def test_a_list_gets_the_studys_own_vectors_and_loses_no_row(shell):
    (shell.folder / "list.csv").write_text(
        f"Path A;Path B\n{ONE};{TWO}\n{ONE};gone\n{ONE};{OTHER}\n"
    )
    text = shell(f"evenface score {CALIBRATOR} --pairs list.csv --images photos --fmr 0.1")
    rows = pd.read_csv(io.StringIO(text))
    assert rows["status"].tolist() == ["ok", "missing", "ok"]
    with h5py.File(shell.folder / "results/staff/dlib_resnet/embeddings.h5") as h5:
        vectors = pd.DataFrame(h5["embeddings"][:], h5["paths"].asstr()[:])
    saved = evenface.load_calibrator(shell.folder / CALIBRATOR)
    a, b = vectors.loc[[ONE, ONE]].values, vectors.loc[[TWO, OTHER]].values
    assert rows["match"].tolist() == [1, 0, saved.decide(a, b, fmr=0.1)[1]]
    expected = saved.predict_proba(a, b)
    assert rows["probability"].dropna().tolist() == pytest.approx(expected.tolist(), abs=1e-6)


@pytest.mark.usefixtures("printed")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init", "config.yaml exists"),
        (f"score {CALIBRATOR} a.jpg", "two photos"),
        (f"score {CALIBRATOR} a.jpg b.jpg --fmr 0.3", "0.3"),
        (f"score {CALIBRATOR} a.jpg b.jpg --weights config.yaml", "is not the file"),
    ],
)
def test_refusals(shell, arguments, message):
    assert message in shell(f"evenface {arguments}", status=1)


def test_forked_jobs_get_the_package_alone_and_not_the_libraries_beside_it(shell):
    """Those would hide the libraries of a job's conda environment."""
    code = (
        "from evenface.workflow.fork_server import Server; "
        "Server(lambda start: start.split(' exec ')[0] + '; ls $PYTHONPATH').close()"
    )
    assert {*shell(f"python -c {shlex.quote(code)}").split()} - {"__pycache__"} == {"evenface.py"}


def test_the_installed_command_plans_the_demo_by_name(installed, tmp_path):
    done = subprocess.run(
        ["evenface", "run", "--demo", "-n"], cwd=tmp_path, env=installed, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert b"make_photos" in done.stdout + done.stderr
    assert not (tmp_path / "results").exists()
