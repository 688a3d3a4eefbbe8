"""Training one variant, choosing its epoch on the validation split."""

import hashlib
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from evenface import __version__
from evenface.errors import InputError
from evenface.facial_hair import logic, metrics, recomputing
from evenface.facial_hair.checkpoint import Checkpoint, Progress
from evenface.facial_hair.framing import FRAMINGS, measure
from evenface.facial_hair.labels import FEWEST, Labelled, present
from evenface.facial_hair.losses import Loss
from evenface.facial_hair.network import Classifier, Record, published_config, starting_point
from evenface.facial_hair.photos import read_all
from evenface.facial_hair.settings import DEFAULTS, PATHS
from evenface.facial_hair.weights_file import save_classifier
from evenface.protocol.folds import seed_for

log = logging.getLogger(__name__)
CRITERION = "val_consistent_accuracy_compensated"
CRITERIA = {"consistent_accuracy": CRITERION, "accuracy": "val_accuracy_compensated"}
"""The column of the history that chooses the epoch, for each value of `epoch_by`."""


@dataclass(frozen=True)
class Split:
    """A split's readable photos, decoded once so that an epoch reads no file."""

    files: list[str]
    pixels: np.ndarray
    labels: np.ndarray
    counts: list[metrics.Row]


def train(
    settings: Mapping[str, Any],
    photos: Sequence[Labelled],
    weights: Path,
    checkpoints: Path,
    *,
    weights_dir: Path = Path("weights"),
    device: str = "cpu",
    threads: int = 1,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Write `weights`, and return the history (a row an epoch) and the counts of photos.

    `checkpoints` is a folder of this variant's own. A `seed` in `settings` comes first.
    """
    settings = {key: value for key, value in {"seed": seed, **settings}.items() if key not in PATHS}
    return recomputing.within_memory(
        partial(_train, settings, photos, weights, checkpoints, weights_dir, device, threads)
    )


def _train(
    settings: dict[str, Any],
    photos: Sequence[Labelled],
    weights: Path,
    checkpoints: Path,
    weights_dir: Path,
    device: str,
    threads: int,
    recomputes: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    criterion = CRITERIA[settings.get("epoch_by", DEFAULTS["epoch_by"])]
    if criterion == CRITERION:  # checkpoints are named after their settings, and older ones lack it
        settings.pop("epoch_by", None)
    torch.manual_seed(seed_for(settings["seed"], "start"))
    network = starting_point(settings, weights_dir)
    if recomputes:
        recomputing.recompute(network)
    fitting, validation = (
        _read(photos, name, settings["size"], threads) for name in ("train", "val")
    )
    classifier = Classifier(network, _record(settings, fitting.files), device)
    torch.set_num_threads(threads)
    half = _half_precision(settings["precision"], device)
    log.info("Training on %s in %s, with %d photos.", device, half or "float32", len(fitting.files))
    loss = Loss(settings, fitting.labels.mean(axis=0)).to(device)
    progress = Progress(
        network,
        torch.optim.Adam(network.parameters(), settings["learning_rate"], fused=True),
        torch.amp.GradScaler(device, enabled=half == torch.float16),
    )
    recipe = [__version__, settings, _digest(network, fitting, validation)]
    checkpoint = Checkpoint(checkpoints, recipe)
    checkpoint.restore(progress)
    if progress.history:
        log.info("Resuming after epoch %d.", len(progress.history))
    for epoch in range(len(progress.history) + 1, settings["epochs"] + 1):
        if settings["schedule"] == "plateau":
            _follow_plateaus(progress, settings["learning_rate"])
        row = {"epoch": epoch} | _fit_epoch(
            classifier, loss, progress, fitting, epoch, half, recomputes
        )
        with torch.autocast(device, half, enabled=half is not None):
            logits = classifier.eval().logits(validation.pixels)
        row |= _validate(logits, validation.labels, settings["logit_threshold"])
        if all(row[criterion] >= earlier[criterion] for earlier in progress.history):
            progress.best = {name: value.clone() for name, value in network.state_dict().items()}
        progress.history.append(row)
        checkpoint.save(progress)
        told = epoch, settings["epochs"], row["train_loss"], 100 * row[criterion]
        log.info("Epoch %d of %d: training loss %.4g, validation accuracy %.1f%%.", *told)
    history = pd.DataFrame(progress.history)
    chosen = int(history["epoch"][history[criterion][::-1].idxmax()])
    save_classifier(weights, progress.best, classifier.record, settings | {"epoch": chosen})
    checkpoint.file.unlink()
    history["chosen"] = (history["epoch"] == chosen).astype(int)
    return history, metrics.tidy([*fitting.counts, *validation.counts])


def _read(photos: Sequence[Labelled], split: str, size: int, threads: int) -> Split:
    found = present(photos, split)
    pixels, readable = read_all([photo.file for photo in found], size, threads)
    if len(pixels) < FEWEST[split]:
        raise InputError(
            f"Only {len(pixels)} of the {len(found):,} photos of the {split} split can be read, "
            f"such as {found[readable.argmin()].file}. Unpack or download them again."
        )
    used = [photo for photo, sound in zip(found, readable, strict=True) if sound]
    counts = metrics.photo_rows(split, sum(photo.split == split for photo in photos), readable)
    return Split([photo.file for photo in used], pixels, metrics.label_matrix(used), list(counts))


def _record(settings: Mapping[str, Any], files: Sequence[str]) -> Record:
    published = published_config(settings["backbone"])
    return Record(
        settings["backbone"],
        settings["size"],
        tuple(255 * value for value in published.mean),
        tuple(255 * value for value in published.std),
        measure(files) if settings["framing"] == "auto" else FRAMINGS[settings["framing"]],
        settings["logit_threshold"],
    )


def _half_precision(wanted: str, device: str) -> torch.dtype | None:
    if wanted == "float32" or (wanted, device) == ("auto", "cpu"):
        return None
    if device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.float16
    return torch.bfloat16


def _digest(start: torch.nn.Module, *splits: Split) -> str:
    """Return a hash of the starting weights and the data."""
    digest = hashlib.sha256()
    for value in start.parameters():
        digest.update(value.detach().cpu().numpy().tobytes())
    for split in splits:
        digest.update(f"{len(split.labels)}".encode() + split.labels.tobytes())
        digest.update(split.pixels.data)
    return digest.hexdigest()


def _follow_plateaus(progress: Progress, first_rate: float) -> None:
    """Set the rate that the training losses so far call for, so a checkpoint need hold no more."""
    progress.optimiser.param_groups[0]["lr"] = first_rate
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(progress.optimiser)
    for row in progress.history:
        scheduler.step(row["train_loss"])


def _fit_epoch(
    classifier: Classifier,
    loss: Loss,
    progress: Progress,
    split: Split,
    epoch: int,
    half: torch.dtype | None,
    recomputes: bool,
) -> dict[str, float]:
    """Train on each photo once. No step waits for the GPU, so the host prepares batches ahead."""
    settings, device = loss.settings, classifier.device
    # An epoch's randomness follows from its number, so a checkpoint need hold none.
    torch.manual_seed(seed_for(settings["seed"], "epoch", epoch))
    pixels, labels = torch.from_numpy(split.pixels), torch.from_numpy(split.labels).float()
    flips = torch.rand(len(pixels), 1, 1, 1) < 0.5
    batches = torch.randperm(len(pixels)).tensor_split(
        math.ceil(len(pixels) / settings["batch_size"])
    )
    sums = torch.zeros(2, device=device)
    classifier.train()
    for step, rows in enumerate(batches):
        if settings["schedule"] == "cosine":
            done = (epoch - 1 + step / len(batches)) / settings["epochs"]
            share = (1 + math.cos(math.pi * done)) / 2
            progress.optimiser.param_groups[0]["lr"] = settings["learning_rate"] * share
        batch, flip, truth = (_send(part, rows, device) for part in (pixels, flips, labels))
        with torch.autocast(device, half, enabled=half is not None):
            logits = classifier(torch.where(flip, batch.flip(2), batch))
        total, term = loss(logits, truth)
        progress.optimiser.zero_grad()
        with recomputing.buffers_kept(progress.network, recomputes):
            progress.scaler.scale(total).backward()
        progress.scaler.step(progress.optimiser)
        progress.scaler.update()
        sums += torch.stack([total, term]).detach()
    return dict(zip(["train_loss", "train_lcp_term"], (sums / len(batches)).tolist(), strict=True))


def _send(values: torch.Tensor, rows: torch.Tensor, device: str) -> torch.Tensor:
    shape = (len(rows), *values.shape[1:])
    staged = torch.empty(shape, dtype=values.dtype, pin_memory=device == "cuda")
    return torch.index_select(values, 0, rows, out=staged).to(device, non_blocking=True)


def _validate(logits: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, float]:
    row = {"val_bce": np.logaddexp(0, np.where(truth, -logits, logits)).mean()}
    for suffix, decoding in {"": "none", "_compensated": "compensation"}.items():
        predicted = logic.decode(logits, decoding, threshold)
        found = metrics.accuracies(predicted, truth)
        row[f"val_accuracy{suffix}"] = found["accuracy"].mean()
        row[f"val_consistent_accuracy{suffix}"] = found["consistent_accuracy"].mean()
        row[f"val_failed_share{suffix}"] = logic.failed(predicted).mean()
    return {name: float(value) for name, value in row.items()}
