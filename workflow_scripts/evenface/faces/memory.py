"""Fitting batches into a GPU's memory, and sparing the CPU's from needless page faults."""

import ctypes
import logging
import platform
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from evenface.errors import InputError

log = logging.getLogger(__name__)
Result = TypeVar("Result")

# TorchScript, cuDNN, cuBLAS and ONNX Runtime have no class of error for it, only these words.
OUT_OF_MEMORY = re.compile(
    r"out of memory|ALLOC_FAILED|ALLOCATION_FAILED|Failed to allocate memory"
)
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def out_of_memory(error: Exception) -> bool:
    """Tell whether a network's library raised `error` for want of memory."""
    return OUT_OF_MEMORY.search(str(error)) is not None


class Halving:
    """A batch size that is halved, and stays so, whenever the GPU runs out of memory."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, work: Callable[[Any, int], Result], items: Sequence[Any] | Any) -> list[Result]:
        """Return `work(part, size)` for consecutive parts of `items`, each of at most `size`."""
        results, done = [], 0
        while done < len(items):
            size = self.size
            part = items[done : done + size]
            try:
                results.append(work(part, size))
                done += len(part)
            except Exception as error:
                if not out_of_memory(error):
                    raise
                if size == 1:
                    raise InputError(
                        "The GPU has too little free memory for even one photo. "
                        "Stop whatever else is using it, or set `device: cpu`."
                    ) from error
                self.size = min(self.size, size // 2)
                log.warning("The GPU ran out of memory, so a batch is now %d photos.", self.size)
        return results


def reuse_freed_memory() -> None:
    """Have glibc keep freed blocks of up to 32 MB for the next layer, and not unmap each."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        for setting, megabytes in (M_MMAP_THRESHOLD, 32), (M_TRIM_THRESHOLD, 256), (M_TOP_PAD, 64):
            mallopt(setting, megabytes << 20)
