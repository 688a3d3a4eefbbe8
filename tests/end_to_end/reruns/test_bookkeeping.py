"""The lists of photos, the locks and the sweep, without Snakemake."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

from evenface.errors import InputError
from evenface.faces.store import Store
from evenface.util.files import sha256
from evenface.workflow import lock
from evenface.workflow.steps import stores, tables
from tests.end_to_end.reruns.study import Study, begin, pretend_to_run
from tests.end_to_end.runs import EMBEDDINGS, ROOT, simulate_people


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
    for folder in study.folder.glob("photos/*/deep") if dataset["format"] == "folders" else ():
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
    study.config["calibrators"] = ["beta", "cohort"]
    pretend_to_run(study.begin())
    study.config["calibrators"] = ["beta"]
    path = tables.read_csv(study.results / "staff/inputs/photos/1-of-2.csv")["path"][0]
    working = ["one/work/folds/cohort/1.safetensors", "one/work/embeddings/1-of-2.h5"]
    working += ["work/face_sheets/.snakemake_timestamp"]
    results = ["one/calibrators/cohort.safetensors", "one/embeddings.h5", "../report.html"]
    kept = ["one/work/embeddings/2-of-2.h5", "one/store/1-of-2/v1-0/a.npz", "mine/work/notes.txt"]
    kept += ["one/store/1-of-1/v1-0/a.npz"]  # of earlier shards, which `detect` is yet to take over
    kept += ["../logs/weekly_report.log", "notes.csv", "one/calibrators/deployed.safetensors"]
    for name in working + kept + results:
        put(study, f"staff/{name}")
    study.add_photo(0)
    study.rows.popitem()
    study.begin().end()
    assert all((study.results / "staff" / name).exists() for name in working + results)
    assert "was removed" not in capsys.readouterr().err

    change(study, path)
    changed = study.begin()
    pretend_to_run(changed, "detect", "list_faces")
    for file in study.results.rglob("*") if dates == "lost" else ():
        os.utime(file, (study.rng.integers(10**9),) * 2)
    changed.end()
    renewed = ["work/landmarks/1-of-2.parquet", "faces.csv"]
    assert not any((study.results / "staff" / name).exists() for name in working + results)
    assert all((study.results / "staff" / name).exists() for name in kept + renewed)
    told = capsys.readouterr().err
    assert all(name.removeprefix("../") in told for name in results)
    assert "faces.csv" not in told


def test_a_data_set_that_is_renamed_with_its_folder_is_still_ours(study):
    pretend_to_run(study.begin())
    (study.results / "staff").rename(study.results / "crew")
    study.config["datasets"] = {"crew": study.dataset}
    study.begin().end()
    assert "crew/one/embeddings.h5" in study.begin().outdated({})
    assert (study.results / "crew/one/embeddings.h5").exists()


@pytest.mark.parametrize("name", ["staff", "store"])
def test_a_removal_reaches_what_left_the_config_after_the_working_files_were_deleted(study, name):
    study.config["datasets"] = {name: study.dataset}
    study.write_model("two")
    study.dataset["models"] = ["one", "two"]
    pretend_to_run(study.begin())
    mine = put(study, f"{name}/two/calibrators/deployed.safetensors")
    shutil.rmtree(study.results / "work")
    study.dataset["models"] = ["one"]
    del study.config["models"]["two"]
    study.remove_photo(next(iter(study.rows)))
    study.begin().end()
    left = (study.results / name / "two").rglob("*")
    assert [file for file in left if file.suffix in (".h5", ".safetensors")] == [mine]


def test_a_renamed_table_without_paths_is_known_by_its_people(here):
    table, vectors = simulate_people(here, ["a", "b"])
    table.drop(columns="path").to_csv("people.csv", index=False)
    pretend_to_run(begin({"datasets": {"old": EMBEDDINGS}}))
    table.drop(columns="path")[6:].to_csv("people.csv", index=False)
    np.save("vectors.npy", vectors[6:])
    with pytest.raises(InputError, match="results/old has left the config"):
        begin({"datasets": {"new": EMBEDDINGS}})


def test_other_scores_of_numbered_people_and_a_change_to_systems_are_no_removal(here):
    def scores(name, people, seed):
        rng = np.random.default_rng(seed)
        a, same = np.arange(1200) % people, np.arange(1200) // people % 2
        b = np.where(same, a, (a + rng.integers(1, people, 1200)) % people)
        table = {"identity_a": a, "identity_b": b, "score": rng.normal(size=1200) + 4 * same}
        pd.DataFrame(table).to_csv(name, index=False)
        return {"format": "scores", "pairs": name, "folds": 2}

    first, second = scores("first.csv", 60, 0), scores("second.csv", 50, 1)
    pretend_to_run(begin({"datasets": {"first": first}}))
    assert begin({"datasets": {"second": second}}).removals == []
    assert begin({"datasets": {"first": first | {"systems": {"v1": {}, "v2": {}}}}}).removals == []


def test_a_photo_that_is_only_copied_or_touched_is_no_removal(study):
    pretend_to_run(study.begin())
    faces = pd.DataFrame({"path": [*study.rows]})
    faces["sha256"] = [sha256(study.file(path)) for path in study.rows]
    faces.to_csv(study.results / "staff" / "faces.csv", index=False)
    for path in study.rows:
        os.utime(study.file(path), (1, 1))
    assert study.begin().removals == []
    study.write_photo(path)
    assert study.begin().removals == ["staff"]


def test_results_that_left_the_config_are_named_and_kept(study, capsys):
    study.config["datasets"]["visitors"] = dict(study.dataset)
    study.config["calibrators"] = ["beta", "cohort"]
    pretend_to_run(study.begin())
    del study.config["datasets"]["visitors"]
    study.config["calibrators"] = ["beta"]
    names = ["staff/one/calibrators/cohort.safetensors", "visitors"]
    crop = put(study, "staff/work/face_sheets/a.jpg")
    study.begin().end()
    told = capsys.readouterr().err.split("need them:")[1].split()
    assert told == [f"results/{name}" for name in names]
    assert all((study.results / name).exists() for name in (*names, "visitors/faces.csv"))
    assert not crop.exists()

    study.remove_photo(next(iter(study.rows)))
    with pytest.raises(InputError, match="results/visitors has left the config, and holds photos"):
        study.begin()


@pytest.mark.parametrize("first_release", [False, True])
def test_the_earlier_default_detector_s_work_is_not_discarded_unasked(study, first_release):
    study.dataset["detector"] = "retinaface"
    study.begin()
    if first_release:
        shutil.rmtree(study.results / "work/settings/staff")
        put(study, "work/settings/staff/detect.json").write_text('{"name": "retinaface"}')
    del study.dataset["detector"]
    put(study, "staff/store/1-of-1/v1-0/a.npz")
    with pytest.raises(InputError, match="Add `detector: retinaface` to the data set to keep"):
        study.begin()
    study.dataset["detector"] = "retinaface_mobilenet"
    study.begin()
    del study.dataset["detector"]
    assert study.begin().plan.datasets["staff"].detector == "retinaface_mobilenet"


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
    step = [
        sys.executable,
        "-m",
        "evenface.workflow.steps",
        "results",
        "list_faces",
        "its.json",
        "1",
    ]
    printed = subprocess.run(step, env=queued, capture_output=True, text=True).stderr
    assert "belongs to an interrupted run" in printed


def test_a_run_that_ends_in_another_folder_writes_nothing_there(study, tmp_path_factory):
    run = study.begin()
    with contextlib.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere")):
        run.end()
    assert not run.under_way
    assert list(elsewhere.iterdir()) == []
