"""The lists of photos, the locks and the sweep, without Snakemake."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

from evenface.errors import InputError
from evenface.faces.store import Store
from evenface.steps import stores, tables
from evenface.workflow import lock
from tests.reruns.study import Study, begin, pretend_to_run
from tests.workflow.runs import ROOT


def put(study, name):
    """Make a file among the results, as if a job had written it."""
    file = study.results / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    return file


@pytest.mark.parametrize(
    ("top", "dataset"),
    [
        ({"results_dir": "photos/out"}, {"format": "folders", "images": "photos"}),
        ({"results_dir": "link/out"}, {"format": "folders", "images": "photos"}),
        ({"results_dir": "photos"}, {"format": "folders", "images": "photos"}),
        ({"results_dir": "."}, {"format": "table", "images": ".", "table": "list.csv"}),
        ({}, {"format": "table", "images": ".", "table": "results/photos/faces.csv"}),
    ],
)
def test_results_that_overlap_an_input_are_refused(study, top, dataset):
    for folder in study.folder.glob("photos/*/deep"):
        shutil.rmtree(folder)
    (study.folder / "link").symlink_to("photos")
    text = (study.folder / "photos.csv").read_text().replace("\np", "\nphotos/p")
    for file in study.folder / "list.csv", put(study, "photos/faces.csv"):
        file.write_text(text)
    before = set(study.folder.rglob("*"))
    with pytest.raises(InputError, match="overlaps the input"):
        begin({"datasets": {"photos": dataset | {"folds": 2}}, **top})
    assert set(study.folder.rglob("*")) == before


def test_results_may_lie_beside_the_photos_of_a_table(study):
    study.config["results_dir"] = "photos/out"
    assert study.begin().plan.datasets["staff"].photos == len(study.rows)


def test_split_shards_take_over_their_stores(study):
    folder = study.results / "staff"

    def paths(shard):
        return tables.read_csv(folder / "inputs" / "photos" / f"{shard}.csv")["path"].tolist()

    study.config["photos_per_job"] = 32
    before = study.begin().plan.datasets["staff"].shards
    assert before == ["1-of-2", "2-of-2"]
    places = [folder / "store", folder / "one" / "store", folder / "store" / "beards" / "men"]
    for shard in before:
        for place in places:
            Store(place / shard, 0).add([(paths(shard), {"x": np.zeros(len(paths(shard)))})])
    study.config["photos_per_job"] = 13
    after = study.begin().plan.datasets["staff"].shards
    assert len(after) == 6
    assert not (folder / "inputs" / "removed").exists()
    for shard in after:
        stores.inherit(folder / "store" / shard)
    stores.remove_all_but(after, folder / "store")
    for place in places:
        assert sorted(store.name for store in place.glob("*-of-*")) == after
        for shard in after:
            assert Store(place / shard, 0).keep_only(paths(shard)) == {*paths(shard)}


@pytest.mark.parametrize("dates", ["as written", "lost"])
@pytest.mark.parametrize("change", [Study.remove_photo, Study.write_photo])
def test_the_sweep_after_a_removal(study, capsys, change, dates):
    study.config |= {"photos_per_job": 32, "report": {"show_faces": True}}
    pretend_to_run(study.begin())
    path = tables.read_csv(study.results / "staff/inputs/photos/1-of-2.csv")["path"][0]
    stale = ["one/work/folds/cohort/1.safetensors", "one/work/embeddings/1-of-2.h5"]
    stale += ["work/face_sheets/.snakemake_timestamp", "one/store/1-of-1/v1-0/a.npz"]
    stale += ["store/conditions/1-of-1/v1-0/a.npz"]
    kept = ["one/work/embeddings/2-of-2.h5", "one/store/1-of-2/v1-0/a.npz", "mine/work/notes.txt"]
    named = ["one/calibrators/cohort.safetensors", "one/embeddings.h5", "../report.html"]
    for name in stale + kept + named:
        put(study, f"staff/{name}")
    study.add_photo(0)
    study.rows.popitem()
    study.begin().end()
    assert all((study.results / "staff" / name).exists() for name in stale)
    assert "before a photo was removed" not in capsys.readouterr().err

    change(study, path)
    changed = study.begin()
    pretend_to_run(changed, "detect", "list_faces")
    for file in study.results.rglob("*") if dates == "lost" else ():
        os.utime(file, (study.rng.integers(10**9),) * 2)
    changed.end()
    renewed = ["work/landmarks/1-of-2.parquet", "faces.csv"]
    assert not any((study.results / "staff" / name).exists() for name in stale)
    assert all((study.results / "staff" / name).exists() for name in kept + named + renewed)
    told = capsys.readouterr().err.split("These results")[1]
    assert all(name.removeprefix("../") in told for name in named)
    assert "faces.csv" not in told


def test_results_that_left_the_config_are_named_and_kept(study, capsys):
    study.config["datasets"]["visitors"] = dict(study.dataset)
    study.begin()
    del study.config["datasets"]["visitors"]
    names = ["visitors/faces.csv", "staff/one/calibrators/cohort.safetensors"]
    names += ["facial_hair/lcp/weights.safetensors", "staff/one/calibrators/beta.safetensors"]
    files = [put(study, name) for name in names]
    crop = put(study, "staff/work/face_sheets/a.jpg")
    study.begin().end()
    told = capsys.readouterr().err.split("need them:")[1].split()
    assert told == ["results/facial_hair/lcp", f"results/{names[1]}", "results/visitors"]
    assert all(file.exists() for file in files)
    assert not crop.exists()


def test_a_new_run_waits_for_the_jobs_of_a_killed_one(study):
    lock.claim_for_job(study.results)
    job, scrap = lock._held.popitem()[1], put(study, f"staff/.faces.csv.{'a' * 32}.partial")
    run = threading.Thread(target=lock.claim_for_run, args=[study.results])
    run.start()
    run.join(0.3)
    assert run.is_alive()
    assert scrap.exists()
    job.close()
    run.join()
    assert not scrap.exists()


def test_a_queued_job_of_a_killed_run_does_not_start(study):
    study.begin()
    queued = os.environ | {"PYTHONPATH": str(ROOT / "workflow_scripts")}
    lock.claim_for_job(study.results)
    study.begin()
    step = [sys.executable, "-m", "evenface.steps", "results", "faces", "its.json", "1"]
    printed = subprocess.run(step, env=queued, capture_output=True, text=True).stderr
    assert "belongs to an interrupted run" in printed
