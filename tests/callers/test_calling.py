"""Workers, outages and the store, with functions that misbehave."""

import os
import signal
import subprocess
import sys
import time
import venv
from dataclasses import replace

import psutil
import pytest

from evenface.callers import calling, environment
from evenface.callers.answers import journal_of, key_of, opened, unanswered
from evenface.callers.calling import OutageError, answers_to
from evenface.callers.settings import CalledModel
from evenface.errors import InputError

SECRET = "s3cr3t"
MODEL = CalledModel(
    name="vendor", kind="compare", function="vendor.py:call", version="1", retries=1
)
START = """
import ctypes, os, sys, time
def call(*paths):
    with open("calls.log", "a") as log:
        print(os.getpid(), *paths, file=log)
    number = int(paths[0])
"""


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(calling, "FIRST_WAIT", 0.001)
    for number in range(12):
        (tmp_path / str(number)).write_text(str(number))


def ask(folder, body=None, files=12, **keys):
    if body:
        (folder / "vendor.py").write_text(f"{START}    {body}\n")
    model = replace(MODEL, **keys)
    photos, answers = opened(model, [*map(str, range(files))], folder / "store")
    calls = [(photo, photos[0])[: 1 + (model.kind == "compare")] for photo in photos]
    return answers_to(calls, model, answers)


def calls(folder):
    log = folder / "calls.log"
    return [line.split() for line in log.read_text().splitlines()] if log.exists() else []


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (f"raise OSError('https://host/?key={SECRET}')", "raised OSError at line 7 of vendor.py"),
        (f"sys.exit('{SECRET}')", "raised SystemExit"),
        ("os._exit(3)", r"crashed \(exit status 3\)"),
        ("ctypes.PyDLL(None).sleep(99)", "gave no answer within 2 s"),
    ],
)
def test_an_outage_is_retried_ends_the_run_and_loses_nothing(tmp_path, capfd, fault, message):
    with pytest.raises(OutageError, match=f"{message}.*on try 2.*the 5 that came") as caught:
        ask(tmp_path, f"if number == 5: {fault}\n    return number", timeout=2)
    body = f"print('{SECRET}'); os.write(1, b'{SECRET}'); os.write(2, b'{SECRET}'); return number"
    assert ask(tmp_path, body) == [*range(12)]
    assert [int(call[1]) for call in calls(tmp_path)] == [0, 1, 2, 3, 4, 5, 5, *range(5, 12)]
    assert SECRET not in f"{caught.value}{capfd.readouterr()}"


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        ("compare", "float('nan')", "returned NaN for 0 and 0"),
        ("compare", "True", "returned a bool"),
        ("compare", f"'{SECRET}'", "returned a str where a number belongs for"),
        ("embed", "{'embedding': [1, 2]}", "returned a dict"),
        ("embed", "[[1, 2], [3, 4]]", "returned a list"),
        ("embed", "[0, 0]", "a vector of zeros"),
        ("embed", "[0.5] * (2 + number)", "returned 3 values for 1, and 2 for an earlier photo"),
        ("embed", "1\nimport absent", "ModuleNotFoundError for 'absent' at line 8"),
        ("embed", "1\ndel call", "has no function 'call'"),
    ],
)
def test_what_is_no_answer_is_refused_at_once(tmp_path, kind, answer, message):
    with pytest.raises(InputError, match=message):
        ask(tmp_path, f"return {answer}", kind=kind)
    assert len(calls(tmp_path)) <= 2


def test_answers_go_by_version_and_content_and_leave_with_their_photo(tmp_path):
    ask(tmp_path, "return None if number == 1 else number / 3")
    ask(tmp_path, version="2")
    journal = journal_of(MODEL, tmp_path / "store")
    journal.write_bytes(journal.read_bytes()[:-4])  # as a power cut can leave it
    (tmp_path / "2").write_text("another photo")
    assert ask(tmp_path) == [0, None, *(number / 3 for number in range(2, 12))]
    assert [call[1] for call in calls(tmp_path)[24:]] == ["2", "11"]
    (tmp_path / "11").unlink()
    assert len(opened(MODEL, ["0"], tmp_path / "store", keeps_unlisted=True)[1]._answers) == 11
    ask(tmp_path, files=2)
    assert [len(file.read_text().splitlines()) for file in tmp_path.glob("store/*.tsv")] == [2, 2]


def test_a_journal_is_read_again_only_after_a_change_of_it_or_of_the_calls(tmp_path, monkeypatch):
    ask(tmp_path, "return number", files=4)
    photos, _ = opened(MODEL, [*"0123"], tmp_path / "store")
    journal, keys = journal_of(MODEL, tmp_path / "store"), {key_of([p, photos[0]]) for p in photos}
    with monkeypatch.context() as patched:
        patched.delattr("evenface.callers.answers._entries")
        assert unanswered(journal, keys) == 0
    assert unanswered(journal, {*keys, key_of(photos[1:3])}) == 1
    assert unanswered(journal_of(replace(MODEL, version="2"), journal.parent), keys) == 4
    journal.write_bytes(journal.read_bytes()[:-4])
    assert unanswered(journal, keys) == 1


def test_a_kill_ends_the_workers_and_repeats_only_the_calls_in_flight(tmp_path):
    (tmp_path / "vendor.py").write_text(
        f"{START}    return number if number < 6 else ctypes.PyDLL(None).sleep(99)\n"
    )
    program = f"""
from pathlib import Path
from evenface.callers.answers import opened
from evenface.callers.calling import CalledModel, answers_to
model = {replace(MODEL, workers=3)!r}
photos, answers = opened(model, [*map(str, range(12))], Path("store"))
answers_to([(photo, photos[0]) for photo in photos], model, answers)
"""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", program], env=variables) as run:
        while len(calls(tmp_path)) < 9:
            assert run.poll() is None
            time.sleep(0.05)
        workers = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGKILL)

    def lives(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(lives, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert ask(tmp_path, "return number") == [*range(12)]
    assert [int(call[1]) for call in calls(tmp_path)[9:]] == [*range(6, 12)]


def test_the_function_gets_the_python_and_the_paths_of_the_user(tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "sdk.py").write_text("SCORE = 7")
    monkeypatch.setenv(environment.NOTED, "")
    monkeypatch.delenv(environment.NOTED)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "library"))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("PATH", f"/a/.conda/snakemake/bin:{tmp_path / 'bare' / 'bin'}")
    with monkeypatch.context() as under_make:
        under_make.setattr(sys, "executable", "/a/.conda/snakemake/bin/python")
        environment.note_user_environment()
    for name in "PATH", "PYTHONPATH", "CONDA_PREFIX":  # as a job of the workflow has them
        monkeypatch.setenv(name, os.pathsep.join(sys.path))
    body = """import sdk, importlib.util as u
    assert not (u.find_spec("evenface") or u.find_spec("numpy") or "CONDA_PREFIX" in os.environ)
    return sdk.SCORE * sys.prefix.endswith("bare")"""
    assert ask(tmp_path, body, files=1) == [7]
    assert ask(tmp_path, files=1, python="bare/bin/python", version="2") == [7]
    with pytest.raises(InputError, match="absent/python, which is no program"):
        ask(tmp_path, files=1, python="absent/python", version="3")
