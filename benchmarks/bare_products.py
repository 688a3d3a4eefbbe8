"""The fastest bare float32 product that this Python has: `python benchmarks/bare_products.py`.

It needs numpy and threadpoolctl alone, so it runs in either of the workflow's environments.
"""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

BLOCK = 1024
DIMENSIONS = 512
Product = Callable[[np.ndarray], None]


def blocks(size: int, side: int) -> Iterator[tuple[slice, slice]]:
    for top in range(0, size, side):
        for left in range(top, size, side):
            yield slice(top, top + side), slice(left, left + side)


def _multiply(library: Any, vectors: np.ndarray, share: int = 0, shares: int = 1) -> None:
    """Multiply a share of the upper triangle of blocks into one buffer, and look at nothing."""
    own, buffer = library.asarray(vectors), library.asarray(np.empty(BLOCK**2, np.float32))
    for rows, columns in list(blocks(len(own), BLOCK))[share::shares]:
        a, b = own[rows], own[columns]
        library.matmul(a, b.T, out=buffer[: len(a) * len(b)].reshape(len(a), len(b)))


def _block_to_a_thread(vectors: np.ndarray) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    alone = partial(threadpool_limits, 1, "blas")
    with alone(), ThreadPoolExecutor(cores, initializer=alone) as pool:
        list(pool.map(lambda share: _multiply(np, vectors, share, cores), range(cores)))


def ways() -> dict[str, Product]:
    """Return each way of multiplying all pairs, by a name that says which library does it."""
    blas = [one["internal_api"] for one in threadpool_info() if one["user_api"] == "blas"]
    name = f"numpy on {blas[0]}" if blas else "numpy"
    found = {name: partial(_multiply, np), f"{name}, a block to a thread": _block_to_a_thread}
    if find_spec("torch"):
        import torch

        found["torch"] = partial(_multiply, torch)
    return found


def rates(products: dict[str, Product], photos: int = 8192, rounds: int = 5) -> dict[str, float]:
    """Return the median of the products a second that each way reaches, taking turns."""
    vectors = np.random.default_rng(0).standard_normal((photos, DIMENSIONS), dtype=np.float32)
    done = len(list(blocks(photos, BLOCK))) * BLOCK**2
    found: dict[str, list[float]] = {name: [] for name in products}
    for _ in range(rounds):
        for name, multiply in products.items():
            start = time.perf_counter()
            multiply(vectors)
            found[name].append(done / (time.perf_counter() - start))
    return {name: statistics.median(own) for name, own in found.items()}


if __name__ == "__main__":
    print(json.dumps(rates(ways())))
