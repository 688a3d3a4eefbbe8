import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.face_inputs import face_table, made_up_photo
from evenface.faces.detect import load_finder
from evenface.faces.embed import Embedder
from evenface.faces.embeddings_file import read_embeddings
from evenface.faces.records import DETECTORS, MODELS
from evenface.faces.weights import locate
from evenface.util.files import sha256
from evenface.workflow.steps import embed


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Several of these libraries download what they miss. Here that is a failure."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}.")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="session")
def mobilenet_weights():
    folder = Path(os.environ.get("EVENFACE_TEST_WEIGHTS", ""))
    if not (folder / "retinaface_mobilenet.onnx").is_file():
        pytest.skip("EVENFACE_TEST_WEIGHTS names no folder that holds retinaface_mobilenet.onnx")
    return locate(DETECTORS["retinaface_mobilenet"].weights, folder)


@pytest.fixture(scope="session", params=["retinaface_mobilenet", "mtcnn"])
def find(request):
    """Each detector whose real weights can be had, as a function of photos."""
    weights = None if request.param == "mtcnn" else request.getfixturevalue("mobilenet_weights")
    finder = load_finder(DETECTORS[request.param], weights, "cpu")
    return lambda *photos: finder([photo.copy for photo in photos])


@pytest.fixture(scope="session")
def dlib_embedder(dlib_weights):
    return Embedder(MODELS["dlib_resnet"], dlib_weights, "cpu")


@pytest.fixture
def embed_job(tmp_path, dlib_weights):
    """Runs the embedding step on three photos, with dlib's model or an ONNX file of 8 pixels."""
    files = [tmp_path / f"{number}.jpg" for number in range(3)]
    for number, file in enumerate(files):
        made_up_photo(number).save(file)
    face_table(files).assign(status="ok").to_parquet(tmp_path / "landmarks")
    own = {"weights": str(tmp_path / "m.onnx"), "size": 8, "template": "arcface", "channels": "rgb"}

    def embed_job(content=None, device="cpu"):
        if content:
            Path(own["weights"]).write_bytes(content)
        checksum = sha256(Path(own["weights"]) if content else dlib_weights)
        (tmp_path / "receipt").write_text(json.dumps({"sha256": checksum}))
        job = SimpleNamespace(
            name="ours" if content else "dlib_resnet",
            own_models={"ours": own | {"mean": 127.5, "std": 127.5}},
            weights_dir=tmp_path,
            prefer_packaged=True,
            device=device,
            threads=1,
            store=tmp_path / "set/model/store/1-of-1",
            **{name: tmp_path / name for name in ("landmarks", "receipt", "embeddings")},
        )
        embed.run(job)
        return read_embeddings(job.embeddings)

    return embed_job


@pytest.fixture
def deepface(tmp_path, monkeypatch):
    """deepface's own interface, with its weights in `tmp_path`/.deepface/weights."""
    monkeypatch.setenv("DEEPFACE_HOME", str(tmp_path))
    monkeypatch.setenv("DEEPFACE_BACKEND_ENGINE", "pytorch")
    from deepface import DeepFace

    return DeepFace


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("ETag", '"1"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return content or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD()[: self.server.cut_at])

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    """Serves `files` at `address`, and hangs up after `cut_at` bytes if that is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.cut_at = {}, [], None
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
