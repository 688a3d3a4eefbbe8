"""Methods that map embeddings so that they tell identity but not group, then take the cosine."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, count, number, rate
from evenface.calibrators.features import face_labels, per_face
from evenface.calibrators.methods.beta import bounded_scale, fit_global, global_logits
from evenface.calibrators.methods.labels import codes_of, groups_to_compare
from evenface.calibrators.methods.network import forward


def _schedule(
    identity_epochs: int,
    identity_rate: float,
    discriminator_epochs: int,
    map_rate: float,
    enough_accuracy: float,
) -> dict[str, dict]:
    return {
        "width": count(256, "Dimensions of the mapped embedding."),
        "fairness_weight": number(10.0, "Weight of the loss that hides the group.", minimum=0),
        "batch_size": count(400, "Faces in a step."),
        "identity_epochs": count(identity_epochs, "Epochs on identity alone, at the start."),
        "identity_learning_rate": rate(identity_rate, "Adam's rate in those epochs."),
        "rounds": count(20, "Turns that the map and the discriminators each take."),
        "map_epochs": count(5, "Epochs of the map in a round."),
        "map_learning_rate": rate(map_rate, "Adam's rate for the map in the rounds."),
        "restart_every": count(10, "Rounds after which the discriminators start afresh."),
        "discriminator_epochs": count(discriminator_epochs, "Epochs of a fresh discriminator."),
        "catch_up_epochs": count(5, "Most epochs of a discriminator in a round."),
        "enough_accuracy": number(
            enough_accuracy, "A discriminator above this ends its turn.", minimum=0, maximum=1
        ),
        "discriminator_learning_rate": rate(1e-3, "Adam's rate for the discriminators."),
    }


class Agenda(Calibrator):
    """Dhar et al., "Towards Gender-Neutral Face Descriptors for Mitigating Bias in Face
    Recognition": the map fights one discriminator.
    """

    name = "agenda"
    entry = Entry(
        "AGENDA",
        summary="Maps the embeddings so that a discriminator cannot tell the group, "
        "then compares them.",
        needs_embeddings=True,
        needs_groups_to_fit=True,
        needs_identities=True,
        needs_torch=True,
        settings=_schedule(
            identity_epochs=50,
            identity_rate=1e-3,
            discriminator_epochs=25,
            map_rate=1e-3,
            enough_accuracy=0.9,
        ),
    )
    block_size = 1 << 13
    discriminator_widths: ClassVar[tuple[int, ...]] = (128,)

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from evenface.calibrators.methods.training import train_adversarial

        names = groups_to_compare(pairs, self.name)
        arrays, notes = train_adversarial(
            pairs.faces()[0][pairs.rows()],
            face_labels(pairs, *pairs.identities()),
            codes_of(face_labels(pairs, *pairs.groups()), names),
            [self.discriminator_widths] * self.settings.get("discriminators", 1),
            self.settings,
            self.seed,
            self.device,
        )
        scores = np.concatenate([_scores(arrays, block) for block in pairs.blocks(self.block_size)])
        return {**arrays, **fit_global(scores, same, bounded_scale())}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, _scores(arrays, pairs))


class Pass(Agenda):
    """Dhar et al., "PASS: Protected Attribute Suppression System for Mitigating Bias in Face
    Recognition": the map fights the strongest of several deeper discriminators.
    """

    name = "pass"
    entry = replace(
        Agenda.entry,
        label="PASS",
        summary="Maps the embeddings to hide the group from the strongest of several "
        "discriminators.",
        settings={
            "discriminators": count(2, "Discriminators in the ensemble."),
            **_schedule(
                identity_epochs=100,
                identity_rate=1e-2,
                discriminator_epochs=100,
                map_rate=1e-4,
                enough_accuracy=0.95,
            ),
        },
    )
    discriminator_widths = (128, 64)


def descriptors(arrays: Arrays, faces: np.ndarray) -> np.ndarray:
    """Return the mapped faces at unit length."""
    linear = forward(arrays, faces)
    mapped = np.where(linear > 0, linear, arrays["negative_slope"] * linear)
    return mapped / np.linalg.norm(mapped, axis=1, keepdims=True).clip(min=1e-12)


def _scores(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    return np.einsum("ij,ij->i", *per_face(pairs, lambda faces: descriptors(arrays, faces)))
