import cv2
import jsonschema
import numpy as np
import pytest
import torch
from huggingface_hub import constants
from torch import nn

from evenface.errors import InputError
from evenface.faces.embed import Embedder
from evenface.faces.user_models import SCHEMA, model_record, record
from evenface.faces.weights import locate
from tests.faces.samples import linear_onnx

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*:DeprecationWarning")

RNG = np.random.default_rng(0)
CROPS = RNG.integers(256, size=(19, 8, 8, 3), dtype=np.uint8)
MATRIX = RNG.normal(size=(192, 6))
SETTINGS = {
    "size": 8,
    "template": "arcface",
    "channels": "bgr",
    "mean": [100, 120, 140],
    "std": [50, 60, 70],
}
SCALED = (CROPS[..., ::-1] - SETTINGS["mean"]) / SETTINGS["std"]
EXPECTED = pytest.approx(SCALED.transpose(0, 3, 1, 2).reshape(-1, 192) @ MATRIX, abs=1e-3)
PLAIN = linear_onnx(["n", 3, 8, 8], {"vector": MATRIX})


@pytest.fixture
def embed(tmp_path, monkeypatch):
    """Takes a config entry to vectors. With `content`, first writes the file that it names."""
    monkeypatch.chdir(tmp_path)

    def embed(weights, content=None, crops=CROPS, **changes):
        if isinstance(content, bytes):
            (tmp_path / weights).write_bytes(content)
        elif content is not None:
            content.save(weights)
        settings = SETTINGS | {"weights": weights} | changes
        jsonschema.validate(settings, SCHEMA)
        model = model_record("ours", {"ours": settings})
        return Embedder(model, locate(model.weights, tmp_path / "weights"), "cpu")(crops)

    return embed


@pytest.fixture
def hub(server, monkeypatch):
    template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    return server


class Linear(nn.Module):
    def __init__(self, finish=lambda vectors: vectors):
        super().__init__()
        self.matrix, self.finish = nn.Parameter(torch.tensor(MATRIX).float()), finish

    def forward(self, x):
        return self.finish(x.view(-1, 192) @ self.matrix)


def traced(network, count=2):
    return torch.jit.trace(network, torch.rand(count, 3, 8, 8), strict=False, check_trace=False)


@pytest.mark.parametrize("count", ["n", 1, 5])
def test_onnx_with_any_size_of_batch(count, embed):
    assert embed("m.ONNX", linear_onnx([count, 3, 8, 8], {"vector": MATRIX})) == EXPECTED


def test_onnx_with_channels_last_as_keras_exports_it(embed):
    matrix = MATRIX.reshape(3, 64, 6).swapaxes(0, 1).reshape(192, 6)
    assert embed("m.onnx", linear_onnx(["n", 8, 8, 3], {"vector": matrix})) == EXPECTED


@pytest.mark.parametrize("channels", ["rgb", "bgr", "grey"])
@pytest.mark.parametrize("shape", [["n", 1, 8, 8], [1, 8, 8, 1]], ids=["first", "last"])
def test_onnx_with_one_channel_gets_opencv_s_grey(shape, channels, embed):
    content = linear_onnx(shape, {"vector": MATRIX[:64]})
    grey = [cv2.cvtColor(np.float32(crop), cv2.COLOR_RGB2GRAY).ravel() for crop in CROPS]
    expected = pytest.approx((np.array(grey) - 100) / 50 @ MATRIX[:64], abs=1e-3)
    assert embed("m.onnx", content, channels=channels, mean=100, std=50) == expected
    with pytest.raises(InputError, match="one grey channel"):
        embed("m.onnx", channels=channels)


def test_torchscript_with_one_channel_says_so_in_the_config(embed):
    network = torch.jit.script(nn.Sequential(nn.Conv2d(1, 4, 8), nn.Flatten()))
    with pytest.raises(InputError, match=r"to have 1 channels.*`channels`"):
        embed("m.pt", network)
    assert embed("m.pt", channels="grey", mean=0, std=255).shape == (19, 4)


@pytest.mark.parametrize(("stated", "given"), [(12, {}), (12, {"width": 12}), ("w", {"width": 12})])
def test_onnx_that_is_not_square_takes_its_width_from_the_file_or_the_config(stated, given, embed):
    crops, matrix = np.tile(CROPS, (1, 1, 2, 1))[:, :, :12], np.tile(MATRIX, (2, 1))[:288]
    scaled = ((crops[..., ::-1] - SETTINGS["mean"]) / SETTINGS["std"]).transpose(0, 3, 1, 2)
    found = embed("m.onnx", linear_onnx(["n", 3, 8, stated], {"vector": matrix}), crops, **given)
    assert found == pytest.approx(scaled.reshape(19, -1) @ matrix, abs=1e-3)


@pytest.mark.parametrize("flag", [[], [1]])
def test_a_training_flag_is_fed_as_false(flag, embed):
    assert embed("m.onnx", linear_onnx(["n", 3, 8, 8], {"vector": MATRIX}, flag=flag)) == EXPECTED


@pytest.mark.parametrize("shape", [(3,), (3, 8, 8)], ids=["as MXNet wrote it", "as specified"])
def test_a_batch_norm_that_is_not_spatial(shape, embed):
    scales = np.random.default_rng(0).uniform(1, 2, shape)
    matrix = MATRIX / np.broadcast_to(scales.T, (8, 8, 3)).T.reshape(-1, 1)
    assert embed("m.onnx", linear_onnx([1, 3, 8, 8], {"vector": matrix}, norm=scales)) == EXPECTED


@pytest.mark.parametrize(
    ("shape", "rows", "options", "cause"),
    [
        (["n", 4, 8, 8], 256, {}, "4 channels"),
        (["n", 3, 8, 8], 192, {"flatten": "Homemade"}, "cannot run .*Homemade"),
        (["n", 3, 8, 8], 192, {"opset": 99}, "cannot run .*Opset 99"),
        (["n", 3, 8, 8], 192, {"norm": np.ones(5)}, "BatchNormalization"),
        (["n", 192], 192, {}, "a batch of images"),
    ],
)
def test_onnx_that_cannot_be_run_gives_the_real_cause(shape, rows, options, cause, embed):
    with pytest.raises(InputError, match=cause) as refusal:
        embed("m.onnx", linear_onnx(shape, {"vector": np.ones((rows, 6))}, **options))
    assert "`size`" not in str(refusal.value)
    assert "damaged" not in str(refusal.value)


def test_among_several_outputs_the_user_chooses(embed):
    content = linear_onnx(["n", 3, 8, 8], {"logits": -MATRIX, "vector": MATRIX})
    with pytest.raises(InputError, match="`output` to one of: logits, vector"):
        embed("m.onnx", content)
    with pytest.raises(InputError, match="Did you mean 'vector'"):
        embed("m.onnx", output="vectors")
    assert embed("m.onnx", output="vector") == EXPECTED


@pytest.mark.parametrize(
    "finish",
    [
        lambda v: v,
        lambda v: v[:, :, None, None],
        lambda v: (v, v.norm(dim=1, keepdim=True)),
        lambda v: {"quality": v.norm(dim=1), "vector": v},
        lambda v: v.view(6),
    ],
    ids=["plain", "maps", "with its norm", "named", "one at a time"],
)
def test_torchscript_as_people_export_it(finish, embed):
    assert embed("m.pt", traced(Linear(finish), 1)) == EXPECTED


def test_torchscript_for_one_size_of_batch_needs_that_size(embed):
    with pytest.raises(InputError, match="`batch_size`"):
        embed("m.pt", traced(Linear(lambda v: v.view(4, 6)), 4))
    assert embed("m.pt", batch_size=4) == EXPECTED


@pytest.mark.parametrize("layer", [nn.Dropout(), nn.BatchNorm1d(6)], ids=["dropout", "norm"])
def test_a_network_traced_in_training_mode_is_refused(layer, embed):
    with pytest.raises(InputError, match=r"eval\(\)"):
        embed("m.pt", traced(Linear(layer)))


def test_a_wrong_size_is_named(embed):
    for name, content in ("m.onnx", PLAIN), ("m.pt", traced(Linear())):
        with pytest.raises(InputError, match="`size`"):
            embed(name, content, size=9)


def test_a_missing_damaged_or_changed_file_is_named(embed, tmp_path):
    with pytest.raises(InputError, match=r"m\.onnx does not exist"):
        embed("m.onnx")
    with pytest.raises(InputError, match=r"m\.onnx is damaged"):
        embed("m.onnx", PLAIN[:-100])
    with pytest.raises(InputError, match="SHA-256"):
        embed("m.onnx", PLAIN, sha256="0" * 64)
    torch.save(Linear().state_dict(), tmp_path / "state.pth")
    with pytest.raises(InputError, match=r"torch\.jit\.save"):
        embed("state.pth")


def test_weights_in_a_second_file_are_refused_as_no_checksum_covers_them(embed, tmp_path):
    (tmp_path / "m.data").write_bytes(MATRIX.astype("<f4").tobytes())
    with pytest.raises(InputError, match="holds all of its weights"):
        embed("m.onnx", linear_onnx(["n", 3, 8, 8], {"vector": MATRIX}, outside="m.data"))


def test_a_file_may_lie_in_the_weights_folder(embed, tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights" / "m.onnx").write_bytes(PLAIN)
    assert embed("m.onnx") == EXPECTED


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("hf://lab/face/m.onnx", "main/m.onnx"),
        ("hf://lab/face@v2/sub/m.pt", "v2/sub/m.pt"),
        ("https://huggingface.co/lab/face/blob/main/m.onnx?download=true", "main/m.onnx"),
    ],
)
def test_a_file_on_hugging_face_is_fetched_once(address, path, embed, hub):
    content = PLAIN if path.endswith("onnx") else traced(Linear()).save_to_buffer()
    hub.files[f"/lab/face/resolve/{path}"] = content
    assert embed(address) == EXPECTED
    hub.requests.clear()
    assert embed(address) == EXPECTED
    assert not hub.requests


def test_a_file_that_the_hub_lacks_can_be_put_in_place_by_hand(embed, hub, tmp_path):
    with pytest.raises(InputError) as refusal:
        embed("hf://lab/face/m.onnx")
    place = tmp_path / "weights" / "ours.onnx"
    assert f"huggingface.co/lab/face/blob/main/m.onnx and save the file as {place}" in str(
        refusal.value
    )
    place.parent.mkdir(exist_ok=True)
    place.write_bytes(PLAIN)
    assert embed("hf://lab/face/m.onnx") == EXPECTED


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("AdaFace", {}, "uses that name"),
        ("ours", {"std": 0}, "above 0"),
        ("ours", {"mean": 0.5, "std": 0.5}, "Multiply both by 255"),
        ("ours", {"mean": [1, 2]}, "one number, or three"),
        ("ours", {"weights": "m.h5"}, "or TorchScript file"),
        ("ours", {"weights": "https://example.org/m.onnx"}, "Download any other file first"),
    ],
)
def test_a_mistaken_entry_is_refused_with_its_cause(name, changes, cause):
    with pytest.raises(InputError, match=cause):
        record(name, SETTINGS | {"weights": "m.onnx"} | changes)
