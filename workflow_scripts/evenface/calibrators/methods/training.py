"""The training loops of FTC, FRAPPÉ, AGENDA and PASS.

Only fitting imports this module, so that a fitted calibrator predicts without torch.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, nll_loss, one_hot

from evenface.calibrators.contract import Arrays, Notes, Pairs
from evenface.calibrators.features import distinct_faces
from evenface.calibrators.methods.labels import GLOBAL
from evenface.calibrators.methods.network import layer_arrays, shuffled_batches
from evenface.errors import InputError

_CHECKED_SHARE = 0.2
"""The share of each group's faces that is kept from training, to check the discriminators on."""


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed torch for the block, and give the caller's random state back afterwards."""
    on_gpu = torch.device(device).type == "cuda"
    if on_gpu and not torch.cuda.is_available():
        raise InputError(f"The device is '{device}', but torch finds no GPU. Use the device 'cpu'.")
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed_all(seed)
        # Decaying weights and vanishing softmax terms become denormal, which slows a CPU badly.
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def tensor(array: np.ndarray, device: str) -> torch.Tensor:
    """Copy an array to the device, as float32 if it is real and as int64 otherwise."""
    dtype = torch.float32 if array.dtype.kind == "f" else torch.int64
    return torch.tensor(np.ascontiguousarray(array), dtype=dtype, device=device)


def adam(modules: Iterable[nn.Module], rate: float, weight_decay: float = 0.0) -> torch.optim.Adam:
    """Return a fresh optimiser of the modules' parameters."""
    parameters = [parameter for module in modules for parameter in module.parameters()]
    return torch.optim.Adam(parameters, lr=rate, weight_decay=weight_decay, fused=True)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """Take one step. Parameters that the optimiser does not hold get no gradient."""
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


def batches(count: int, size: int, epochs: int, device: str) -> Iterator[torch.Tensor]:
    """Yield the indices of each step, shuffled afresh in each epoch."""
    for _ in range(epochs):
        yield from torch.randperm(count).to(device).split(size)


def export(network: nn.Sequential) -> Arrays:
    """Return the linear layers as the arrays that `network.forward` runs."""
    return layer_arrays(
        (layer.weight.numpy(force=True).T, layer.bias.numpy(force=True))
        for layer in network
        if isinstance(layer, nn.Linear)
    )


def train_ftc(
    pairs: Pairs,
    same: np.ndarray,
    codes: np.ndarray,
    settings: dict[str, Any],
    seed: int,
    device: str,
) -> Arrays:
    """Return the layers of a network from |z1 - z2| to an impostor and a genuine output."""
    with seeded(seed, device):
        rows, in_a, in_b = distinct_faces(pairs)
        faces = tensor(pairs.faces()[0][rows], device)
        a, b, labels = (tensor(column, device) for column in (in_a, in_b, same))
        membership = tensor(codes[:, None] == np.arange(codes.max() + 1), device).float()
        network = _ftc_network(faces.shape[1], settings["dropout"]).to(device)
        optimiser = adam([network], settings["learning_rate"], settings["weight_decay"])
        weight = settings["fairness_weight"]
        schedule = batches(len(pairs), settings["batch_size"], settings["epochs"], device)
        for batch in islice(schedule, settings["max_steps"] or None):
            outputs = network((faces[a[batch]] - faces[b[batch]]).abs())
            unfairness = disagreement(outputs, labels[batch], membership[batch])
            loss = (1 - weight) * cross_entropy(outputs, labels[batch]) + weight * unfairness
            descend(optimiser, loss)
        return export(network)


def disagreement(
    outputs: torch.Tensor, labels: torch.Tensor, membership: torch.Tensor
) -> torch.Tensor:
    """Return the individual-fairness penalty of a batch.

    It sums the squared distance between the outputs of every two same-label pairs, each over
    the product of their groups' sizes. Written with weighted moments it takes linear time.
    """
    shares = membership @ (1 / membership.sum(dim=0).clamp(min=1))
    weights = one_hot(labels, 2).T * shares
    squares = weights @ outputs.square().sum(dim=1)
    return 2 * (weights.sum(dim=1) @ squares - (weights @ outputs).square().sum())


def _ftc_network(dimensions: int, dropout: float) -> nn.Sequential:
    widths = [dimensions, 2 * dimensions, 4 * dimensions, 4 * dimensions]
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(widths[-1], 2))


def train_frappe(
    inputs: np.ndarray,
    baseline: np.ndarray,
    codes: np.ndarray,
    settings: dict[str, Any],
    seed: int,
    device: str,
) -> Arrays:
    """Return the layers of a correction to the `baseline` logits. It starts at zero."""
    with seeded(seed, device):
        hidden = nn.Linear(inputs.shape[1], settings["width"])
        last = nn.Linear(settings["width"], 1)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        network = nn.Sequential(hidden, nn.ReLU(), last).to(device)
        optimiser = adam([network], settings["learning_rate"])
        features, frozen = tensor(inputs, device), tensor(baseline, device)
        membership = tensor(codes[:, None] == np.arange(codes.max() + 1), device).float()
        size = min(settings["batch_size"], len(inputs))
        for indices in shuffled_batches(len(inputs), size, size * settings["steps"], seed):
            batch = tensor(indices, device)
            logits = frozen[batch] + network(features[batch])[:, 0]
            # Cross-entropy with soft targets is the KL divergence from them, plus a constant.
            divergence = binary_cross_entropy_with_logits(logits, frozen[batch].sigmoid())
            gap = mean_gap(logits.sigmoid(), membership[batch])
            descend(optimiser, divergence + settings["fairness_weight"] * gap)
        return export(network)


def mean_gap(probabilities: torch.Tensor, membership: torch.Tensor) -> torch.Tensor:
    """Return the mean absolute difference in mean probability, over pairs of groups present."""
    counts = membership.sum(dim=0)
    means = (probabilities @ membership)[counts > 0] / counts[counts > 0]
    return (means[:, None] - means).abs().sum() / max(len(means) * (len(means) - 1), 1)


def train_adversarial(
    faces: np.ndarray,
    identities: np.ndarray,
    codes: np.ndarray,
    ensemble: Sequence[Sequence[int]],
    settings: dict[str, Any],
    seed: int,
    device: str,
) -> tuple[Arrays, Notes]:
    """Return the map's arrays. `ensemble` holds each discriminator's hidden widths."""
    with seeded(seed, device):
        trainer = _AdversarialTrainer(faces, identities, codes, settings, seed, device)
        trainer.train_map([], settings["identity_epochs"], settings["identity_learning_rate"])
        for turn in range(settings["rounds"]):
            if turn % settings["restart_every"] == 0:
                discriminators = [trainer.new_discriminator(widths) for widths in ensemble]
            trainer.train_map(discriminators, settings["map_epochs"], settings["map_learning_rate"])
            trainer.train_discriminator(
                discriminators[turn % len(ensemble)],
                settings["catch_up_epochs"],
                enough=settings["enough_accuracy"],
            )
        arrays = {
            **export(trainer.map),
            "negative_slope": trainer.activation.weight.numpy(force=True),
        }
        return arrays, {"discriminator_accuracy": max(map(trainer.accuracy, discriminators))}


def confusion(discriminators: Sequence[nn.Module], mapped: torch.Tensor) -> torch.Tensor:
    """Return the largest cross-entropy from the uniform distribution to a discriminator's."""
    return torch.stack([-discriminator(mapped).mean() for discriminator in discriminators]).max()


class _AdversarialTrainer:
    """The map with its identity classifier, and the faces that both sides train on.

    Faces of no known group count in the identity loss, but teach no discriminator.
    """

    def __init__(
        self,
        faces: np.ndarray,
        identities: np.ndarray,
        codes: np.ndarray,
        settings: dict[str, Any],
        seed: int,
        device: str,
    ) -> None:
        self.settings, self.device = settings, device
        self.group_count = int(codes.max()) + 1
        checked = _checked_faces(codes, seed)
        people, person = np.unique(identities[~checked], return_inverse=True)
        self.faces, self.person = tensor(faces[~checked], device), tensor(person, device)
        labelled = ~checked & (codes != GLOBAL)
        if not checked.any():
            checked = labelled
        self.taught = tensor(faces[labelled], device), tensor(codes[labelled], device)
        self.checked = tensor(faces[checked], device), tensor(codes[checked], device)
        self.activation = nn.PReLU()
        linear = nn.Linear(faces.shape[1], settings["width"])
        self.map = nn.Sequential(linear, self.activation).to(device)
        self.classifier = nn.Linear(settings["width"], len(people)).to(device)

    def train_map(self, discriminators: Sequence[nn.Module], epochs: int, rate: float) -> None:
        """Teach the map to tell identities apart, and to leave the discriminators guessing."""
        optimiser = adam([self.map, self.classifier], rate)
        for batch in batches(len(self.faces), self.settings["batch_size"], epochs, self.device):
            mapped = self.map(self.faces[batch])
            loss = cross_entropy(self.classifier(mapped), self.person[batch])
            if discriminators:
                loss = loss + self.settings["fairness_weight"] * confusion(discriminators, mapped)
            descend(optimiser, loss)

    def new_discriminator(self, hidden: Sequence[int]) -> nn.Module:
        """Return a trained network from mapped faces to the log probability of each group."""
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([self.settings["width"], *hidden]):
            layers += [nn.Linear(inputs, outputs), nn.SELU()]
        discriminator = nn.Sequential(
            *layers, nn.Linear(hidden[-1], self.group_count), nn.Sigmoid(), nn.LogSoftmax(dim=1)
        ).to(self.device)
        self.train_discriminator(discriminator, self.settings["discriminator_epochs"])
        return discriminator

    def train_discriminator(
        self, discriminator: nn.Module, epochs: int, enough: float | None = None
    ) -> None:
        """Train against the frozen map, stopping once the accuracy is above `enough`."""
        faces, groups = self.taught
        with torch.no_grad():
            mapped = self.map(faces)
        optimiser = adam([discriminator], self.settings["discriminator_learning_rate"])
        for _ in range(epochs):
            if enough is not None and self.accuracy(discriminator) > enough:
                return
            for batch in batches(len(faces), self.settings["batch_size"], 1, self.device):
                descend(optimiser, nll_loss(discriminator(mapped[batch]), groups[batch]))

    def accuracy(self, discriminator: nn.Module) -> float:
        """Return the share of the checked faces whose group the discriminator gets right."""
        faces, groups = self.checked
        with torch.no_grad():
            return float((discriminator(self.map(faces)).argmax(dim=1) == groups).float().mean())


def _checked_faces(codes: np.ndarray, seed: int) -> np.ndarray:
    generator = np.random.default_rng(seed)
    checked = np.zeros(len(codes), dtype=bool)
    for code in range(codes.max() + 1):
        members = generator.permutation(np.flatnonzero(codes == code))
        checked[members[: int(_CHECKED_SHARE * len(members))]] = True
    return checked
