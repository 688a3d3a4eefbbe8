"""How each photo condition follows a planted change, and how far the other changes move it.

    python -m benchmarks.planted_conditions data/cfp-dataset/Data/Images

It takes the first frontal photo and the first profile of CFP's first 100 people, and finds the face
again after every change. `benchmarks/conditions.py` says where the detector's file must lie.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

from benchmarks.conditions import mobilenet
from evenface.faces.columns import CONDITIONS
from evenface.faces.conditions import measure_conditions
from evenface.faces.decode import decode
from evenface.faces.detect import Face, Finder

PEOPLE = 100
STEPS = {
    "roll": (10, 20, 30),
    "eye_distance": (0.8, 0.65, 0.5),
    "sharpness": (0.02, 0.04, 0.06),
    "brightness": (0.75, 0.5, 0.3),
    "contrast": (0.75, 0.5, 0.3),
}
"""Degrees of turn; a factor of size; a blur's sigma in eye distances; two factors of pixels."""


def planted(name: str, step: float, image: Image.Image, landmarks: np.ndarray) -> Image.Image:
    """Return a photo with one condition made worse. A face is tilted the way it already leans."""
    if name == "roll":
        lean = landmarks[3:, 0].mean() - landmarks[:2, 0].mean()
        return image.rotate(np.copysign(step, lean), Image.Resampling.BICUBIC, expand=True)
    if name == "eye_distance":
        return image.resize([round(step * side) for side in image.size], Image.Resampling.LANCZOS)
    if name == "sharpness":
        eyes = float(np.linalg.norm(landmarks[1] - landmarks[0]))
        return image.filter(ImageFilter.GaussianBlur(step * eyes))
    pixels = np.asarray(image)
    (left, top), (right, bottom) = np.array([landmarks.min(0), landmarks.max(0)], int).clip(0)
    pivot = pixels[top:bottom, left:right].mean((0, 1)) if name == "contrast" else 0
    return Image.fromarray((pivot + step * (pixels - pivot)).round().astype(np.uint8))


def measured(find: Finder, images: list[Image.Image]) -> tuple[pd.DataFrame, list[Face]]:
    faces = find([image.copy for image in images])
    rows = [
        measure_conditions(image, face.landmarks, face.turned_degrees)
        for image, face in zip(images, faces, strict=True)
    ]
    return pd.DataFrame(rows), faces


def main(folder: Path) -> None:
    find = mobilenet()
    frontal, profile = (
        [decode(file.read_bytes()) for file in sorted(folder.glob(f"*/{view}/01.jpg"))[:PEOPLE]]
        for view in ("frontal", "profile")
    )
    plain, faces = measured(find, frontal)
    turned, _ = measured(find, profile)
    last, in_order = {"yaw": turned}, {"yaw": (turned["yaw"] > plain["yaw"]).sum()}
    for name, steps in STEPS.items():
        tables = [plain]
        for step in steps:
            images = [
                planted(name, step, image, face.landmarks)
                for image, face in zip(frontal, faces, strict=True)
            ]
            tables.append(measured(find, images)[0])
        moves = np.diff([table[name] for table in tables], axis=0) * (1 if name == "roll" else -1)
        last[name], in_order[name] = tables[-1], (moves > 0).all(axis=0).sum()
    moved = pd.DataFrame({name: (table - plain).median() for name, table in last.items()}).T
    print("Before any change:", plain.quantile([0.05, 0.5, 0.95]).round(2), sep="\n")
    print("\nThe median change at the last step (a row for each planted change):")
    print(moved[list(CONDITIONS)].round(3).assign(photos_in_order=pd.Series(in_order)).to_string())
    print("\nFaces not found:", {name: int(own["yaw"].isna().sum()) for name, own in last.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
