"""In how many photos the rules of `face` take different faces.

python -m benchmarks.face_choice IMAGES --weights-dir weights
"""

import argparse
from functools import partial
from pathlib import Path

from evenface.data.formats.folders import list_photos
from evenface.data.paths import ImageFolder
from evenface.faces.decode import decode
from evenface.faces.detect import load_finder
from evenface.faces.records import DETECTORS
from evenface.faces.weights import locate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("--weights-dir", type=Path, default=Path("weights"))
    settings = parser.parse_args()
    detector = DETECTORS["retinaface_mobilenet"]
    find = load_finder(detector, locate(detector.weights, settings.weights_dir), "cpu", "central")
    files, _ = list_photos(ImageFolder(settings.images), ())
    faces = [find([partial(decode, Path(file).read_bytes())])[0] for file in files.values()]
    print(f"{len(faces):,} photos, {sum(f.faces_seen > 1 for f in faces):,} with several faces")
    for rule in "auto", "largest":
        print(f"`{rule}` differs from `central` in {sum(rule not in f.rules for f in faces):,}")


if __name__ == "__main__":
    main()
