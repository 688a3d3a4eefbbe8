import pytest
import yaml

from tests.data.formats import trees
from tests.end_to_end.dry_run import ROOT, config_of, dry_run

PARTS = ("rfw", "demogpairs", "lfw-agedb-calfw")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The layout that docs/papers.md describes."""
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
    datasets = config_of(study).datasets
    expected = {
        f"{name}/{model}/{file}"
        for name, settings in datasets.items()
        for model in settings.models
        for file in ("embeddings.h5", "metrics.csv")
    }
    assert {"report.html", *expected} <= outputs
    # Only Table 3 calls for ArcFace on people whom it was trained on.
    assert ("arcface_r50 was trained on" in printed) == ("demogpairs" in datasets)


@pytest.mark.parametrize("study", [*PARTS, "adaptive-calibration", "bupt", "facial-hair"])
def test_a_paper_s_study_names_its_detector_whatever_the_default(study):
    typed = yaml.safe_load((ROOT / "studies" / f"{study}.yaml").read_text())["datasets"].values()
    of_photos = [own for own in typed if own["format"] != "insightface_bin"]
    assert {own.get("detector") for own in of_photos} == {"retinaface"}


def test_the_whole_paper_is_its_three_parts():
    parts = {
        name: entry for part in PARTS for name, entry in config_of(part).as_json["datasets"].items()
    }
    assert config_of("adaptive-calibration").as_json["datasets"] == parts
    assert parts["demogpairs"]["per_group_fits"] == ["ac_mlp"]
