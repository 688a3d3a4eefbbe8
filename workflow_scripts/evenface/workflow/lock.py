"""One run at a time in a folder of results. The system frees these locks when a process dies."""

import fcntl
import os
import sys
import uuid
from pathlib import Path
from typing import IO

from evenface.errors import InputError
from evenface.util.files import remove_partial, write_if_changed

RUN = "EVENFACE_RUN"
"""The environment variable in which a job inherits the name of its run."""

_held: dict[Path, IO[str]] = {}


def hold(results: Path, create: bool) -> None:
    """Keep other runs out of the folder until this process ends, if it exists or is created."""
    if (name := _file(results, "run")) in _held or not (create or name.exists()):
        return
    run = _open(name)
    if not _lock(run, fcntl.LOCK_EX | fcntl.LOCK_NB):
        run.close()
        raise InputError(
            f"Another run is writing to {results}. Wait for it to end, or set another "
            "`results_dir`."
        )
    _held[name] = run


def claim_for_run(results: Path) -> None:
    """Hold the folder for writing, once a killed run's jobs and scraps are gone."""
    hold(results, create=True)
    with _open(_file(results, "jobs")) as jobs:
        if not _lock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB):
            print("Waiting for the jobs of an interrupted run to end.", file=sys.stderr)
            _lock(jobs, fcntl.LOCK_EX)
        remove_partial(results)
        os.environ[RUN] = uuid.uuid4().hex
        write_if_changed(results / "work" / "run.txt", os.environ[RUN])


def claim_for_job(results: Path) -> None:
    """Keep a new run waiting until this process ends.

    A killed run may have left this job in a cluster's queue. If another has begun since, stop.
    """
    name = _file(results, "jobs")
    _held[name] = _open(name)
    _lock(_held[name], fcntl.LOCK_SH)
    latest = results / "work" / "run.txt"
    if RUN in os.environ and latest.is_file() and latest.read_text() != os.environ[RUN]:
        raise InputError("This job belongs to an interrupted run, and a later one has taken over.")


def _file(results: Path, name: str) -> Path:
    return results.absolute() / "work" / f"{name}.lock"


def _open(file: Path) -> IO[str]:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file.open("a+")


def _lock(file: IO[str], how: int) -> bool:
    try:
        fcntl.flock(file, how)
    except BlockingIOError:
        return False
    except OSError as error:  # Lustre without its flock option, NFS without its lock service
        print(
            f"{file.name} cannot be locked ({error.strerror}): run one at a time.", file=sys.stderr
        )
    return True
