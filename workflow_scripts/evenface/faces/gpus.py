"""Finding a machine's GPUs, and giving each job of a local run one to itself.

Snakemake only counts GPUs, so a job finds out which one is free by taking a lock on it. Nothing
here starts CUDA, which reads `CUDA_VISIBLE_DEVICES` once and does not survive a fork.
"""

import atexit
import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import IO

VISIBLE = "CUDA_VISIBLE_DEVICES"
OFFERED = "EVENFACE_GPUS"
"""The environment variable in which a job inherits each lock file, and the GPU behind it."""

_held: list[IO[str]] = []


def _ask_driver(*options: str) -> str:
    tool = shutil.which("nvidia-smi")
    return subprocess.run([tool, *options], capture_output=True, text=True).stdout if tool else ""


def visible() -> list[str]:
    """Return the NVIDIA GPUs that this process may use, as `CUDA_VISIBLE_DEVICES` names them.

    A card that is divided by MIG counts as its instances.
    """
    listing = re.split(r"^(?=GPU \d)", _ask_driver("-L"), flags=re.MULTILINE)[1:]
    cards = [re.findall(r"UUID: ([^)]+)", card) for card in listing]
    if VISIBLE not in os.environ:
        return [name for card in cards for name in card[1:] or card]

    def exists(name: str) -> bool:
        if name.isdecimal():
            return int(name) < len(cards)
        return bool(name) and any(uuid.startswith(name) for card in cards for uuid in card)

    # CUDA, too, stops reading at the first entry that names no GPU.
    return [*dict.fromkeys(takewhile(exists, map(str.strip, os.environ[VISIBLE].split(","))))]


def capabilities(names: Sequence[str]) -> list[float]:
    """Return the compute capability of each of these GPUs that the driver gives one for."""
    query = "--query-gpu=compute_cap", "--format=csv,noheader"
    answers = (_ask_driver(f"--id={name}", *query).strip() for name in names)
    return [float(answer) for answer in answers if re.fullmatch(r"\d+\.\d", answer)]


def offer(names: Sequence[str], jobs: int) -> None:
    """Let this many of the jobs that start from now on hold a GPU, spread evenly over `names`."""
    folder = tempfile.mkdtemp(prefix="evenface-gpus-")  # a shared file system may have no locks
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    locks = {f"{folder}/{n}.lock": names[n % len(names)] for n in range(jobs)}
    os.environ[OFFERED] = json.dumps(locks)


def claim() -> None:
    """Wait for a free GPU of those on offer, and hide the others until this process ends."""
    locks = json.loads(os.environ.pop(OFFERED, "{}"))
    while locks:
        for file, name in locks.items():
            lock = Path(file).open("a")  # noqa: SIM115 - closing it would free the GPU
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                continue
            _held.append(lock)
            os.environ[VISIBLE] = name
            return
        time.sleep(0.1)
