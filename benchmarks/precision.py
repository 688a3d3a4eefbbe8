"""What lower precision does to speed, scores and error rates, on real weights and one core.

    python -m benchmarks.precision TABLE IMAGES

TABLE has the columns `path`, `identity` and `group`. `dlib_resnet` runs with `precision: bfloat16`.
`arcface_mbf` is quantised to int8 by ONNX Runtime's own tool, which needs the `onnx` package, on
photos of people who are then not scored. Its file and that of `retinaface_mobilenet` are read from
./weights, or from the folder that EVENFACE_TEST_WEIGHTS names.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import pandas as pd
from onnxruntime import quantization

from benchmarks import Ratio, compare
from benchmarks.face_inputs import weights_folder
from evenface.core import rates
from evenface.faces.align import crop_for
from evenface.faces.decode import decode
from evenface.faces.detect import load_finder
from evenface.faces.embed import Embedder
from evenface.faces.records import DETECTORS, MODELS, Model
from evenface.faces.weights import locate

TARGET_FMR = 0.001
CALIBRATION_PHOTOS = 32


class Feed(quantization.CalibrationDataReader):
    """The crops from which the quantiser takes each layer's range."""

    def __init__(self, name: str, model: Model, crops: list[np.ndarray]) -> None:
        scaled = np.float32((np.array(crops) - model.mean) / model.std).transpose(0, 3, 1, 2)
        self.inputs = ({name: face[None]} for face in scaled)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)


def in_int8(model: Model, weights: Path, crops: list[np.ndarray]) -> Embedder:
    """Weights get a scale for each channel and seven bits, as is advised for CPUs without VNNI."""
    graph = onnx.version_converter.convert_version(onnx.load(weights), 13)
    with TemporaryDirectory() as folder:
        file, feed = Path(folder, "int8.onnx"), Feed(graph.graph.input[0].name, model, crops)
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            graph, file, feed, per_channel=True, reduce_range=True, activation_type=unsigned
        )
        return Embedder(model, file, "cpu")


def both_ways(
    full: Embedder, low: Embedder, name: str, crops: list[np.ndarray]
) -> dict[str, np.ndarray]:
    """Return the vectors in each precision, and print the speed. The two take turns by batch."""
    sides: tuple[list[np.ndarray], list[np.ndarray]] = [], []

    def embed(side: int, start: int) -> None:
        sides[side].append((full, low)[side](crops[start : start + full.batch_size]))

    timed = partial(compare, "", "", rounds=1, warm_up=False, clock=time.process_time)
    starts = range(0, len(crops), full.batch_size)
    turns = [timed(partial(embed, 1, start), partial(embed, 0, start)) for start in starts]
    ours, theirs = [turn.ours[0] for turn in turns], [turn.theirs[0] for turn in turns]
    print(Ratio(f"{full.model.name} in {name}", "float32", ours, theirs, items=full.batch_size))
    return dict(zip(("float32", name), map(np.concatenate, sides), strict=True))


def print_effects(photos: pd.DataFrame, vectors: dict[str, np.ndarray]) -> None:
    """Count all pairs within groups, at each precision's own threshold for the pooled FMR."""
    a, b = np.triu_indices(len(photos), 1)
    groups, people = photos["group"].to_numpy(), photos["identity"].to_numpy()
    a, b = a[groups[a] == groups[b]], b[groups[a] == groups[b]]
    same, columns, first = people[a] == people[b], {}, None
    for name, found in vectors.items():
        unit = found / np.linalg.norm(found, axis=1, keepdims=True)
        scores = (unit @ unit.T)[a, b].astype(float)
        threshold = rates.threshold_at_fmr(scores[~same], TARGET_FMR)
        first = first or (scores, threshold)
        matches, shift = scores > threshold, np.abs(scores - first[0])
        columns[name] = {
            "mean change of a score": shift.mean(),
            "largest change": shift.max(),
            "standard deviation of impostor scores": scores[~same].std(),
            "threshold": threshold,
            "EER": rates.eer(scores, same),
            f"false non-matches of {same.sum()}": (same & ~matches).sum(),
            "decisions changed": (matches != (first[0] > first[1])).sum(),
            "false matches at float32's threshold": (scores[~same] > first[1]).sum(),
        }
        for group in np.unique(groups):
            own = ~same & (groups[a] == group)
            columns[name][f"{group}: false matches of {own.sum()}"] = matches[own].sum()
    print(pd.DataFrame(columns).to_string(float_format="{:.5g}".format), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--photos", type=int, default=240, help="the most to take of each group")
    settings = parser.parse_args()
    table = pd.read_csv(settings.table, dtype=str).groupby("identity").head(4)
    photos = table.groupby("group").head(settings.photos)
    others = table[~table["identity"].isin(photos["identity"])].drop_duplicates("identity")
    others = others.sample(CALIBRATION_PHOTOS, random_state=0)
    detector = DETECTORS["retinaface_mobilenet"]
    find = load_finder(detector, weights_folder() / "retinaface_mobilenet.onnx", "cpu")
    dlib, arcface = MODELS["dlib_resnet"], MODELS["arcface_mbf"]
    crops: dict[Model, list[np.ndarray]] = {dlib: [], arcface: []}
    for path in [*photos["path"], *others["path"]]:
        photo = decode((settings.images / path).read_bytes())
        [face] = find([photo.copy])
        if face.status != "ok":
            raise SystemExit(f"{path} shows no face. Take it out of the table.")
        for model, own in crops.items():
            own.append(crop_for(model, photo, face.landmarks, face.box, face.turned_degrees))
    print(f"{len(photos)} photos of {photos['identity'].nunique()} people.")
    for model, name in (dlib, "bfloat16"), (arcface, "int8"):
        weights = locate(model.weights, weights_folder(), prefer_packaged=True)
        scored, held_out = crops[model][: len(photos)], crops[model][len(photos) :]
        low = (
            in_int8(model, weights, held_out)
            if name == "int8"
            else Embedder(model, weights, "cpu", name)
        )
        print_effects(photos, both_ways(Embedder(model, weights, "cpu"), low, name, scored))


if __name__ == "__main__":
    main()
