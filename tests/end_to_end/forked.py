"""Snakemake's command line, in a fork of a process that has imported it, which takes two seconds.

That process imports nothing of evenface. The tutorial's and the faults' tests start it afresh.
"""

import atexit
import multiprocessing
import os
import sys
import tempfile

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["snakemake.cli", "snakemake.report", "smart_open", "jsonschema"])


def _snakemake(arguments, variables, log):
    from snakemake.cli import main

    os.environ.clear()
    os.environ.update(variables)
    sys.argv = ["snakemake", *arguments]
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # a fork of multiprocessing ends without them


def run(arguments, variables):
    """Return its exit status, and all that it printed."""
    with tempfile.NamedTemporaryFile("r") as log:
        process = CONTEXT.Process(target=_snakemake, args=(arguments, variables, log.name))
        process.start()
        process.join()
        return process.exitcode, log.read()
