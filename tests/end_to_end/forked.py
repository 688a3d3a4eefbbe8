"""Snakemake, its fork servers and other programs, in forks of a process that has the libraries.

That spares each of them several seconds. A fork keeps nothing of evenface. The tests of the
command, of faults, of the fork server and of what is imported start Python afresh.
"""

import atexit
import inspect
import logging
import multiprocessing
import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import sysconfig
import tempfile
import traceback
from contextlib import nullcontext
from functools import cache, partial
from multiprocessing import forkserver
from unittest.mock import patch

from tests.end_to_end.blank_figures import blank_figures

CONTEXT = multiprocessing.get_context("forkserver")
INSTALLED = (*map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")),)
SERVER = re.compile(r"PYTHONPATH=(.+) exec python -P (-m evenface\.workflow\.fork_server.*)")
FIRST_RELEASES_JOB = re.compile(
    r'PYTHONPATH=(.+) python -P (-m evenface\.steps \S+) "\${@:2}" .*}; +step (.+)'
)


def run(arguments, variables, drawn=True, before="", with_torch=False):
    """Return Snakemake's exit status and all that it printed.

    Unless `drawn`, figures stay blank. The code `before` runs first, in Snakemake's process.
    A run `with_torch` finds that imported too.
    """
    return _in_fork(partial(_snakemake, arguments, drawn, before), variables, with_torch)


def python(code, *arguments, path, status=0, with_torch=False):
    """Run `python -c` with these folders for its PYTHONPATH, and return all that it printed."""
    program = partial(_become, ["-c", code, *map(str, arguments)], [*map(str, path)])
    ended, printed = _in_fork(program, dict(os.environ), with_torch)
    assert ended == status, printed[-6000:]
    return printed


@cache
def _server(with_torch):
    from evenface.workflow.fork_server import KEEP_FREED_MEMORY, ONE_THREAD

    server = forkserver.ForkServer()
    server.set_forkserver_preload(["tests.end_to_end.libraries" + "_with_torch" * with_torch])
    with patch.dict(os.environ, KEEP_FREED_MEMORY | ONE_THREAD):
        server.ensure_running()
    return server


def _in_fork(program, variables, with_torch):
    connect = _server(with_torch).connect_to_new_process
    with (
        tempfile.NamedTemporaryFile("r") as log,
        patch.object(forkserver, "connect_to_new_process", connect),
    ):
        process = CONTEXT.Process(target=_started, args=(program, variables, log.name))
        process.start()
        process.join()
        return process.exitcode, log.read()


def _started(program, variables, log=None):
    os.environ.clear()
    os.environ.update(variables)
    for stream in (1, 2) if log else ():
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666), stream)
    program()


def _snakemake(arguments, drawn, before):
    from snakemake.cli import main

    sys.argv = ["snakemake", *arguments]
    subprocess.Popen = _Popen
    exec(before, {})
    try:
        with nullcontext() if drawn else blank_figures():
            main()
    finally:
        atexit._run_exitfuncs()  # a fork of multiprocessing ends without them


class _Popen(subprocess.Popen):
    """Forks for the commands that start a job's Python, and runs any other as usual."""

    def __init__(self, args, *further, **options):
        command = args if isinstance(args, str) else str(args[-1])
        if found := SERVER.fullmatch(command) or FIRST_RELEASES_JOB.search(command):
            path, words, *of_job = map(shlex.split, found.groups())
            log, *arguments = of_job[0] if of_job else [None]
            program = partial(_become, words + arguments, path)
            options["preexec_fn"] = partial(_started, program, dict(options["env"]), log)
        super().__init__(args, *further, **options)


def _become(words, path):
    """Drop what an `exec` would drop, but for the libraries. Run the program, and never return."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in {*map(int, os.listdir("/dev/fd"))} - {0, 1, 2, null}:  # noqa: PTH208
        os.dup2(null, descriptor, inheritable=False)  # whoever owns it will still close it
    os.environ["PYTHONPATH"] = os.pathsep.join(path)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    # Snakemake's logging thread may have held the streams' locks.
    sys.stdout, sys.stderr = (os.fdopen(stream, "w", 1, closefd=False) for stream in (1, 2))
    atexit._clear()
    logging.root.handlers.clear()
    for name, module in dict(sys.modules).items():
        file = inspect.getattr_static(module, "__file__", None) or ""
        is_ours = file.startswith("/") and not file.startswith(INSTALLED)
        if is_ours or name.partition(".")[0] == "tests":  # whose packages have no file
            del sys.modules[name]
    sys.path[:] = [*path, *(place for place in sys.path if place.startswith(INSTALLED))]
    (option, *sys.argv), status = words, 1
    try:
        if option == "-m":
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            exec(sys.argv[0], {"__name__": "__main__"})
        status = 0
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
        else:
            status = ending.code or 0
    except BaseException:
        traceback.print_exc()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)
