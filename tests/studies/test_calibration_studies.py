import pytest

from tests.datasets import trees
from tests.studies.dry_run import config_of, dry_run

PARTS = ("rfw", "demogpairs", "lfw-agedb-calfw")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The layout that docs/studies.md describes."""
    data = tmp_path_factory.mktemp("studies") / "data"
    trees.rfw(data / "rfw/test")
    trees.demogpairs(data / "demogpairs/DemogPairs", data / "demogpairs/Metadata", 20, 2)
    trees.lfw(data / "lfw/lfw", data / "lfw/pairs.txt")
    trees.calfw(data / "calfw/aligned images", data / "calfw/pairs_CALFW.txt")
    trees.insightface_bin(data / "agedb_30.bin")
    trees.cfp(data / "cfp-dataset")
    return data.parent


@pytest.mark.parametrize("study", [*PARTS, "adaptive-calibration", "cfp", "lfw"])
def test_a_study_plans_every_model_and_the_report(folder, study):
    printed, outputs = dry_run(study, folder)
    datasets = config_of(study)["datasets"]
    expected = {
        f"{name}/{model}/{file}"
        for name, settings in datasets.items()
        for model in settings["models"]
        for file in ("embeddings.h5", "metrics.csv")
    }
    assert {"report.html", *expected} <= outputs
    # Only Table 3 calls for ArcFace on people whom it was trained on.
    assert ("arcface_r50 was trained on" in printed) == ("demogpairs" in datasets)


def test_the_whole_paper_is_its_three_parts():
    parts = {name: entry for part in PARTS for name, entry in config_of(part)["datasets"].items()}
    assert config_of("adaptive-calibration")["datasets"] == parts
    assert parts["demogpairs"]["per_group_fits"] == ["ac_mlp"]
