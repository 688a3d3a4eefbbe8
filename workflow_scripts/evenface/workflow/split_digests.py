"""What tells whether a classifier's photos and labels are still those that a run began with."""

from collections.abc import Mapping, Sequence

from evenface.facial_hair import labels
from evenface.facial_hair.settings import Variant
from evenface.util.files import changed_meanwhile, stamp
from evenface.workflow.checksums import checksum_of


def split_digests(photos: Sequence[labels.Labelled]) -> dict[str, str]:
    """Return, for each split, a text that changes with any of its photos or labels."""
    return {
        split: checksum_of(
            [
                (photo, stamp(photo.file))
                for photo in photos
                if photo.split in (split, labels.BEARDLESS.get(split))
            ]
        )
        for split in labels.SPLITS
    }


def planned_labels(variant: Variant, planned: Mapping[str, str]) -> list[labels.Labelled]:
    """Read a variant's labels, and refuse them unless they have the `planned` digests."""
    photos = labels.read_labels(variant)
    for split, digest in split_digests(photos).items():
        if planned.get(split, digest) != digest:
            raise changed_meanwhile(f"{variant.annotations} or a photo of its {split} split")
    return photos
