import bz2
import hashlib
import io
import os
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import pooch
import pytest
import torch

from evenface.errors import InputError
from evenface.faces.detect import load_finder
from evenface.faces.embed import Embedder
from evenface.faces.records import DETECTORS, MODELS, Detector, Weights
from evenface.faces.weights import locate

CONTENT = bytes(range(256)) * 40
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
RECORDS = {name: record for name, record in (DETECTORS | MODELS).items() if record.weights}


def files_in(folder):
    return [file for file in folder.rglob("*") if file.is_file()]


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("pack/other.onnx", b"other")
        archive.writestr(name, CONTENT)
    return file.getvalue()


@pytest.fixture(autouse=True)
def between_attempts(monkeypatch):
    """Stands in for pooch's wait. A test may set its `sleep` to mend the server meanwhile."""
    clock = SimpleNamespace(sleep=lambda seconds: None)
    monkeypatch.setattr(pooch.core, "time", clock)
    return clock


def load(record, folder):
    file = locate(record.weights, folder)
    return (load_finder if isinstance(record, Detector) else Embedder)(record, file, "cpu")


def assert_says_what_to_do(error, weights, folder):
    assert (weights.page or weights.urls[0]) in str(error)
    assert f"save the file as {folder / weights.file}" in str(error)


@pytest.mark.parametrize(
    ("path", "served", "member"),
    [
        ("/w.onnx", CONTENT, None),
        ("/w.dat.bz2", bz2.compress(CONTENT), None),
        ("/w.zip", zipped("pack/w.onnx"), "w.onnx"),
    ],
    ids=["plain", "bz2", "zip"],
)
@pytest.mark.parametrize("checksum", [CHECKSUM, None], ids=["checksum", "none published"])
def test_a_cut_off_download_leaves_nothing_and_the_next_is_kept(
    path, served, member, checksum, server, tmp_path
):
    weights = Weights("w.onnx", (server.address + path,), checksum, member=member)
    server.files[path], server.cut_at = served, len(served) // 2
    with pytest.raises(InputError, match="downloading it failed") as refusal:
        locate(weights, tmp_path)
    assert_says_what_to_do(refusal.value, weights, tmp_path)
    assert not files_in(tmp_path)
    server.cut_at = None
    assert locate(weights, tmp_path).read_bytes() == CONTENT
    assert files_in(tmp_path) == [locate(weights, tmp_path)]
    assert len(server.requests) == 4  # three attempts, and then one


def test_a_download_that_is_cut_off_once_is_tried_again(server, tmp_path, between_attempts):
    server.files["/w"], server.cut_at = CONTENT, 3
    between_attempts.sleep = lambda seconds: setattr(server, "cut_at", None)
    weights = Weights("w", (server.address + "/w",), CHECKSUM)
    assert locate(weights, tmp_path).read_bytes() == CONTENT
    assert server.requests == ["/w"] * 2


def test_an_address_that_fails_or_gives_another_file_is_passed_over(server, tmp_path):
    server.files = {"/wrong": b"<html>", "/right": CONTENT}
    urls = tuple(server.address + path for path in ("/gone", "/wrong", "/right"))
    with pytest.raises(InputError, match="SHA-256"):
        locate(Weights("w", urls[:2], CHECKSUM), tmp_path)
    downloaded = locate(Weights("w", urls, CHECKSUM), tmp_path)
    downloaded.write_bytes(b"rotten")
    assert locate(Weights("w", urls, CHECKSUM), tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    "page", [b"\xef\xbb\xbf\n<!DOCTYPE html><p>Sign in \xc3\xa9", b'{"error": "quota"}', b""]
)
def test_a_page_in_place_of_weights_with_no_checksum_is_not_kept(page, server, tmp_path):
    server.files["/w"], weights = page, Weights("w", (server.address + "/w",))
    with pytest.raises(InputError, match="such as a web page"):
        locate(weights, tmp_path)
    assert not files_in(tmp_path)
    (tmp_path / "downloads" / "w").write_bytes(page)  # as release 0.1.0 kept it
    server.files["/w"] = CONTENT
    assert locate(weights, tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("name", "start"), [("facenet_vggface2", "281cebca"), ("magface", "cfeba792")]
)
def test_checkpoints_whose_checksum_others_record_are_checked(name, start, tmp_path):
    (tmp_path / MODELS[name].weights.file).write_bytes(CONTENT)
    with pytest.raises(InputError, match=f"SHA-256 is not {start}"):
        locate(MODELS[name].weights, tmp_path)


def test_the_user_s_file_comes_first_and_is_never_overwritten(server, tmp_path):
    server.files["/w"] = CONTENT
    weights = Weights("w", (server.address + "/w",), CHECKSUM)
    (tmp_path / "w").write_bytes(CONTENT)
    assert locate(weights, tmp_path) == tmp_path / "w"
    (tmp_path / "w").write_bytes(b"mine")
    with pytest.raises(InputError, match="damaged"):
        locate(weights, tmp_path)
    assert ((tmp_path / "w").read_bytes(), server.requests) == (b"mine", [])


def test_the_packaged_copy_serves_the_demo_and_a_machine_that_is_offline(
    server, tmp_path, dlib_weights
):
    weights = replace(MODELS["dlib_resnet"].weights, urls=(server.address + "/gone",))
    assert locate(weights, tmp_path, prefer_packaged=True) == dlib_weights
    assert not server.requests
    assert locate(weights, tmp_path).read_bytes() == dlib_weights.read_bytes()
    assert server.requests == ["/gone"] * 3


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_missing_weights_name_the_address_and_the_place(record, tmp_path, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", offline)
    with pytest.raises(InputError, match="does not exist") as refusal:
        locate(replace(record.weights, packaged=None), tmp_path)
    assert_says_what_to_do(refusal.value, record.weights, tmp_path)


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_damaged_weights_name_the_address_and_the_place(record, tmp_path):
    another_network = io.BytesIO()
    torch.save({"weight": torch.ones(999)}, another_network)
    whole = another_network.getvalue()
    for content in b"", whole[: len(whole) // 2], whole:
        (tmp_path / record.weights.file).write_bytes(content)
        with pytest.raises(InputError, match="is damaged") as refusal:
            load(record, tmp_path)
        assert_says_what_to_do(refusal.value, record.weights, tmp_path)


@pytest.mark.parametrize("name", ["retinaface", "ghostfacenet", "facenet_casia", "magface", "own"])
def test_a_checkpoint_s_code_is_not_run(name, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    record = RECORDS.get(name) or replace(RECORDS["magface"], module="torchscript")
    record = replace(record, weights=replace(record.weights, sha256=None))
    torch.save({"state_dict": MakesFolder()}, tmp_path / record.weights.file)
    with pytest.raises(InputError) as refusal:
        load(record, tmp_path)
    assert not (tmp_path / "made").exists()
    assert "weights_only" not in str(refusal.value)
