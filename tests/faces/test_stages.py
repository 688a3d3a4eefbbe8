"""Photos to an embeddings file through the stores, with stand-ins for the networks."""

import itertools
import os
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import evenface
from benchmarks.face_inputs import face_table, made_up_photo
from evenface.errors import InputError
from evenface.faces import store as store_module
from evenface.faces.align import template_points
from evenface.faces.columns import LANDMARKS
from evenface.faces.decode import UnreadableError
from evenface.faces.detect import Face, load_finder
from evenface.faces.embeddings_file import read_embeddings, write_embeddings
from evenface.faces.landmarks import add_digests, landmark_table
from evenface.faces.records import DETECTORS, MODELS
from evenface.faces.store import Store
from evenface.faces.vectors import vectors_of
from evenface.util.files import sha256, stamp
from evenface.workflow.steps import gather_embeddings
from tests.faces.samples import encoded, face, scene


class Networks:
    """A detector and a model whose results follow from the pixels, and which count their work."""

    model, batch_size = replace(MODELS["ghostfacenet"], size=8), 4
    detected = embedded = 0

    def find(self, photos):
        self.detected += len(photos)
        return [self.face(photo) for photo in photos]

    def face(self, open_photo):
        try:
            shift = np.asarray(open_photo())[0, 0].mean() / 99
        except UnreadableError as error:
            return Face("unreadable", str(error))
        return Face("ok", landmarks=template_points("arcface", 12) + shift)

    def __call__(self, crops):
        self.embedded += len(crops)
        return np.float32(crops).reshape(len(crops), -1)


def run(files, results, find=None, embedder=None, threads=2):
    """Return the table of faces, the embeddings, and how many photos each network saw."""
    networks, names = Networks(), [str(file) for file in files]
    photos = pd.DataFrame({"path": names, "file": names, "stamp": map(stamp, names)})
    photos = add_digests(photos, results / "digests.parquet", threads)
    table = landmark_table(photos, Store(results / "a", 1), lambda: find or networks.find, threads)
    faces = table.query("status == 'ok'")
    vectors = vectors_of(faces, Store(results / "b", 1), lambda: embedder or networks, threads)
    write_embeddings(results / "embeddings.h5", faces["path"].tolist(), vectors, {"name": "m"})
    work = networks.detected, networks.embedded
    return table, read_embeddings(results / "embeddings.h5"), work


def photos(folder, count):
    files = [folder / f"{number}.png" for number in range(count)]
    for seed, file in enumerate(files):
        made_up_photo(seed, (16, 16)).save(file)
    return files


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_each_photo_gets_its_status_and_only_faces_get_vectors(tmp_path, dlib_embedder):
    portrait = encoded(scene((150, 150), (face(), (75, 75))), "JPEG")
    cases = {
        "ok.JPG": (portrait, "ok"),
        "a copy of 写真.jpg": (portrait, "ok"),
        "wall.png": (encoded(Image.new("RGB", (99, 99)), "PNG"), "no_face"),
        "cut.jpg": (portrait[:-500], "unreadable"),
        "empty.jpg": (b"", "unreadable"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "folder.jpg").mkdir()
    files = [tmp_path / name for name in [*cases, "folder.jpg", "gone.jpg"]]
    find = load_finder(DETECTORS["mtcnn"], None, "cpu")
    table, embeddings, _ = run(files, tmp_path / "results", find, dlib_embedder)
    assert [*table["status"]] == [
        *(status for _, status in cases.values()),
        "unreadable",
        "missing",
    ]
    assert table[LANDMARKS][2:].isna().all(axis=None)
    assert embeddings.paths == [str(file) for file in files[:2]]
    assert np.linalg.norm(embeddings.vectors, axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_cost_only_the_new_photos_and_equal_a_run_from_nothing(
    seed, tmp_path, monkeypatch
):
    monkeypatch.setattr(store_module, "CHUNK_ROWS", 5)
    rng, files, known = np.random.default_rng(seed), photos(tmp_path, 20), set()
    for step in range(4):
        for at in rng.choice(len(files), 4):
            made_up_photo(rng.integers(30), (16, 16)).save(files[at])
        listed = rng.permutation(files)[: rng.integers(12, 21)]
        table, embeddings, work = run(listed, tmp_path / "kept")
        fresh_table, fresh, _ = run(listed, tmp_path / f"fresh{step}", threads=1)
        pd.testing.assert_frame_equal(table, fresh_table)
        assert np.array_equal(embeddings.vectors, fresh.vectors)
        contents = {sha256(file) for file in listed}
        assert work == (len(contents - known),) * 2
        known = contents
    for at in 0, -1:  # each row belongs to its own photo
        alone = run(listed[[at]], tmp_path / f"alone{at}")[1]
        assert (alone.paths[0], *alone.vectors[0]) == (fresh.paths[at], *fresh.vectors[at])


def test_a_removed_photo_leaves_the_disk_even_after_a_kill(tmp_path):
    files, results = photos(tmp_path, 6), tmp_path / "results"
    table, embeddings, _ = run(files, results)
    traces = [
        table["sha256"][0].encode(),
        table["nose_x"].to_numpy()[0].tobytes(),
        embeddings.vectors[0].tobytes(),
        (embeddings.vectors[0] * embeddings.norms[0]).round().tobytes(),
    ]
    assert all(trace in on_disk(results) for trace in traces)
    for file in [results / "embeddings.h5", *results.rglob("*.npz")]:
        file.with_name(f".{file.name}.0.partial").write_bytes(file.read_bytes())
    assert run(files[1:], results)[2] == (0, 0)
    assert not any(trace in on_disk(results) for trace in traces)


def test_another_recipe_starts_afresh_and_deletes_only_the_old_rows(tmp_path):
    (tmp_path / "notes").mkdir()
    Store(tmp_path, {"weights": 1}).add([(["a"], {"x": np.ones(1)})])
    assert Store(tmp_path, {"weights": 1}).keep_only({"a"}) == {"a"}
    assert Store(tmp_path, {"weights": 2}).keep_only({"a"}) == set()
    assert not list(tmp_path.rglob("*.npz"))
    assert (tmp_path / "notes").is_dir()


def test_a_killed_job_loses_less_than_a_chunk(tmp_path):
    program = """
import os, pathlib, signal, sys, numpy
from evenface.faces.store import Store
def batches():
    for number in range(1300):
        yield [str(number)], {"x": numpy.array([number])}
    os.kill(os.getpid(), signal.SIGKILL)
Store(pathlib.Path(sys.argv[1]), 1).add(batches())
"""
    environment = os.environ | {"PYTHONPATH": str(Path(evenface.__file__).parents[1])}
    job = subprocess.run([sys.executable, "-c", program, tmp_path], env=environment)
    assert job.returncode == -signal.SIGKILL
    store = Store(tmp_path, 1)
    assert len(store.keep_only({str(n) for n in range(2000)})) > 1300 - store_module.CHUNK_ROWS
    assert all(keys == rows["x"].astype(str).tolist() for keys, rows in store.chunks())


def test_a_slow_network_s_rows_are_saved_before_a_chunk_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "monotonic", itertools.count(step=10).__next__)
    store, saved = Store(tmp_path, 1), []

    def batches():
        for number in range(5):
            saved.append(sum(len(keys) for keys, _ in store.chunks()))
            yield [str(number)], {"x": np.ones(1)}

    store.add(batches())
    assert saved == [0, 0, 2, 2, 4]


def test_a_failed_job_keeps_its_work_and_writes_no_result(tmp_path):
    class Failing(Networks):
        def __call__(self, crops):
            return super().__call__(crops) * (1 if self.embedded <= 8 else np.nan)

    files, results = photos(tmp_path, 10), tmp_path / "results"
    with pytest.raises(InputError, match=r"non-finite vector for .*8\.png"):
        run(files, results, embedder=Failing(), threads=1)
    assert not list(results.glob("*embeddings*"))
    assert run(files, results)[2] == (0, 2)


@pytest.mark.parametrize("damage", [lambda c: b"", lambda c: c[:99], lambda c: bytes(len(c))])
def test_a_damaged_chunk_is_computed_again(damage, tmp_path):
    files, results = photos(tmp_path, 3), tmp_path / "results"
    _, before, _ = run(files, results)
    for file in results.rglob("*.npz"):
        file.write_bytes(damage(file.read_bytes()))
    _, after, work = run(files, results)
    assert work == (3, 3)
    assert np.array_equal(before.vectors, after.vectors)


def test_a_shard_with_no_photos_or_no_faces_gives_an_empty_file(tmp_path):
    for files in [], [tmp_path / "gone.jpg"]:
        table, embeddings, _ = run(files, tmp_path)
        assert (len(table), embeddings.paths, len(embeddings.vectors)) == (len(files), [], 0)


def test_a_file_of_another_version_is_refused(tmp_path):
    assert run(photos(tmp_path, 1), tmp_path)[1].model == {"name": "m"}
    with h5py.File(tmp_path / "embeddings.h5", "r+") as h5:
        h5.attrs["format_version"] = 99
    with pytest.raises(InputError, match="format version 99"):
        read_embeddings(tmp_path / "embeddings.h5")


@pytest.mark.parametrize(("record", "version"), [({}, 1), ({"precision": "bfloat16"}, 2)])
def test_only_lower_precision_takes_the_second_version(tmp_path, record, version):
    shard, whole = tmp_path / "shards" / "1-of-1.h5", tmp_path / "embeddings.h5"
    write_embeddings(shard, ["a"], [(np.array([0]), np.ones((1, 4)))], record)
    job = gather_embeddings.GatherEmbeddings(
        shards=[shard], embeddings=whole, store=tmp_path / "store"
    )
    gather_embeddings.run(job)
    with h5py.File(whole) as h5:
        assert h5.attrs["format_version"] == version
    assert read_embeddings(whole).model == record


def test_memory_does_not_grow_with_the_crops_or_the_vectors(tmp_path, monkeypatch):
    """A crop and its vector take 12 and 49 kB here; a photo's keys take well under 1 kB."""
    monkeypatch.setattr(store_module, "CHUNK_ROWS", 16)
    networks, peaks = Networks(), {}
    networks.model = replace(networks.model, size=64)
    made_up_photo(0).save(tmp_path / "a.jpg")
    for count in 50, 500:
        faces = face_table([tmp_path / "a.jpg"] * count)
        faces["nose_x"] += np.arange(count) / 100
        tracemalloc.start()
        vectors = vectors_of(faces, Store(tmp_path / str(count), 1), lambda: networks, 1)
        write_embeddings(tmp_path / "embeddings.h5", faces["path"].tolist(), vectors, {})
        peaks[count] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert networks.embedded == 550
    assert peaks[500] < 1.5 * peaks[50]
