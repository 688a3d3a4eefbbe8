"""Training in a memory of limited size, which stands in for a full GPU."""

from contextlib import contextmanager
from dataclasses import replace

import pytest
import torch

from evenface.errors import InputError
from evenface.facial_hair import training
from evenface.facial_hair.network import Classifier
from tests.facial_hair.test_training import same_weights
from tests.facial_hair.toy import fit


@contextmanager
def memory(monkeypatch, limit=float("inf"), from_epoch=1):
    """Yield the bytes that each step keeps for its backward pass, and fail above `limit`."""
    steps, epochs = [], []
    forward, fit_epoch = Classifier.forward, training._fit_epoch

    def keep(tensor):
        steps[-1] += tensor.nbytes
        if steps[-1] > limit and epochs[-1] >= from_epoch:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return tensor.detach()

    def counted(self, pixels):
        steps.extend([0] * self.training)
        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            return forward(self, pixels)

    with monkeypatch.context() as patch:
        patch.setattr(Classifier, "forward", counted)
        patch.setattr(training, "_fit_epoch", lambda *a: epochs.append(a[4]) or fit_epoch(*a))
        yield steps


@pytest.mark.parametrize("from_epoch", [1, 2])
def test_a_full_gpu_changes_no_weight(small, tmp_path, monkeypatch, caplog, from_epoch):
    small = replace(small, batch_size=6)
    with memory(monkeypatch) as ample:
        expected, history, _ = fit(small, tmp_path / "ample")
    with memory(monkeypatch, 0.8 * max(ample), from_epoch):
        weights, again, _ = fit(small, tmp_path / "full")
    assert "ran out of memory" in caplog.text
    assert same_weights(weights, expected)
    assert again.equals(history)


def test_a_gpu_that_is_still_too_full_ends_training_with_the_remedy(small, tmp_path, monkeypatch):
    with memory(monkeypatch, 1000, 2), pytest.raises(InputError, match="lower `batch_size`"):
        fit(small, tmp_path)
    assert list((tmp_path / "state").glob("checkpoint-*"))
