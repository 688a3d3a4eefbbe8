"""Bad or insufficient input stops a run before any job, with its cause and remedy."""

import numpy as np
import pytest

from evenface.config.load import check_config
from evenface.errors import InputError
from evenface.workflow.planning import Planning
from tests.end_to_end.runs import EMBEDDINGS, simulate_people, snakemake


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(dataset=EMBEDDINGS, **top):
    return Planning(check_config({"datasets": {"staff": dataset}, **top})).plan


@pytest.mark.parametrize(
    ("people", "dataset", "message"),
    [
        ({"photos": 1}, {}, "No identity has two usable photos.*Add a second photo"),
        ({"people": 3}, {}, "6 identities are too few for 10 folds"),
        ({}, {"group_by": ["race"]}, "race"),
        ({}, {"table": "absent.csv"}, "absent.csv"),
        ({}, {"group_by": [], "calibrators": ["oracle"]}, "'oracle' needs two groups.*from: beta"),
        ({}, {"per_group_fits": ["platt"]}, "Add it to `calibrators`"),
    ],
)
def test_too_little_data(tmp_path, people, dataset, message):
    simulate_people(tmp_path, ["a", "b"], **people)
    with pytest.raises(InputError, match=f"data set 'staff'.*{message}"):
        plan(EMBEDDINGS | dataset)
    assert not (tmp_path / "results").exists()


def test_scores_cannot_feed_a_calibrator_that_needs_embeddings(tmp_path):
    rows = "".join(f"{n % 2 + n / 1000},{n % 2}\n" for n in range(100))
    (tmp_path / "scores.csv").write_text(f"score,same\n{rows}")
    with pytest.raises(InputError, match=r"'faircal' needs embeddings.*beta, platt, isotonic"):
        plan({"format": "scores", "pairs": "scores.csv"}, calibrators=["beta", "faircal"])


def test_without_calibrators_too_few_people_are_still_embedded(tmp_path):
    simulate_people(tmp_path, ["a"], photos=1)
    staff = plan(calibrators=[]).datasets["staff"]
    assert staff.folds == 0
    assert any("No pairs are made" in note for note in staff.notes)


def test_vectors_at_chance(tmp_path):
    _, vectors = simulate_people(tmp_path, ["a", "b"])
    np.save("vectors.npy", np.random.default_rng(0).permutation(vectors))
    with pytest.raises(InputError, match="no better than chance"):
        plan()


def test_a_beard_study_of_an_unknown_group(tmp_path):
    simulate_people(tmp_path, ["white male", "black male"])
    study = {"dataset": "staff", "reference_group": "whit male", "beard_areas": "areas.csv"}
    with pytest.raises(InputError, match="Did you mean 'white male'"):
        plan(facial_hair={"studies": {"men": study}})


def test_the_terminal_shows_the_message_and_no_traceback(tmp_path):
    config = {"datasets": {"staff": {"format": "folders", "images": "nowhere"}}}
    printed = snakemake(tmp_path, config, fails=True)
    assert "The folder nowhere does not exist" in printed
    assert "Traceback" not in printed


def test_a_failed_job_shows_its_cause_and_no_traceback(tmp_path):
    _, vectors = simulate_people(tmp_path, ["a", "b"])
    content = (tmp_path / "vectors.npy").read_bytes()
    (tmp_path / "vectors.npy").write_bytes(content.replace(vectors[5].tobytes(), bytes(64)))
    printed = snakemake(tmp_path, {"datasets": {"staff": EMBEDDINGS}}, "embeddings", fails=True)
    assert "rows are zero. The first is row 5" in printed
    assert "Traceback" not in printed
