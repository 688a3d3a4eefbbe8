"""Training in less of a GPU's memory, with the same batches and so the same results.

A smaller batch would change what batch norms see and how often the optimiser steps. So the network
forgets its blocks' activations, and computes them again on the way back (gradient checkpointing).
"""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import nn

from evenface.errors import InputError
from evenface.faces.memory import out_of_memory

log = logging.getLogger(__name__)
Result = TypeVar("Result")

TOO_FULL = (
    "The GPU has too little free memory to train with this `batch_size`. Stop whatever else is "
    "using it, and run again to carry on from the last epoch. Or lower `batch_size` or `size`, "
    "which trains another classifier from the start."
)


def within_memory(attempt: Callable[[bool], Result]) -> Result:
    """Return `attempt(False)` or, if the GPU is too full for it, `attempt(True)`."""
    try:
        return attempt(False)
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
    gc.collect()  # only now that the error is gone can its tensors be freed
    torch.cuda.empty_cache()
    log.warning(
        "The GPU ran out of memory. Training carries on with the same batches, and more slowly, "
        "since it now computes each block's activations twice and does not keep them."
    )
    try:
        return attempt(True)
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
        raise InputError(TOO_FULL) from error


def recompute(network: Any) -> None:
    """Have one of timm's networks forget its activations."""
    try:
        network.set_grad_checkpointing()
    except (AssertionError, AttributeError) as error:  # timm's ways to say that a backbone cannot
        raise InputError(TOO_FULL) from error


@contextmanager
def buffers_kept(network: nn.Module, recomputes: bool) -> Iterator[None]:
    """Undo what a second forward pass does to batch norms, which would count the batch twice."""
    kept = [(buffer, buffer.clone()) for buffer in network.buffers()] if recomputes else []
    yield
    for buffer, value in kept:
        buffer.copy_(value)
