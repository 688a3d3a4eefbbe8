"""Models from `torch.export.save`."""

import json
import pickle
import zipfile

import numpy as np
import pytest
import torch
from torch import nn

from evenface.errors import InputError
from evenface.faces.embed import Embedder
from evenface.faces.user_models import record
from tests.faces.test_user_models import CROPS, SCALED, SETTINGS

WEIGHTS = "data/weights/model_weights_config.json"
CONSTANTS = "data/constants/model_constants_config.json"


class Small(nn.Module):
    """It has parameters, buffers, a constant, a device in its graph and two outputs."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Conv2d(3, 4, 7), nn.BatchNorm2d(4), nn.PReLU(4))
        self.shift = torch.rand(16)

    def forward(self, images):
        vectors = self.layers(images).view(images.size(0), -1) + self.shift + torch.ones(16)
        return vectors, vectors.norm(dim=1)


EXPECTED = pytest.approx(
    Small()
    .eval()(torch.tensor(SCALED).float().permute(0, 3, 1, 2).contiguous())[0]
    .detach()
    .numpy(),
    abs=1e-4,
)


def export(file, count=2, batch=None):
    shapes = ({0: batch},) if batch else None
    program = torch.export.export(
        Small().eval(), (torch.rand(count, 3, 8, 8),), dynamic_shapes=shapes
    )
    torch.export.save(program, file)
    return file


def embed(file):
    return Embedder(record("ours", SETTINGS | {"weights": str(file)}), file, "cpu")(CROPS)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    with zipfile.ZipFile(export(tmp_path_factory.mktemp("pt2") / "m.pt2")) as archive:
        return {name.removeprefix("m/"): archive.read(name) for name in archive.namelist()}


def packed(file, parts):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(f"m/{name}", content)
    return file


@pytest.mark.parametrize(
    ("count", "batch"), [(1, None), (3, torch.export.Dim("n", max=5))], ids=["fixed", "bounded"]
)
def test_it_gives_the_networks_vectors_whatever_batch_it_takes(count, batch, tmp_path):
    assert embed(export(tmp_path / "m.pt2", count, batch)) == EXPECTED


def test_one_that_names_a_gpu_runs_on_the_cpu(parts, tmp_path):
    cpu, gpu = b'{"type": "cpu", "index": null}', b'{"type": "cuda", "index": 1}'
    assert cpu in parts[WEIGHTS]
    moved = {name: content.replace(cpu, gpu) for name, content in parts.items()}
    assert embed(packed(tmp_path / "m.pt2", moved)) == EXPECTED


def test_no_pickle_in_it_is_opened(parts, tmp_path):
    class Marks:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    file = tmp_path / "m.pt2"
    torch.save(Marks(), tmp_path / "marks")
    saved = (tmp_path / "marks").read_bytes()
    unneeded = {
        f"data/{kind}/model.pt": saved for kind in ("sample_inputs", "weights", "constants")
    }
    assert embed(packed(file, parts | unneeded)) == EXPECTED
    for listing, change, content in [
        (WEIGHTS, {"path_name": "weight_0", "use_pickle": True}, saved),
        (CONSTANTS, {"path_name": "opaque_obj_0"}, pickle.dumps(Marks())),
    ]:
        tensors = json.loads(parts[listing])
        next(iter(tensors["config"].values())).update(change)
        stored = f"{listing.rpartition('/')[0]}/{change['path_name']}"
        with pytest.raises(InputError, match="as a pickle"):
            embed(packed(file, parts | {listing: json.dumps(tensors), stored: content}))
    assert not (tmp_path / "unpickled").exists()


def test_other_files_are_refused_with_their_cause(parts, tmp_path):
    file = tmp_path / "m.pt2"
    with pytest.raises(InputError, match="compiled, older or of another kind"):
        embed(packed(file, {name: parts[name] for name in parts if name != WEIGHTS}))
    file.write_bytes(np.arange(99).tobytes())
    with pytest.raises(InputError, match=r"damaged or is not a file of `torch\.export\.save`"):
        embed(file)
