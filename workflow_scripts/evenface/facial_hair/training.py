"""Training one variant, choosing its epoch on the validation split.

A tie goes to the later epoch, and the test split has no say. On the processor, with the same
number of threads, a resumed training ends with the same weights as an unbroken one.
"""

import hashlib
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from evenface.data.folds import seed_for
from evenface.errors import InputError
from evenface.facial_hair import logic, metrics, recomputing
from evenface.facial_hair.attributes import GROUPS
from evenface.facial_hair.augmentation import jittered
from evenface.facial_hair.checkpoint import Checkpoint, Progress
from evenface.facial_hair.confidence import fit_temperature
from evenface.facial_hair.framing import FRAMINGS, measure
from evenface.facial_hair.labels import BEARDLESS, FEWEST, Labelled, present
from evenface.facial_hair.losses import Loss
from evenface.facial_hair.network import Classifier, Record, published_config, starting_point
from evenface.facial_hair.photos import read_all
from evenface.facial_hair.settings import PATHS, Variant
from evenface.facial_hair.weights_file import save_classifier

log = logging.getLogger(__name__)
METHOD = "0.1.0"
"""Part of each checkpoint's name, and not evenface's version. Change it only with the code that
decides what an epoch computes: every classifier is then trained anew."""

CRITERION = "val_consistent_accuracy_compensated"
CRITERIA = {"consistent_accuracy": CRITERION, "accuracy": "val_accuracy_compensated"}
"""The column of the history that chooses the epoch, for each value of `epoch_by`."""
WARM_UP = 0.1
"""The share of a `one_cycle` schedule in which the rate rises."""


@dataclass(frozen=True)
class Split:
    """A split's readable photos, decoded once so that an epoch reads no file."""

    files: list[str]
    pixels: np.ndarray
    labels: np.ndarray
    counts: list[metrics.Row]
    beardless: np.ndarray
    """Marks the photos of which only the area is known."""

    def targets(self) -> np.ndarray:
        """Return the labels as floats, with NaN for those that are not known."""
        unknown = self.beardless[:, None] & ~logic.membership([GROUPS["area"]])
        return np.where(unknown, np.nan, self.labels).astype(np.float32)


def train(
    settings: Variant,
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
    seed = seed if settings.seed is None else settings.seed
    return recomputing.within_memory(
        partial(_train, settings, seed, photos, weights, checkpoints, weights_dir, device, threads)
    )


def _train(
    settings: Variant,
    seed: int,
    photos: Sequence[Labelled],
    weights: Path,
    checkpoints: Path,
    weights_dir: Path,
    device: str,
    threads: int,
    recomputes: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    criterion = CRITERIA[settings.epoch_by]
    recorded = {key: value for key, value in settings.as_json().items() if key not in PATHS}
    recorded["seed"] = seed
    recorded.pop("confidence", None)  # it changes no epoch
    if criterion == CRITERION:  # checkpoints are named after their settings, and older ones lack it
        del recorded["epoch_by"]
    torch.manual_seed(seed_for(seed, "start"))
    network = starting_point(settings, weights_dir)
    if recomputes:
        recomputing.recompute(network)
    fitting, validation = (_read(photos, name, settings, threads) for name in ("train", "val"))
    classifier = Classifier(network, _record(settings, fitting.files), device)
    torch.set_num_threads(threads)
    half = _half_precision(settings.precision, device)
    log.info("Training on %s in %s, with %d photos.", device, half or "float32", len(fitting.files))
    loss = Loss(settings, np.nanmean(fitting.targets(), axis=0, dtype=float)).to(device)
    progress = Progress(
        network,
        torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True),
        torch.amp.GradScaler(device, enabled=half == torch.float16),
        default_confidence="raw" if settings.demo else "fitted",  # the demo validates on one person
    )
    recipe = [METHOD, recorded, _digest(network, fitting, validation)]
    checkpoint = Checkpoint(checkpoints, recipe)
    checkpoint.restore(progress)
    if progress.history:
        log.info("Resuming after epoch %d.", len(progress.history))
    for epoch in range(len(progress.history) + 1, settings.epochs + 1):
        if settings.schedule == "plateau":
            _follow_plateaus(progress, settings.learning_rate)
        row = {"epoch": epoch} | _fit_epoch(
            classifier, loss, progress, fitting, epoch, seed, half, recomputes
        )
        with torch.autocast(device, half, enabled=half is not None):
            logits = classifier.eval().logits(validation.pixels)
        row |= _validate(logits, validation.labels, settings.logit_threshold)
        if all(row[criterion] >= earlier[criterion] for earlier in progress.history):
            progress.best = {name: value.clone() for name, value in network.state_dict().items()}
        progress.history.append(row)
        checkpoint.save(progress)
        logged = epoch, settings.epochs, row["train_loss"], 100 * row[criterion]
        log.info("Epoch %d of %d: training loss %.4g, validation accuracy %.1f%%.", *logged)
    history = pd.DataFrame(progress.history)
    chosen = int(history["epoch"][history[criterion][::-1].idxmax()])
    record = classifier.record
    if (settings.confidence or progress.default_confidence) == "fitted":
        record = replace(record, temperature=_temperature(classifier, progress, validation))
    save_classifier(weights, progress.best, record, recorded | {"epoch": chosen})
    # The last checkpoint stays, so that a job which runs again after an upgrade repeats no epoch.
    progress.optimiser.state.clear()
    checkpoint.save(progress)
    history["chosen"] = (history["epoch"] == chosen).astype(int)
    return history, metrics.tidy([*fitting.counts, *validation.counts])


def _temperature(classifier: Classifier, progress: Progress, validation: Split) -> float:
    """Fit it to the best epoch's logits, at the precision that scoring uses."""
    last = {name: value.clone() for name, value in progress.network.state_dict().items()}
    progress.network.load_state_dict(progress.best)
    logits = classifier.eval().logits(validation.pixels)
    progress.network.load_state_dict(last)
    return fit_temperature(logits, validation.labels)


def _read(photos: Sequence[Labelled], split: str, settings: Variant, threads: int) -> Split:
    on_disk = present(photos, split)
    added = present(photos, BEARDLESS[split]) if split in BEARDLESS else []
    files = [photo.file for photo in on_disk + added]
    pixels, all_readable = read_all(files, settings.size, threads, settings.crop)
    readable, added_readable = np.split(all_readable, [len(on_disk)])
    if readable.sum() < FEWEST[split]:
        raise InputError(
            f"Only {readable.sum()} of the {len(on_disk):,} photos of the {split} split can be "
            f"read, such as {on_disk[readable.argmin()].file}. Unpack or download them again."
        )
    used = list(compress(on_disk + added, all_readable))
    counts = [*metrics.photo_rows(split, sum(photo.split == split for photo in photos), readable)]
    if added:
        counts += metrics.photo_rows(BEARDLESS[split], len(added), added_readable)
    beardless = np.array([photo.split != split for photo in used])
    files = [photo.file for photo in used]
    return Split(files, pixels, metrics.label_matrix(used), counts, beardless)


def _record(settings: Variant, files: Sequence[str]) -> Record:
    published = published_config(settings.backbone)
    return Record(
        settings.backbone,
        settings.size,
        tuple(255 * value for value in published.mean),
        tuple(255 * value for value in published.std),
        measure(files) if settings.framing == "auto" else FRAMINGS[settings.framing],
        settings.logit_threshold,
        crop=settings.crop,
        mirror=settings.mirror or None,
        blocks=settings.blocks,
    )


def _half_precision(wanted: str, device: str) -> torch.dtype | None:
    if wanted == "float32" or (wanted, device) == ("auto", "cpu"):
        return None
    if (wanted, device) == ("fastest", "cpu") and not torch.cpu._is_avx512_bf16_supported():
        return None  # emulated bfloat16 is many times slower than float32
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
    seed: int,
    half: torch.dtype | None,
    recomputes: bool,
) -> dict[str, float]:
    """Train on each photo once. No step waits for the GPU, so the host prepares batches ahead."""
    settings, device = loss.settings, classifier.device
    # An epoch's randomness follows from its number, so a checkpoint need hold none.
    torch.manual_seed(seed_for(seed, "epoch", epoch))
    pixels, labels = torch.from_numpy(split.pixels), torch.from_numpy(split.targets())
    rng = np.random.default_rng(seed_for(seed, "jitter", epoch))
    flips = torch.rand(len(pixels), 1, 1, 1) < 0.5
    batches = torch.randperm(len(pixels)).tensor_split(math.ceil(len(pixels) / settings.batch_size))
    sums = torch.zeros(2, device=device)
    classifier.train()
    for step, rows in enumerate(batches):
        if settings.schedule in ("cosine", "one_cycle"):
            done = (epoch - 1 + step / len(batches)) / settings.epochs
            share = (1 + math.cos(math.pi * done)) / 2
            if settings.schedule == "one_cycle":
                share *= min((done + 1 / len(batches) / settings.epochs) / WARM_UP, 1)
            progress.optimiser.param_groups[0]["lr"] = settings.learning_rate * share
        flip, truth = (_send(part, rows, device) for part in (flips, labels))
        if settings.jitter:
            batch = torch.from_numpy(jittered(split.pixels[rows.numpy()], rng)).to(device)
        else:
            batch = _send(pixels, rows, device)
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
        accuracies = metrics.accuracies(predicted, truth)
        row[f"val_accuracy{suffix}"] = accuracies["accuracy"].mean()
        row[f"val_consistent_accuracy{suffix}"] = accuracies["consistent_accuracy"].mean()
        row[f"val_failed_share{suffix}"] = logic.failed(predicted).mean()
    return {name: float(value) for name, value in row.items()}
