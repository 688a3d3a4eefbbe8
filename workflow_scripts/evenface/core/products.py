"""Blocks of float32 inner products, and the few among them that lie above a floor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
Rows = slice | np.ndarray


class Products(Protocol):
    """The inner products of a set of vectors with each other."""

    block: tuple[int, int]
    """The rows and columns that suit this device."""

    def above(self, rows: Rows, columns: Rows, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat positions and the values of a block's products that reach `floor`."""

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Yield the result of each task in order. A few may be begun before their turn."""


def products_on(device: str, vectors: np.ndarray) -> Products:
    """Use numpy for `cpu`, and torch for any other of torch's device names."""
    return _NumpyProducts(vectors) if device == "cpu" else _TorchProducts(vectors, device)


class _NumpyProducts:
    block = (768, 768)

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors

    def above(self, rows: Rows, columns: Rows, floor: float) -> tuple[np.ndarray, np.ndarray]:
        scores = (self._vectors[rows] @ self._vectors[columns].T).ravel()
        found = np.flatnonzero(scores >= np.float32(floor))
        return found, scores[found]

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Each of the threads that BLAS was given takes whole blocks, so none waits for another."""
        threads = min((library["num_threads"] for library in _blas().info()), default=1)
        # Some libraries keep this limit for each thread, and others for the process. The outer
        # context sets none, and puts back what was there.
        alone = partial(_blas().limit, limits=1)
        running: deque[Future[Result]] = deque()
        with _blas().limit(), ThreadPoolExecutor(threads, initializer=alone) as pool:
            for number, task in enumerate(tasks):
                running.append(pool.submit(task))
                # The first tasks go one by one: until a floor is known, a block keeps every pair.
                if len(running) > min(number // 2, 2 * threads):
                    yield running.popleft().result()
            yield from (future.result() for future in running)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _TorchProducts:
    block = (2048, 4096)

    def __init__(self, vectors: np.ndarray, device: str) -> None:
        import torch

        # TensorFloat-32 rounds far more than the margin of `ScreenedPairs` allows for.
        torch.set_float32_matmul_precision("highest")
        self._vectors = torch.tensor(vectors, device=device)

    def above(self, rows: Rows, columns: Rows, floor: float) -> tuple[np.ndarray, np.ndarray]:
        scores = (self._vectors[rows] @ self._vectors[columns].T).ravel()
        found = (scores >= floor).nonzero().ravel()
        return found.cpu().numpy(), scores[found].cpu().numpy()

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        return (task() for task in tasks)
