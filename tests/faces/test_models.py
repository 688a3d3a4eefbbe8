"""Each built-in model's batched path beside its own library's path for one image."""

import cv2
import dlib
import numpy as np
import pytest
import torch
from facenet_pytorch import InceptionResnetV1, fixed_image_standardization
from torch.utils import serialization

from benchmarks.face_inputs import made_up_photo, random_checkpoint
from evenface.faces import embed
from evenface.faces.align import align, crop_for
from evenface.faces.embed import Embedder
from evenface.faces.networks import magface
from evenface.faces.records import MODELS
from tests.faces.samples import face, linear_onnx, scene

pytestmark = pytest.mark.slow

IN_DEEPFACE = {
    "arcface_deepface": "ArcFace",
    "deepid_deepface": "DeepID",
    "facenet128_deepface": "Facenet",
    "facenet512_deepface": "Facenet512",
    "fb_deepface": "DeepFace",
    "ghostfacenet_deepface": "GhostFaceNet",
    "openface_deepface": "OpenFace",
    "vgg_face_deepface": "VGG-Face",
}
FACENETS = ["facenet_vggface2", "facenet_casia"]
EXPORTED = ["arcface_mbf", "arcface_r50", "arcface_r100", "adaface", "sface"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setitem(embed.BATCH_SIZES, "cpu", 2)


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """Random weights where deepface looks for them. Some take half a gigabyte, so none stays.

    To save time they get no CRC and are mapped, not copied. The layers that they are loaded into
    skip torch's random start.
    """
    monkeypatch.setattr(serialization.config.save, "compute_crc32", False)
    monkeypatch.setattr(serialization.config.load, "mmap", True)
    monkeypatch.setattr(torch.nn.init, "kaiming_uniform_", lambda values, *_, **__: values)
    folder = tmp_path / ".deepface" / "weights"
    folder.mkdir(parents=True, exist_ok=True)
    yield lambda model: random_checkpoint(
        model, folder / (model.weights.urls or ["magface.pth"])[0].split("/")[-1]
    )
    for file in folder.iterdir():
        file.unlink()


@pytest.fixture
def represent(deepface):
    from deepface.modules import modeling

    def represent(name, pixels, **options):
        [result] = deepface.represent(pixels, name, detector_backend="skip", **options)
        return np.array(result["embedding"])

    yield represent
    vars(modeling).get("cached_models", {}).get("facial_recognition", {}).clear()


def assert_same(model, weights, photo, theirs):
    """Beside the photo goes its twin with red and blue swapped, which must come out otherwise."""
    crop = crop_for(model, photo, np.full((5, 2), np.nan), np.full((2, 2), np.nan))
    swapped, ours = Embedder(model, weights, "cpu")([crop[..., ::-1], crop])
    if model.architecture == "vgg_face":  # deepface gives this one's vector unit length
        swapped, ours = swapped / np.linalg.norm(swapped), ours / np.linalg.norm(ours)
    error, contrast = (np.linalg.norm(v - theirs) / np.linalg.norm(theirs) for v in (ours, swapped))
    assert error < 1e-4
    assert contrast > 1e-2


def test_every_record_is_tested():
    assert {*MODELS} == {
        *IN_DEEPFACE,
        *FACENETS,
        *EXPORTED,
        "dlib_resnet",
        "ghostfacenet",
        "magface",
    }


def test_dlib_resnet_equals_dlib(dlib_embedder, dlib_weights):
    crops = [np.asarray(face(person).resize((150, 150))) for person in (1, 2, 3)]
    crops += [np.asarray(made_up_photo(0, (150, 150))), np.zeros((150, 150, 3), np.uint8)]
    theirs = dlib.face_recognition_model_v1(str(dlib_weights))
    expected = [theirs.compute_face_descriptor(crop.copy()) for crop in crops]
    assert np.abs(dlib_embedder(crops) - np.array(expected)).max() < 1e-4


def test_the_dlib_template_frames_a_face_as_dlib_does(find, dlib_embedder, dlib_weights):
    points = dlib.shape_predictor(
        str(dlib_weights.with_name("shape_predictor_5_face_landmarks.dat"))
    )
    photos = [scene((250, 250), (face(person, 1.3), (125, 125))) for person in range(1, 7)]
    ours, theirs = [], []
    for photo, found in zip(photos, find(*photos), strict=True):
        ours.append(align(photo, found.landmarks, "dlib", 150))
        shape = points(np.array(photo), dlib.rectangle(*found.box.astype(int).ravel().tolist()))
        theirs.append(dlib.get_face_chip(np.array(photo), shape))
    # dlib takes faces up to 0.6 apart for one person's.
    assert np.median(np.linalg.norm(dlib_embedder(ours) - dlib_embedder(theirs), axis=1)) < 0.2


@pytest.mark.parametrize("name", IN_DEEPFACE)
def test_deepface_s_zoo_equals_represent(name, represent, checkpoint):
    weights, photo = checkpoint(MODELS[name]), made_up_photo(0, (96, 130))
    theirs = represent(IN_DEEPFACE[name], np.asarray(photo)[..., ::-1])
    assert_same(MODELS[name], weights, photo, theirs)


def test_ghostfacenet_gets_the_rgb_from_minus_one_to_one_of_its_authors(checkpoint, represent):
    weights, photo = checkpoint(MODELS["ghostfacenet"]), made_up_photo(0, (112, 112))
    theirs = represent("GhostFaceNet", np.asarray(photo), normalization="ArcFace")
    assert_same(MODELS["ghostfacenet"], weights, photo, theirs)


def test_a_ghostfacenet_vector_does_not_depend_on_its_batch(checkpoint, monkeypatch):
    monkeypatch.setitem(embed.BATCH_SIZES, "cpu", 4)
    model = MODELS["ghostfacenet"]
    crops = [np.asarray(made_up_photo(n, (112, 112))) for n in range(4)]
    embedder = Embedder(model, checkpoint(model), "cpu")
    assert np.array_equal(embedder(crops[3:]), embedder(crops)[3:])


@pytest.mark.parametrize("name", FACENETS)
def test_facenet_equals_facenet_pytorch(name, checkpoint):
    weights, photo = checkpoint(MODELS[name]), made_up_photo(0, (160, 160))
    network = InceptionResnetV1().eval()
    network.load_state_dict(torch.load(weights), strict=False)
    pixels = torch.tensor(np.float32(photo)).permute(2, 0, 1)
    theirs = network(fixed_image_standardization(pixels)[None])[0].detach().numpy()
    assert_same(MODELS[name], weights, photo, theirs)


def test_magface_takes_bgr_from_zero_to_one(checkpoint):
    weights, photo = checkpoint(MODELS["magface"]), made_up_photo(0, (112, 112))
    state = torch.load(weights)["state_dict"]
    del state["fc.weight"]
    with torch.device("meta"):
        network = magface.iresnet100().eval()
    network.load_state_dict({k.split(".", 2)[2]: v for k, v in state.items()}, assign=True)
    assert sum(value.numel() for value in network.parameters()) == 65_156_160
    blob = cv2.dnn.blobFromImage(np.asarray(photo), 1 / 255, swapRB=True)
    with torch.no_grad():
        assert_same(MODELS["magface"], weights, photo, network(torch.tensor(blob))[0].numpy())


@pytest.mark.parametrize("name", EXPORTED)
def test_onnx_models_are_fed_as_their_makers_feed_them(name, tmp_path):
    """A linear network stands in for each. OpenCV runs it, from a photo in BGR."""
    file, photo = tmp_path / "model.onnx", made_up_photo(0, (112, 112))
    matrix = np.random.default_rng(0).normal(size=(3 * 112 * 112, 8))
    file.write_bytes(linear_onnx([1, 3, 112, 112], {"vector": matrix}))
    bgr = cv2.cvtColor(np.asarray(photo), cv2.COLOR_RGB2BGR)
    if name == "sface":
        theirs = cv2.FaceRecognizerSF.create(str(file), "").feature(bgr)[0]
    else:
        blob = cv2.dnn.blobFromImage(bgr, 1 / 127.5, mean=[127.5] * 3, swapRB=name != "adaface")
        theirs = blob.ravel() @ matrix
    assert_same(MODELS[name], file, photo, theirs)
