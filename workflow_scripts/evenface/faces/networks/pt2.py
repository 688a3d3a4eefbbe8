"""A face network in a `.pt2` file, as `torch.export.save` writes it.

`torch.export.load` unpickles the example inputs, and any weight or constant that the archive marks
as pickled, and it loads compiled libraries. So it never sees the user's archive, only a new one
with the graph and the raw tensors.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch.export.passes import move_to_device_pass

from evenface.errors import InputError
from evenface.faces.networks.exported import Exported, checked_network, in_grey
from evenface.faces.networks.in_torch import as_graph
from evenface.faces.records import Model
from evenface.faces.weights import reading

HEADERS = ("archive_format", "archive_version", ".data/version", "byteorder")
GRAPH, EXAMPLE_INPUTS = "models/model.json", "data/sample_inputs/model.pt"
TENSOR_FILES = {"weights": "weight_", "constants": "tensor_"}
"""The folders of tensors, and how the name of a raw one starts. Other names mean pickles."""

BATCH = 16


def load(model: Model, weights: Path, device: str) -> Exported:
    """Return the network. The file says how large a batch may be."""
    kind = f"a file of `torch.export.save` that torch {torch.__version__} reads"
    with reading(model.weights, weights, kind):
        program = torch.export.load(_without_pickles(weights))
        network = move_to_device_pass(program, device).module()
    names = program.graph_signature.user_inputs
    inputs = [node.meta.get("val") for node in program.graph.nodes if node.name in names]
    if len(names) != 1 or not isinstance(images := inputs[0], torch.Tensor):
        raise InputError(
            f"The model {model.name} must take one input, a batch of images. It takes: "
            f"{', '.join(map(str, names))}. Export the network with that input alone."
        )
    if not images.is_floating_point():
        raise InputError(
            f"The model {model.name} takes images as {images.dtype}. Export it for floats."
        )
    count: Any = images.shape[0]
    if isinstance(count, torch.SymInt):
        allowed = program.range_constraints[count.node.expr]
        count = int(max(min(allowed.upper, BATCH), allowed.lower))

    graph = as_graph(lambda batch: network(batch.contiguous().to(images.dtype)), device)
    fed = in_grey(graph, model) if model.channels == "grey" else graph
    return checked_network(fed, model, count, ("size", "width", "channels"))


def _without_pickles(file: Path) -> io.BytesIO:
    """Return an archive of the parts that torch reads as JSON or as raw numbers."""
    with zipfile.ZipFile(file) as archive:
        members = {name.partition("/")[2]: name for name in archive.namelist()}

        def read(name: str) -> bytes:
            if name not in members:
                raise _refusal(file, f"has no {name}: it is compiled, older or of another kind")
            return archive.read(members[name])

        graph = json.loads(read(GRAPH), object_hook=_on_cpu) | {"guards_code": []}
        parts = {name: read(name) for name in HEADERS}
        parts |= {GRAPH: json.dumps(graph).encode(), EXAMPLE_INPUTS: b""}
        for folder, start in TENSOR_FILES.items():
            listing = f"data/{folder}/model_{folder}_config.json"
            tensors = json.loads(read(listing), object_hook=_on_cpu)
            for name, tensor in tensors["config"].items():
                stored = tensor["path_name"]
                raw = stored.startswith(start) and stored.removeprefix(start).isdecimal()
                if tensor["use_pickle"] or not raw:
                    raise _refusal(file, f"holds {name} as a pickle, which could run any code")
                parts[f"data/{folder}/{stored}"] = read(f"data/{folder}/{stored}")
            parts[listing] = json.dumps(tensors).encode()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name, part in parts.items():
            copy.writestr(f"model/{name}", part)
    content.seek(0)
    return content


def _on_cpu(entry: dict[str, Any]) -> dict[str, Any]:
    """Replace a device, so that a network that was exported on a GPU loads anywhere."""
    return {"type": "cpu", "index": None} if entry.keys() == {"type", "index"} else entry


def _refusal(file: Path, cause: str) -> InputError:
    return InputError(
        f"{file} {cause}. Save the network with `torch.export.save` of a current torch, with plain "
        "tensors as its weights, or export it to ONNX."
    )
