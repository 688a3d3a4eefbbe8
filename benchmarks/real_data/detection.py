"""What is found in real photos: `python -m benchmarks.real_data.detection WHAT IMAGES`.

conditions  how each follows a change planted in CFP's photos, and how far other changes move it
turning     how many turned photos are put upright, and how many upright ones are turned
choice      in how many photos the rules of `face` take different faces
"""

import argparse
from collections import Counter
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

from benchmarks.face_inputs import weights_folder
from evenface.faces.columns import CONDITIONS
from evenface.faces.conditions import measure_conditions
from evenface.faces.decode import decode
from evenface.faces.detect import Face, Finder, load_finder
from evenface.faces.orientation import TURNS
from evenface.faces.records import DETECTORS

PEOPLE, UPRIGHT_PHOTOS = 100, 1200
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


def conditions(find: Finder, folder: Path) -> None:
    """Take each person's first frontal photo and profile, and find the face after every change."""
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


def outcome(face: Face, needed: int) -> str:
    """Say what became of a photo that needed this turn."""
    if face.status != "ok":
        return "no face"
    if face.turned_degrees == needed:
        return "right"
    if face.turned_degrees:
        return "turned wrongly"
    return "left, with a remark" if "not upright" in face.detail else "left, with no remark"


def turning(find: Finder, folder: Path) -> None:
    files = sorted(folder.rglob("*.jpg"))
    files = files[:: max(len(files) // UPRIGHT_PHOTOS, 1)][:UPRIGHT_PHOTOS]
    photos = [partial(decode, file.read_bytes()) for file in files]
    upright = Counter(outcome(find([photo])[0], 0) for photo in photos)
    lying = Counter(
        outcome(find([photo().rotate(-turn, expand=True).copy])[0], turn)
        for photo, turn in zip(photos[::2], cycle(TURNS))
    )
    print(f"Upright photos: {dict(upright)}\nTurned photos: {dict(lying)}")


def choice(find: Finder, folder: Path) -> None:
    faces = [find([partial(decode, file.read_bytes())])[0] for file in folder.rglob("*.jpg")]
    print(f"{len(faces):,} photos, {sum(f.faces_seen > 1 for f in faces):,} with several faces")
    for rule in "auto", "largest":
        print(f"`{rule}` differs from `central` in {sum(rule not in f.rules for f in faces):,}")


def main() -> None:
    parts = {part.__name__: part for part in (conditions, turning, choice)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=parts)
    parser.add_argument("images", type=Path, help="a folder of JPEG files, or of folders of them")
    parser.add_argument("--detector", default="retinaface_mobilenet")
    asked = parser.parse_args()
    detector, rule = DETECTORS[asked.detector], "central" if asked.what == "choice" else "auto"
    weights = detector.weights and weights_folder() / detector.weights.file
    if weights and not weights.is_file():
        parser.error(f"{weights} does not exist")
    parts[asked.what](load_finder(detector, weights, "cpu", rule), asked.images)


if __name__ == "__main__":
    main()
