"""What a change runs again, and what a removed photo leaves on the disk."""

from pathlib import Path

import numpy as np
import pandas as pd

from evenface.facial_hair.framing import FRAMINGS
from evenface.facial_hair.network import Record, build
from evenface.facial_hair.weights_file import save_classifier
from evenface.util.files import sha256
from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import planned

BEARDS = "results/staff/work/beards/men/1-of-1.parquet"
CROPS = "results/staff/work/face_sheets"
NETWORKS = {"fetch_weights", "detect", "embed", "score_beards"}


def stored(study, column):
    """Return a column of every store that has it, as the bytes of each row."""
    chunks = map(np.load, study.results.rglob("*.npz"))
    return sorted(row.tobytes() for chunk in chunks if column in chunk for row in chunk[column])


def holders(study, trace):
    """Return the files among the results that hold these bytes, in their name or content."""

    def content(file):
        if file.suffix == ".parquet":
            return pd.read_parquet(file).to_csv().encode()
        return file.read_bytes()

    files = filter(Path.is_file, study.results.rglob("*"))
    return {file.name for file in files if trace in file.name.encode() + content(file)}


def test_a_label_runs_no_network_and_a_removed_photo_leaves_the_disk(tmp_path):
    study = Study(tmp_path, people=8, photos=2)
    record = Record("test_resnet", 16, (128,) * 3, (64,) * 3, FRAMINGS["arcface"], 0.5)
    save_classifier(
        tmp_path / "hair.safetensors", build("test_resnet", 16).state_dict(), record, {}
    )
    men = {"dataset": "staff", "reference_group": "a", "weights": "hair.safetensors"}
    study.config |= {"report": {"show_faces": True}, "facial_hair": {"studies": {"men": men}}}
    study.dataset["calibrators"] = []
    study.run("embeddings", BEARDS, CROPS, with_torch=True)

    gone, relabelled, *_ = study.rows
    study.rows[relabelled] = {"identity": "p2", "group": "a"}
    study.save()
    jobs = planned(tmp_path, study.config)
    assert "list_faces" in jobs
    assert not NETWORKS & jobs.keys()

    digest = sha256(study.file(gone)).encode()
    assert {f"{digest.decode()}.jpg", "digests.parquet"} < holders(study, digest)
    columns = "status", "vector", "probability_CS", "brightness"
    before = {column: stored(study, column) for column in columns}
    scrap = study.results / "staff" / "one" / f".embeddings.h5.{'0' * 32}.partial"
    scrap.write_bytes(digest)
    # The model and the beard study leave the config, and the run stops before either's jobs.
    study.write_model("two")
    study.dataset["models"] = ["two"]
    del study.config["models"]["one"]
    del study.config["facial_hair"]
    study.remove_photo(gone)
    printed = study.run("faces")

    assert holders(study, digest) == set()
    assert holders(study, gone.encode()) == set()
    for column, rows in before.items():
        assert len(stored(study, column)) == len(rows) - 1 == len(study.rows)
    assert not (tmp_path / BEARDS).exists()
    assert "results/staff/one/embeddings.h5\n" in printed
    assert "results/staff/beard_areas.csv\n" in printed
