"""One record for each detector and each model. Standard library only."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

NO_DETECTOR = "none"
FACE_RULES = ("auto", "central", "largest")
"""The values of `face`, which `faces/choice.py` applies."""
EARLIER_FACE_RULE = "central"
"""That of the stored landmarks and saved calibrators that name none."""

Points = tuple[tuple[float, float], ...]
TEMPLATES: dict[str, tuple[int, Points]] = {
    "arcface": (
        112,
        (
            (38.2946, 51.6963),
            (73.5318, 51.5014),
            (56.0252, 71.7366),
            (41.5493, 92.3655),
            (70.7299, 92.2041),
        ),
    ),
    "dlib": (150, ((46.3, 45.5), (102.2, 44.6), (72.8, 78.2), (50.7, 104.6), (97.8, 103.5))),
}
"""A crop's side in pixels, and where its eyes, nose and mouth corners go, left to right."""

BOX_CROPS = ("box", "deepface")
"""Templates that cut out the detector's box, as facenet-pytorch and as deepface do."""


@dataclass(frozen=True)
class Weights:
    """Where a network's weights come from.

    `file` is their name in `weights_dir`, and `sha256` that of the unpacked file. `packaged` is
    a module and the path in it of a copy with that checksum, for the demo and for when the maker
    cannot be reached. `member` names the file if the addresses are of zip archives, and `page`
    is where to download it by hand. `hub` is a Hugging Face repository, a revision and a file.
    `path` is a file that the user named.
    """

    file: str
    urls: tuple[str, ...] = ()
    sha256: str | None = None
    packaged: tuple[str, str] | None = None
    member: str | None = None
    page: str | None = None
    hub: tuple[str, str, str] | None = None
    path: str | None = None

    def local_file(self, weights_dir: Path) -> Path:
        """Return the file that is used, before any download, if it exists."""
        kept = weights_dir / self.file
        if self.path is not None and (Path(self.path).exists() or not kept.exists()):
            return Path(self.path)
        return kept


@dataclass(frozen=True)
class Detector:
    """A face detector. `module` is in `faces/detectors`. Without `weights`, it brings its own.

    Below `sure_confidence` a face may lie sideways or upside down, so its photo is tried turned.
    """

    name: str
    module: str
    min_confidence: float
    licence: str
    weights: Weights | None = None
    sure_confidence: float = 0.99


@dataclass(frozen=True)
class Model:
    """A face model. `module` is in `faces/networks`.

    The network takes (pixel - mean) / std, for pixels from 0 to 255 in the order of `channels`.
    Its crops are `size` pixels high, and as wide unless `width` is given. `overlaps` holds the
    formats of the data sets whose people it is known to have been trained on. `architecture`
    tells a module with several networks which to build. `batch_size` and `output` are a user's
    word on what an exported network takes and gives.
    """

    name: str
    module: str
    weights: Weights
    size: int
    template: str
    channels: Literal["rgb", "bgr", "grey"]
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    licence: str
    trained_on: str
    overlaps: tuple[str, ...] = ()
    architecture: str | None = None
    width: int | None = None
    batch_size: int | None = None
    output: str | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of a crop."""
        return self.size, self.width or self.size


def _from_deepface(file: str, their_file: str) -> Weights:
    return Weights(
        file,
        (
            f"https://github.com/serengil/deepface_models/releases/download/v1.0/{their_file}",
            f"https://huggingface.co/serengil/deepface/resolve/main/{their_file}",
        ),
    )


_DETECTORS = (
    Detector(
        "retinaface",
        "retinaface_resnet",
        min_confidence=0.9,
        licence="MIT code; insightface's weights, for non-commercial research",
        weights=_from_deepface("retinaface.pth", "retinaface.pth"),
    ),
    Detector(
        "retinaface_mobilenet",
        "retinaface_mobilenet",
        min_confidence=0.7,
        licence="MIT; trained on WIDER FACE, which is for non-commercial use",
        weights=Weights(
            "retinaface_mobilenet.onnx",
            (
                "https://github.com/yakhyo/uniface/releases/download/weights/retinaface_mv1_0.25.onnx",
            ),
            "b7a7acab55e104dce6f32cdfff929bd83946da5cd869b9e2e9bdffafd1b7e4a5",
        ),
    ),
    Detector("mtcnn", "mtcnn", min_confidence=0.8, licence="MIT", sure_confidence=0.996),
)
DETECTORS = {detector.name: detector for detector in _DETECTORS}
ON_CPU = (NO_DETECTOR, "retinaface_mobilenet")
"""The detectors that take no GPU. On CUDA, ONNX Runtime plans its convolutions again for each new
shape of photo, which takes longer than this small network does on a CPU."""

# The test sets that take their photos or their people from each training set.
_CASIA = _VGG_FACE = _WEBFACE = ("demogpairs",)
_VGGFACE2 = ("demogpairs", "bfw", "ba_test")
_MS_CELEB = ("rfw", "bupt", "lfw", "calfw")

_FACENET = "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9"
_FOR_RESEARCH = "For non-commercial research"
_MIT_FOR_RESEARCH = "MIT code; trained on photos that are for research"
_NOT_STATED = "Not stated by its maker"


def _from_insightface(*packs: str) -> tuple[str, ...]:
    """Return the addresses of these packs: today's, and that of insightface before 2.1."""
    releases = "https://github.com/deepinsight/insightface/releases/download"
    return tuple(f"{releases}/{tag}/{pack}.zip" for pack in packs for tag in ("model-zoo", "v0.7"))


def _grey(value: float) -> tuple[float, float, float]:
    return value, value, value


# What the models of a family share. Each then takes its name, its weights and what else differs.
_facenet = partial(
    Model,
    module="facenet",
    size=160,
    template="box",
    channels="rgb",
    mean=_grey(127.5),
    std=_grey(128.0),
    licence=_MIT_FOR_RESEARCH,
)
_arcface = partial(
    Model,
    module="onnx",
    size=112,
    template="arcface",
    channels="rgb",
    mean=_grey(127.5),
    std=_grey(127.5),
    licence=_FOR_RESEARCH,
)


def _as_deepface_feeds(
    architecture: str,
    their_file: str,
    size: int,
    trained_on: str,
    overlaps: tuple[str, ...] = (),
    licence: str = "MIT code; its source's terms apply to the weights",
    width: int | None = None,
) -> Model:
    """A network of deepface's, with the crop and scaling that `DeepFace.represent` defaults to."""
    name = f"{architecture}_deepface"
    return Model(
        name,
        "deepface_zoo",
        _from_deepface(f"{name}.pth", their_file),
        size=size,
        template="deepface",
        channels="bgr",
        mean=_grey(0.0),
        std=_grey(255.0),
        licence=licence,
        trained_on=trained_on,
        overlaps=overlaps,
        architecture=architecture,
        width=width,
    )


_GHOSTFACENET = _arcface(
    "ghostfacenet",
    module="deepface_zoo",
    weights=_from_deepface("ghostfacenet.pth", "ghostfacenet_v1.pth"),
    std=_grey(128.0),
    licence=_MIT_FOR_RESEARCH,
    trained_on="MS-Celeb-1M",
    overlaps=_MS_CELEB,
    architecture="ghostfacenet",
)

_MODELS = (
    Model(
        "dlib_resnet",
        "dlib_resnet",
        Weights(
            "dlib_resnet.dat",
            ("https://dlib.net/files/dlib_face_recognition_resnet_model_v1.dat.bz2",),
            "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
            ("face_recognition_models", "models/dlib_face_recognition_resnet_model_v1.dat"),
        ),
        size=150,
        template="dlib",
        channels="rgb",
        mean=(122.782, 117.001, 104.298),
        std=(256.0, 256.0, 256.0),
        licence="Public domain",
        trained_on="FaceScrub, VGG Face and photos from the web",
        overlaps=_VGG_FACE,
    ),
    _GHOSTFACENET,
    replace(
        _as_deepface_feeds("ghostfacenet", "ghostfacenet_v1.pth", 112, "MS-Celeb-1M", _MS_CELEB),
        weights=_GHOSTFACENET.weights,
        licence=_GHOSTFACENET.licence,
    ),
    _as_deepface_feeds("arcface", "arcface_weights.pth", 112, "CASIA-WebFace", _CASIA),
    _as_deepface_feeds("facenet128", "facenet_weights.pth", 160, _NOT_STATED),
    _as_deepface_feeds("facenet512", "facenet512_weights.pth", 160, _NOT_STATED),
    _as_deepface_feeds(
        "vgg_face", "vgg_face_weights.pth", 224, "VGG Face", _VGG_FACE, _FOR_RESEARCH
    ),
    _as_deepface_feeds(
        "openface", "openface_weights.pth", 96, "FaceScrub and CASIA-WebFace", _CASIA
    ),
    _as_deepface_feeds(
        "fb", "VGGFace2_DeepFace_weights_val-0.9034.pth", 152, "VGGFace2", _VGGFACE2
    ),
    _as_deepface_feeds("deepid", "deepid_weights.pth", 55, _NOT_STATED, width=47),
    _arcface(
        "sface",
        weights=Weights(
            "sface.onnx",
            (
                "https://github.com/opencv/opencv_zoo/raw/main/models/face_recognition_sface/face_recognition_sface_2021dec.onnx",
            ),
            "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
        ),
        mean=_grey(0.0),
        std=_grey(1.0),
        licence="Apache 2.0",
        trained_on=_NOT_STATED,
    ),
    _facenet(
        "facenet_vggface2",
        weights=Weights(
            "facenet_vggface2.pt",
            (f"{_FACENET}/20180402-114759-vggface2.pt",),
            "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
        ),
        trained_on="VGGFace2",
        overlaps=_VGGFACE2,
    ),
    _facenet(
        "facenet_casia",
        weights=Weights("facenet_casia.pt", (f"{_FACENET}/20180408-102900-casia-webface.pt",)),
        trained_on="CASIA-WebFace",
        overlaps=_CASIA,
    ),
    _arcface(
        "arcface_mbf",
        weights=Weights(
            "arcface_mbf.onnx",
            _from_insightface("buffalo_sc", "buffalo_s"),
            "9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
            member="w600k_mbf.onnx",
        ),
        trained_on="WebFace600K",
        overlaps=_WEBFACE,
    ),
    _arcface(
        "arcface_r50",
        weights=Weights(
            "arcface_r50.onnx",
            _from_insightface("buffalo_l"),
            "4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
            member="w600k_r50.onnx",
        ),
        trained_on="WebFace600K",
        overlaps=_WEBFACE,
    ),
    _arcface(
        "arcface_r100",
        weights=Weights(
            "arcface_r100.onnx",
            _from_insightface("antelopev2"),
            "4ab1d6435d639628a6f3e5008dd4f929edf4c4124b1a7169e1048f9fef534cdf",
            member="glintr100.onnx",
        ),
        trained_on="Glint360K, which takes in MS-Celeb-1M",
        overlaps=("demogpairs", *_MS_CELEB),
    ),
    _arcface(
        "adaface",
        weights=Weights(
            "adaface.onnx",
            (
                "https://github.com/yakhyo/adaface-onnx/releases/download/weights/adaface_ir_101.onnx",
            ),
            "f2eb07d03de0af560a82e1214df799fec5e09375d43521e2868f9dc387e5a43e",
        ),
        channels="bgr",
        licence=_MIT_FOR_RESEARCH,
        trained_on="WebFace12M",
        overlaps=_WEBFACE,
    ),
    _arcface(
        "magface",
        module="magface",
        weights=Weights(
            "magface.pth",
            sha256="cfeba792dada6f1f30d1e118aff077d493dd95dd76c77c30f57f90fd0164ad58",
            page="https://drive.google.com/file/d/1Bd87admxOZvbIOAyTkGEntsEz3fyMt7H/view",
        ),
        channels="bgr",
        mean=_grey(0.0),
        std=_grey(255.0),
        licence="Apache 2.0 code; trained on photos that are for research",
        trained_on="MS-Celeb-1M (MS1MV2)",
        overlaps=_MS_CELEB,
    ),
)
MODELS = {model.name: model for model in _MODELS}
