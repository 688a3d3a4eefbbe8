"""A model's accuracy beside the published one. Wrong weights or inputs show as a shortfall.

`LFW` has the accuracy that each built-in model's maker publishes, and the page that gives it.
insightface's pages give none for the weights of `arcface_r100`, nor MagFace's for `magface`.
"""

from typing import NamedTuple

import pandas as pd

from evenface.analyses.paper_metrics import PublishedAccuracySettings
from evenface.study.results import Tables
from evenface.study.study import Study

OFFICIAL_PAIRS = 6000


class Figure(NamedTuple):
    """`other_pairs` is the number of pairs behind it, if they are not the official ones."""

    accuracy: float
    source: str
    other_pairs: int = 0


_INSIGHTFACE = "github.com/deepinsight/insightface, model_zoo/README.md"
_FACENET = "github.com/davidsandberg/facenet, README.md"
# These models are fed as deepface feeds them, which costs accuracy, so deepface is their maker.
_DEEPFACE = (
    "github.com/serengil/deepface, benchmarks/README.md: cosine, aligned, retinaface, on the "
    "1,000 pairs of LFW's development set"
)
_BY_DEEPFACE = {
    "facenet512": 0.984,
    "facenet128": 0.964,
    "vgg_face": 0.958,
    "arcface": 0.966,
    "ghostfacenet": 0.905,
    "openface": 0.694,
    "fb": 0.677,
    "deepid": 0.644,
}

LFW = {
    "dlib_resnet": Figure(0.993833, "github.com/davisking/dlib-models, README.md"),
    "facenet_casia": Figure(0.9905, f"{_FACENET}: 20180408-102900"),
    "facenet_vggface2": Figure(0.9965, f"{_FACENET}: 20180402-114759"),
    "arcface_mbf": Figure(0.9970, f"{_INSIGHTFACE}: buffalo_s"),
    "arcface_r50": Figure(0.9983, f"{_INSIGHTFACE}: buffalo_l"),
    "adaface": Figure(0.9982, "github.com/mk-minchul/AdaFace, README.md: R100 on WebFace12M"),
    "sface": Figure(
        0.9940, "github.com/opencv/opencv_zoo, models/face_recognition_sface/README.md"
    ),
    "ghostfacenet": Figure(
        0.9973,
        "github.com/HamadYA/GhostFaceNets, README.md: the lower of its two rows for "
        "GhostFaceNetV1-1.3-1 (A)",
    ),
} | {f"{name}_deepface": Figure(value, _DEEPFACE, 1000) for name, value in _BY_DEEPFACE.items()}


def run(study: Study, settings: PublishedAccuracySettings) -> Tables:
    """Return the figures that hold for this list of pairs, and how many of them were scored."""
    official = settings.format == "lfw" and len(study.all_listed) == OFFICIAL_PAIRS
    figures = dict(LFW) if official else {}
    if isinstance(configured := settings.published_accuracy, dict):
        figures |= {model: Figure(value, "the config") for model, value in configured.items()}
    rows = [(model, *figure) for model, figure in figures.items()]
    counts = {"pairs": [len(study.all_listed)], "scored": [len(study.listed)]}
    return {
        "published_figures": pd.DataFrame(rows, columns=["model", *Figure._fields]),
        "pairs_scored": pd.DataFrame(counts),
    }
