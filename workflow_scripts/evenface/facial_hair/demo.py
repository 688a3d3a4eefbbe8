"""Who is who in the demo's facial-hair branch, and where its files lie. A job paints them."""

from pathlib import Path

from evenface.datasets.demo import portraits
from evenface.datasets.demo_beards import STUDIED, TRAINING, UNSHAVEN, read

__all__ = ["STUDIED", "TRAINING", "UNSHAVEN", "portraits", "read", "training_files"]


def training_files(folder: Path) -> dict[str, str]:
    """Return the settings that name the painted training set in `folder`."""
    return {
        "images": str(folder),
        "annotations": str(folder / "facial_hair_annotations.csv"),
        "partition": str(folder / "label_partition.csv"),
    }
