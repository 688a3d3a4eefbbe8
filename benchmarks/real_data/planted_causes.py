"""Whether the verdict names a cause that was planted in real photos of arbitrary groups.

    python -m benchmarks.real_data.planted_causes data/cfp-dataset --work build/planted

People of Celebrities in Frontal-Profile are dealt at random into groups A and B. Some of A's
frontal photos give way to a profile, or to a blurred or darkened copy, before faces are detected.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

import evenface
from evenface.faces.columns import CONDITIONS
from evenface.faces.conditions_table import Measured, conditions_table
from evenface.faces.detect import load_finder
from evenface.faces.embed import Embedder
from evenface.faces.landmarks import add_digests, landmark_table
from evenface.faces.records import DETECTORS, MODELS
from evenface.faces.store import Store
from evenface.faces.vectors import vectors_of
from evenface.faces.weights import locate
from evenface.util.files import stamp

PEOPLE, PHOTOS, SPOILT = 160, 6, 3
"""Of each person's photos, the last `SPOILT` may be replaced."""

FOUND = ["group", "condition", "gap", "accounted", "inseparable"]
CAUSES = {"profile": "yaw", "blur": "sharpness", "dark": "brightness"}
SHARES = {
    "half of A, none of B": (1, 0, PHOTOS),
    "half of A, a tenth of B": (1, 0.2, PHOTOS),
    "all of A, none of B": (1, 0, SPOILT),
}
"""The chance in A and in B that one of those is replaced, and how many photos a person gives."""


def blurred(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Blur by 2.5% of the photo's width, which is about 7% of the eye distance."""
    return image.filter(ImageFilter.GaussianBlur(0.025 * image.width))


def darkened(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Scale the pixels to a tenth, and add a sensor's noise of two levels."""
    pixels = 0.1 * np.asarray(image) + rng.normal(0, 2, (image.height, image.width, 1))
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def photos(cfp: Path, work: Path) -> Iterator[tuple[str, int, str, str]]:
    """Yield each photo's person, place, kind and file, and write the spoilt copies."""
    changes: dict[str, Callable[..., Image.Image]] = {"blur": blurred, "dark": darkened}
    for person in sorted((cfp / "Data" / "Images").iterdir())[:PEOPLE]:
        frontal, profiles = (
            sorted((person / view).glob("*.jpg")) for view in ("frontal", "profile")
        )
        for place, file in enumerate(frontal[:PHOTOS]):
            yield person.name, place, "frontal", str(file)
            if place < PHOTOS - SPOILT:
                continue
            yield person.name, place, "profile", str(profiles[place - PHOTOS])
            for kind, change in changes.items():
                if not (copy := work / f"{person.name}-{place}-{kind}.png").exists():
                    rng = np.random.default_rng([int(person.name), place])
                    change(Image.open(file).convert("RGB"), rng).save(copy, compress_level=1)
                yield person.name, place, kind, str(copy)


def measured(cfp: Path, weights: Path, work: Path, model: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the photos that show a face, with their conditions, and their vectors."""
    table = pd.DataFrame(photos(cfp, work), columns=["identity", "place", "kind", "file"])
    table = table.assign(path=table["file"], stamp=table["file"].map(stamp))
    detector, seen = DETECTORS["retinaface_mobilenet"], Measured()
    find = partial(load_finder, detector, locate(detector.weights, weights), "cpu")
    table = add_digests(table, work / "digests.parquet", 1)
    table = landmark_table(table, Store(work / "landmarks", 0), find, 1, seen.add)
    print("Share with a face:", (table["status"] == "ok").groupby(table["kind"]).mean().to_dict())
    table = table[table["status"] == "ok"].reset_index(drop=True)
    table = table.merge(conditions_table(table, Store(work / "conditions", 0), 1, seen))
    embed = partial(Embedder, MODELS[model], locate(MODELS[model].weights, weights), "cpu")
    rows, vectors = map(
        np.concatenate, zip(*vectors_of(table, Store(work / model, 0), embed, 1), strict=True)
    )
    return table, vectors[rows.argsort()]


def verdict(
    table: pd.DataFrame, vectors: np.ndarray, kind: str, shares: tuple[float, float, int], seed: int
) -> dict:
    """Return what the verdict says of A's FNMR at an FMR of 0.1%, in one random deal."""
    rng, person = np.random.default_rng(seed), pd.factorize(table["identity"])[0]
    in_a = rng.permutation(PEOPLE) < PEOPLE // 2
    replaced = rng.random((PEOPLE, PHOTOS)) < np.where(in_a, *shares[:2])[:, None]
    replaced = replaced[person, table["place"]] & (table["place"] >= PHOTOS - SPOILT)
    chosen = table["kind"] == np.where(replaced, kind, "frontal")
    chosen &= table["place"] >= PHOTOS - shares[2]
    study = table[["path", "identity", *CONDITIONS]].assign(group=np.where(in_a[person], "A", "B"))
    keys = {"calibrators": [], "resamples": 100, "folds": 2, "target_fmr": 0.001, "discard_by": []}
    result = evenface.measure(study[chosen], vectors[chosen], explain_by=CONDITIONS, **keys)
    found = [own for own in result.summary["studies"][0]["analyses"] if own.get("rate") == "fnmr"]
    return found[0] if found else {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cfp", type=Path)
    parser.add_argument("--weights", type=Path, default=Path("weights"))
    parser.add_argument("--work", type=Path, required=True, help="keeps copies and embeddings")
    parser.add_argument("--model", default="dlib_resnet")
    parser.add_argument("--deals", type=int, default=10)
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    table, vectors = measured(asked.cfp, asked.weights, asked.work, asked.model)
    for kind, condition in CAUSES.items():
        for name, shares in SHARES.items():
            deals = (verdict(table, vectors, kind, shares, seed) for seed in range(asked.deals))
            found = pd.DataFrame(deals, columns=FOUND).query("group == 'A'")
            right = found[found["condition"] == condition]
            named = found["condition"].value_counts().to_dict()
            parts = right["accounted"] / right["gap"]
            print(
                f"{kind} in {name}: A is named in {len(found)} of {asked.deals} deals, with a gap "
                f"of {found['gap'].mean():.1%}. Named: {named}"
                f"; {condition} with {parts.min():.0%} to {parts.max():.0%} of the gap. Not told "
                f"apart: {found['inseparable'].explode().value_counts().to_dict()}",
                flush=True,
            )


if __name__ == "__main__":
    main()
