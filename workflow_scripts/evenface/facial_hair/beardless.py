"""Choosing plainly beardless photos of CelebA. FH37K's clean-shaven ones are all hard."""

import hashlib
import os
from collections.abc import Mapping

from evenface.data.formats import celeba
from evenface.data.paths import ImageFolder
from evenface.errors import InputError
from evenface.facial_hair.settings import Variant

HAIR = ("5_o_Clock_Shadow", "Goatee", "Mustache", "Sideburns")
MEN = 0.75
"""Their share of the chosen photos, where there are enough. Women's are easy, and teach little."""
TESTED = 1000


def choose(settings: Variant, splits: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the names of the photos to `train` and to `test` on. `splits` has FH37K's photos.

    Only CelebA's training people are trained on, less any whom `splits` holds out. Those tested
    are of people who are in neither its training split nor its validation split.
    """
    identities = celeba.read_identities(settings.celeba_identities)
    attributes = celeba.read_attributes(settings.celeba_attributes, ["Male", "No_Beard", *HAIR])

    def people_of(*wanted: str) -> set[str]:
        return {person for name, person in identities.items() if splits.get(name) in wanted}

    training = celeba.training_people(identities)
    people = {
        "train": training - people_of("val", "test"),
        "test": set(identities.values()) - training - people_of("train", "val"),
    }
    root = ImageFolder(settings.images).root
    on_disk = set(os.listdir(root))  # noqa: PTH208 - only the names are needed
    is_male = {
        name: male
        for name, (male, no_beard, *hair) in attributes.items()
        if no_beard and not any(hair) and name not in splits and name in on_disk
    }
    shuffled = sorted(is_male, key=lambda name: hashlib.sha256(name.encode()).digest())
    chosen = {}
    for split, count in {"train": settings.beardless or 0, "test": TESTED}.items():
        names = [name for name in shuffled if identities.get(name) in people[split]]
        men = [name for name in names if is_male[name]][: round(MEN * count)]
        women = [name for name in names if not is_male[name]][: count - len(men)]
        chosen[split] = sorted(men + women)
    if settings.beardless and not settings.weights and not chosen["train"]:
        raise InputError(
            f"{root} holds no photo of CelebA's training people that {settings.celeba_attributes} "
            "marks as beardless. Give CelebA's whole lists and more of its photos, or set "
            "`beardless: 0`."
        )
    return chosen
