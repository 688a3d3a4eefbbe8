"""Forked jobs behave as fresh processes do, and nothing outlives its run."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from evenface.workflow.fork_server import Server, variables_of
from tests.end_to_end.runs import environment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")

STEP = """
import json, os, signal, sys, tempfile, time
from dataclasses import dataclass
import numpy.random, threadpoolctl

IMPORTED_BY, seen = os.getpid(), []

@dataclass
class Job:
    code: str
    threads: int

def run(job: Job):
    exec(job.code)
"""
# Puts the made-up step among the package's own, also in a process that starts afresh.
HOOK = "import evenface.workflow.steps; evenface.workflow.steps.__path__.append({!r})"


class Run:
    def __init__(self, folder, ahead=()):
        self.folder = folder
        (folder / "probe.py").write_text(STEP)
        (folder / "sitecustomize.py").write_text(HOOK.format(str(folder)))
        path = f"export PATH={environment()['PATH']} ACTIVATED=yes; "
        self.server = Server(lambda run: path + run.replace("=", f"={folder}:", 1), ahead)

    def job(self, code, threads=1, modules=(), name="job"):
        """Return how it ended, and its log."""
        settings, log = self.folder / f"{name}.json", self.folder / f"{name}.log"
        content = {"settings": {"code": code}, "paths": {}, "in_manifest": []}
        settings.write_text(json.dumps(content | {"manifest": f"{name}.manifest"}))
        arguments = [str(self.folder), "probe", str(settings), str(threads)]
        variables = variables_of(threads, str(self.folder))
        modules = ["evenface.workflow.steps.probe", *modules]
        return self.server.run(arguments, log, modules, variables), log.read_text()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("server"))
    with closing(run.server):
        yield run


def test_jobs_share_the_imports_and_nothing_else(run):
    code = "seen.append(1); print(IMPORTED_BY, len(seen), numpy.random.random())"
    first, second = (run.job(code)[1].split() for _ in range(2))
    assert first[:2] == second[:2] == [str(run.server.process.pid), "1"]
    assert first[2] != second[2]
    assert (run.folder / "job.manifest").is_file()


@pytest.mark.parametrize("threads", [2, 1])
def test_a_job_gets_its_threads_and_variables(run, monkeypatch, threads):
    monkeypatch.setenv("SET_LATER", "später")
    code = """
print(*map(os.environ.get, ("ACTIVATED", "SET_LATER", "OMP_NUM_THREADS")), tempfile.gettempdir())
print(*{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}, job.threads)"""
    expected = f"yes später {threads} {run.folder}\n{threads} {threads}\n"
    assert run.job(code, threads)[1] == expected


@pytest.mark.parametrize(
    ("code", "status", "logged"),
    [
        ("import atexit; atexit.register(print, 'last', end='')", 0, "last"),
        ("print('why', file=sys.stderr); sys.exit(3)", 3, "why"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("import absent", 1, "evenface: No module named 'absent'"),
        ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL, "the step probe: Killed"),
        ("os.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM, "the step probe: Terminated"),
    ],
)
def test_the_run_learns_how_a_job_ended(run, code, status, logged):
    ended, log = run.job(code, modules=["absent"])
    assert ended.status == status
    assert logged in log


def test_a_job_s_own_memory_and_time_are_measured(run):
    idle, _ = run.job("pass")
    busy, _ = run.job("held = b'x' * 100 * 2**20\nwhile time.process_time() < 0.2: pass")
    assert 95 < busy.peak_mb - idle.peak_mb < 110
    assert idle.cpu_seconds < 0.2 <= busy.cpu_seconds <= busy.seconds + 0.01


def test_jobs_run_side_by_side_with_logs_of_their_own(run):
    def meet(own, other):
        code = f"open('{run.folder}/{own}', 'w').close(); print('{own}')\n"
        code += f"while not os.path.exists('{run.folder}/{other}'): time.sleep(0.01)"
        return run.job(f"signal.alarm(60); {code}", name=own)[1]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(meet, "ab", "ba")) == ["a\n", "b\n"]


def test_the_server_has_no_address(run):
    run.job("pass")
    sockets = psutil.Process(run.server.process.pid).net_connections("all")
    assert [(one.laddr, one.raddr) for one in sockets] == [("", "")]


def test_a_killed_server_is_replaced(run):
    run.server.process.kill()
    run.server.process.wait()
    assert run.job("print(IMPORTED_BY)")[1] == f"{run.server.process.pid}\n"


def test_a_job_starts_afresh_once_a_library_has_started_a_thread(tmp_path):
    (tmp_path / "pool.py").write_text(
        "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
    )
    run = Run(tmp_path)
    with closing(run.server):
        assert run.job("print(IMPORTED_BY == os.getpid())", modules=["pool"])[1] == "True\n"


def test_a_job_s_end_is_told_while_the_server_imports(tmp_path):
    held, begun = tmp_path / "held", tmp_path / "begun"
    held.touch()
    (tmp_path / "slow.py").write_text(
        f"import os, time\nos.mkdir('{begun}')\nwhile os.path.exists('{held}'): time.sleep(0.01)"
    )
    run = Run(tmp_path)
    run.server.import_ahead(["slow"])
    with closing(run.server):
        try:
            wait = f"signal.alarm(60)\nwhile not os.path.exists('{begun}'): time.sleep(0.01)"
            assert run.job(wait)[0].status == 0
        finally:
            held.unlink()


def test_a_server_is_killed_with_the_activation_that_it_waits_for():
    server = Server(lambda start: f"sleep 600; {start}")
    while not (activations := psutil.Process(server.process.pid).children()):
        time.sleep(0.01)
    server.kill()
    assert server.process.returncode == -signal.SIGKILL
    with suppress(psutil.NoSuchProcess):
        for _ in range(1000):
            if activations[0].status() == "zombie":
                return
            time.sleep(0.01)
        pytest.fail("The activation lives on.")


def test_an_environment_that_does_not_start_fails_the_job(tmp_path):
    with closing(Server(lambda _: "exit 1")) as server:
        assert server.run(["results", "probe", "job.json", "1"], tmp_path / "log").status == 1
    assert "the process that starts the jobs was stopped" in (tmp_path / "log").read_text()


RUN = """
import signal, sys
from pathlib import Path
from tests.workflow.test_fork_server import Run
signal.signal(signal.SIGINT, lambda *_: None)
print(Run(Path(sys.argv[1])).job("print('begun', flush=True); time.sleep(600)")[0].status)
"""


@pytest.mark.parametrize("interrupt", [False, True], ids=["kill -9", "Ctrl-C"])
def test_the_server_and_its_jobs_end_with_the_run(tmp_path, interrupt):
    with subprocess.Popen(
        [sys.executable, "-c", RUN, tmp_path],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stderr.readline() == b"begun\n"
        _server, job = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT) if interrupt else process.kill()
        # The server holds these pipes, which close only when it has ended.
        printed, said = process.communicate(timeout=120)
    assert not job.is_running()
    if interrupt:
        assert (int(printed), b"Traceback" in said) == (-signal.SIGINT, False)
