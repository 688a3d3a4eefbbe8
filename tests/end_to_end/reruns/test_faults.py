"""Kills, a full disk and a second run: the next run ends with the right results."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from evenface.workflow import planning
from tests.end_to_end.reruns.study import Study, assert_same_results, loaded, long
from tests.end_to_end.runs import command, environment, snakemake
from tests.workflow.cluster.two_nodes import wait_for

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@contextmanager
def running(study, *arguments):
    """Yield Snakemake's process, which leads a group that holds its jobs."""
    with (study.folder / "terminal.txt").open("w") as terminal:
        run = subprocess.Popen(
            command(study.folder, study.config, *arguments),
            env=environment(),
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
        try:
            yield run
        except BaseException:
            kill_group(run)
            raise


def kill_group(run):
    with suppress(ProcessLookupError):
        os.killpg(run.pid, signal.SIGKILL)
    run.wait()


def step_of(run, name):
    for process in psutil.Process(run.pid).children(recursive=True):
        with suppress(psutil.Error):
            if process.name() == name or {"evenface.workflow.steps", name} <= {*process.cmdline()}:
                return process
    return None


def test_a_second_run_is_refused_and_a_killed_one_carries_on(tmp_path):
    study = Study(tmp_path)
    inputs = study.inputs()
    with running(study, "embeddings") as run:
        wait_for(lambda: step_of(run, "embed"), "the job", 300)
        os.killpg(run.pid, signal.SIGSTOP)
        assert "Another run is writing to results" in study.run("embeddings", fails=True)
        kill_group(run)
    detected = (study.results / "logs" / "detect" / "staff" / "1-of-1.log").stat().st_mtime_ns
    study.run("embeddings")
    study.check_embeddings()
    assert (study.results / "logs/detect/staff/1-of-1.log").stat().st_mtime_ns == detected
    assert study.inputs() == inputs


def small_disk(folder):
    """Return a command that puts `results` on 2 MB, which only a test's own processes see."""
    (folder / "results").mkdir()
    mount = "mount -t tmpfs -o size=2m none results"
    if subprocess.run(f"{shlex.join(OWN_MOUNTS)} {mount}", shell=True, cwd=folder).returncode:
        pytest.skip("this user cannot mount a small file system")
    return mount


WRITERS = """
from pathlib import Path
import numpy as np, pandas as pd
from safetensors.numpy import save_file
from evenface.faces.embeddings_file import write_embeddings
from evenface.util.files import replacing, replacing_folder
from evenface.workflow.steps import tables

vectors = np.random.default_rng(0).normal(size=(4000, 256)).astype("float32")
def npy(file):
    with replacing(file) as scratch, scratch.open("wb") as stream:
        np.save(stream, vectors)
def safetensors(file):
    with replacing(file) as scratch:
        save_file({"x": vectors}, scratch)
def folder(file):
    with replacing_folder(file) as scratch:
        npy(scratch / "inner.npy")
def parquet(file):
    tables.write(pd.DataFrame({"x": vectors.ravel()}), file)
def h5(file):
    write_embeddings(file, list(map(str, range(4000))), [(np.arange(4000), vectors)], {})
for write in npy, safetensors, folder, parquet, h5:
    try:
        write(Path("results", "big." + write.__name__))
    except OSError as error:
        print(error)
assert not [*Path("results").iterdir()]
"""


def test_every_writer_names_a_full_disk_and_its_file(tmp_path):
    script = f"{small_disk(tmp_path)} && {shlex.join([sys.executable, '-c', WRITERS])}"
    printed = subprocess.check_output([*OWN_MOUNTS, "sh", "-c", script], cwd=tmp_path, text=True)
    named = re.findall(r"The disk is full .*'results/big\.(\w+)'$", printed, re.M)
    assert named == ["npy", "safetensors", "folder", "parquet", "h5"]


def test_running_out_of_memory_at_the_start_ends_in_a_message(study, monkeypatch):
    monkeypatch.setattr(planning, "read_dataset", lambda *_: bytearray(1 << 60))
    with pytest.raises(SystemExit, match="ran out of memory while reading the config and its data"):
        loaded(study.config, as_command=True)


def test_a_full_disk(tmp_path):
    study = Study(tmp_path, photos=40)
    mount = small_disk(tmp_path)
    run = shlex.join(command(tmp_path, study.config, "embeddings"))
    script = f"""
        set -e; {mount}
        {run} --until fetch_weights
        cat /dev/zero > results/ballast || truncate --size=-32K results/ballast
        if {run} > full.txt 2>&1; then exit 1; fi
        rm results/ballast
        {run}
        cp -r results kept
    """
    done = subprocess.run(
        [*OWN_MOUNTS, "sh", "-c", script], cwd=tmp_path, env=environment(), capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()[-4000:]
    printed = (tmp_path / "full.txt").read_text()
    assert re.search(r"The disk is full .*'results/staff/", printed)
    assert "evenface: a job of the rule" in printed
    study.results = tmp_path / "kept"
    study.check_embeddings()


@long
def test_twenty_kills(tmp_path):
    """Every other kill spares the jobs, which then outlive their Snakemake."""
    study = Study(tmp_path, photos=6)
    study.config["report"] = {"anonymise": False}  # each folder would get other pseudonyms
    start = time.monotonic()
    snakemake(tmp_path, study.config | {"results_dir": "undisturbed"})
    seconds, inputs = time.monotonic() - start, study.inputs()
    kills, runs = 0, []
    try:
        while kills < 20:
            with running(study) as run:
                runs.append(run)
                with suppress(subprocess.TimeoutExpired):
                    run.wait(study.rng.uniform(0, seconds / 3))
            printed = (tmp_path / "terminal.txt").read_text()
            if run.poll() is None:
                kills += 1
                run.kill() if kills % 2 else kill_group(run)
                run.wait()
                print(f"Kill {kills}, after: {printed.strip().splitlines()[-1:]}")
            else:
                assert run.returncode == 0, printed
                assert_same_results(study.results, tmp_path / "undisturbed")
                study.results.rename(tmp_path / f"finished-{len(runs)}")
        study.run()
    except BaseException:
        for run in runs[-2:]:
            kill_group(run)
        raise
    assert_same_results(study.results, tmp_path / "undisturbed")
    assert not [*study.results.rglob("*.partial")]
    assert study.inputs() == inputs
