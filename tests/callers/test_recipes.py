"""The recipes of docs/vendors.md, as they stand there."""

import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from evenface.callers import calling
from evenface.callers.answers import opened
from evenface.callers.settings import CalledModel
from evenface.faces.records import MODELS
from tests.faces.samples import face, scene

PAGE = (Path(__file__).parents[2] / "docs" / "vendors.md").read_text()
DEEPFACE, DLIB, HTTP = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def answers(recipe, kind, files, pairs=None, **keys):
    (source := files[0].with_name("recipe.py")).write_text(recipe)
    model = CalledModel(name="it", kind=kind, function=f"{source}:{kind}", version="1", **keys)
    photos, stored = opened(model, [*map(str, files)], None)
    calls = [[photos[row] for row in rows] for rows in pairs or np.arange(len(files))[:, None]]
    return calling.answers_to(calls, model, stored)


@pytest.fixture
def portraits(tmp_path):
    """One person twice, another, and nobody."""
    faces = [[(face(person, zoom), (130, 130))] for person, zoom in ((1, 1.5), (1, 1.3), (5, 1.5))]
    files = [tmp_path / f"{number}.png" for number in range(4)]
    for file, placed in zip(files, [*faces, []], strict=True):
        scene((260, 260), *placed).save(file)
    return files


def test_dlib(portraits):
    first, again, other, nobody = answers(DLIB, "embed", portraits, retries=0)
    assert np.linalg.norm(first - again) < 0.3 < 0.6 < np.linalg.norm(first - other)
    assert nobody is None


@pytest.mark.slow
def test_deepface(portraits, tmp_path, monkeypatch):
    """Its smallest network stands in, with random weights, so that nothing is downloaded."""
    import torch

    from evenface.faces.networks.deepface_zoo import builder

    monkeypatch.setenv("DEEPFACE_HOME", str(tmp_path))
    monkeypatch.setenv("DEEPFACE_BACKEND_ENGINE", "pytorch")
    model, folder = MODELS["deepid_deepface"], tmp_path / ".deepface" / "weights"
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(builder(model)().state_dict(), folder / model.weights.urls[0].split("/")[-1])
    recipe = DEEPFACE.replace("Facenet512", "DeepID")
    first, other, nobody = answers(recipe, "embed", [portraits[0], *portraits[2:]], retries=0)
    assert first.shape == other.shape == (160,)
    assert not np.array_equal(first, other)
    assert nobody is None


class Service(BaseHTTPRequestHandler):
    """Scores the sum of two numbers. It limits every third request, and fails every seventh."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        a, b = map(int, re.findall(rb"photo (\d+)", body))
        self.server.requests += 1
        faults = {
            401: self.headers["Authorization"] != "Bearer s3cr3t",
            429: self.server.requests % 3 == 0,
            503: self.server.requests % 7 == 0,
            422: b == 0,
        }
        status = next((status for status, applies in faults.items() if applies), 200)
        self.server.statuses[status] += 1
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b'{"score": %d}' % (a + b))

    def log_message(self, *arguments):
        pass


def test_an_http_service_with_rate_limits_and_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(calling, "FIRST_WAIT", 0.001)
    files = [tmp_path / f"{number}.jpg" for number in range(6)]
    for file in files:
        file.write_text(f"photo {file.stem}")
    pairs = [(a, b) for a in range(6) for b in range(a)]
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.requests, server.statuses = 0, Counter()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("VENDOR_URL", f"http://127.0.0.1:{server.server_port}/?key=s3cr3t")
        monkeypatch.setenv("VENDOR_TOKEN", "s3cr3t")
        scores = answers(HTTP, "compare", files, pairs, workers=2)
        monkeypatch.setenv("VENDOR_TOKEN", "expired")
        with pytest.raises(calling.OutageError, match="HTTP status 401") as caught:
            answers(HTTP, "compare", files, pairs, retries=0)
        server.shutdown()
    assert scores == [a + b if b else None for a, b in pairs]
    assert server.statuses[200] + server.statuses[422] == len(pairs)
    assert min(server.statuses[429], server.statuses[503]) > 0
    assert "s3cr3t" not in str(caught.value)
