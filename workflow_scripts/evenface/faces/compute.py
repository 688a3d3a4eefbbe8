"""Where networks run, and how batches keep the cores and the GPU busy."""

import ctypes
import logging
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from evenface.errors import InputError
from evenface.faces import cuda_build, gpus
from evenface.faces.memory import reuse_freed_memory
from evenface.util import extras

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


def choose_device(wanted: str) -> str:
    """Return `cpu` or `cuda` for the config's `device`. A GPU is never passed over in silence."""
    if wanted == "cpu":
        return wanted
    if wanted == "auto" and not extras.has(extras.TORCH):
        if gpus.visible():
            log.warning("A GPU takes torch, so the CPU runs. %s", extras.how_to_add())
        return "cpu"
    extras.require(extras.TORCH, "`device: cuda`")
    gpus.claim()
    import torch

    if torch.cuda.is_available():
        if not (fault := cuda_build.fault_with_card()):
            return "cuda"
        if wanted == "cuda":
            raise InputError(f"`device` is cuda, but {fault} Or set `device: cpu`.")
        log.warning("The CPU runs, because %s", fault)
        return "cpu"
    remedy = (
        "This torch was built without CUDA: see docs/running.md."
        if torch.version.cuda is None
        else f"Check that the driver supports CUDA {torch.version.cuda}, and CUDA_VISIBLE_DEVICES."
    )
    if wanted == "cuda":
        raise InputError(
            f"`device` is cuda, but torch finds no GPU. {remedy} Or set `device: cpu`."
        )
    if gpus.visible():
        log.warning("This machine has a GPU that torch cannot use, so the CPU runs. %s", remedy)
    return "cpu"


def choose_device_if_driver(wanted: str) -> str:
    """Do the same, but spare the import of torch where there is no GPU driver."""
    if wanted == "auto" and not Path("/dev/kfd").exists():  # AMD's, which torch also calls cuda
        try:
            ctypes.CDLL("libcuda.so.1")
        except OSError:
            if not gpus.visible():
                return "cpu"
    return choose_device(wanted)


def prepare_torch() -> None:
    """Make torch's results the same from run to run, and as exact on a GPU as on a CPU."""
    import torch

    reuse_freed_memory()
    torch.set_num_threads(1)
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False


def in_batches(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    size: int,
    threads: int,
    label: str,
) -> Iterator[tuple[Sequence[Item], Result]]:
    """Yield each batch and its result in order, with a progress bar and few batches in memory.

    Each thread takes a whole batch from file to result, so that one decodes while another is in
    the network. Networks use one thread each, which makes results independent of `threads`.
    """
    running: deque[tuple[Sequence[Item], Future[Result]]] = deque()
    interval = 0.2 if sys.stderr.isatty() else 15
    with (
        ThreadPoolExecutor(threads) as pool,
        tqdm(total=len(items), desc=label, unit=" photos", mininterval=interval) as bar,
    ):
        for start in range(0, len(items), size):
            batch = items[start : start + size]
            running.append((batch, pool.submit(work, batch)))
            last = start + size >= len(items)
            while len(running) > (0 if last else 2 * threads):
                done, future = running.popleft()
                yield done, future.result()
                bar.update(len(done))
