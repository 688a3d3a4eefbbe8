import pytest

from evenface.facial_hair.attributes import HEADERS
from tests.data.formats import trees
from tests.end_to_end.dry_run import config_of, dry_run
from tests.facial_hair.celeba import write_celeba

PAPERS_VARIANTS = {
    *("bce", "bce_moon", "focal", "lcp", "lcp_lc"),
    *("bce_scratch", "lcp_scratch", "lcp_lc_scratch"),
}
CLEAN_SHAVEN = "1,0,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,1,0,0,0,0"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The layout that docs/papers.md describes, with enough men for an FMR of 1 in 10,000."""
    data = tmp_path_factory.mktemp("studies") / "data"
    trees.bupt(data / "bupt/race_per_7000", data / "bupt/sexes.csv", people=40, photos=8)
    trees.ba_test(data / "ba-test/images", data / "ba-test/labels.csv", people=20, photos=8)
    trees.touch(data / "webface260m/0", ["0_0_0000000/0_0.jpg"])
    names = {f"{n + (0, 170_000, 190_000)[n % 3]:06d}.jpg": n % 3 for n in range(12)}
    trees.touch(data / "fh37k", [f"{('train', 'val', 'test')[k]}/{n}" for n, k in names.items()])
    trees.write(
        data / "fh37k/facial_hair_annotations.csv",
        [",".join(["image_id", *HEADERS.values()]), *(f"{name},{CLEAN_SHAVEN}" for name in names)],
    )
    trees.write(
        data / "fh37k/label_partition.csv",
        ["image_id,partition", *(f"{name},{split}" for name, split in names.items())],
    )
    write_celeba(data / "celeba", [*names, *(f"{n:06d}.jpg" for n in range(20, 30))])
    return data.parent


@pytest.mark.parametrize(
    ("study", "variants", "datasets"),
    [
        ("fh37k", PAPERS_VARIANTS, []),
        ("bupt", ["lcp_lc"], ["bupt"]),
        ("ba-test", ["lcp_lc"], ["ba_test"]),
        ("facial-hair", PAPERS_VARIANTS, ["bupt", "ba_test"]),
    ],
)
def test_a_study_plans_its_classifiers_and_counts(folder, study, variants, datasets):
    _, outputs = dry_run(study, folder)
    assert "report.html" in outputs
    assert {f"facial_hair/{variant}/weights.safetensors" for variant in variants} <= outputs
    for name in datasets:
        counts = {f"{name}/{model}/beard_fmr.csv" for model in ("arcface_r100", "magface")}
        assert {f"{name}/beard_areas.csv", *counts} <= outputs
    assert not any(file.endswith("predictions.parquet") for file in outputs)


def test_celeba_alone_plans_one_classifier_and_its_study(folder):
    _, outputs = dry_run("celeba-beards", folder)
    assert {"facial_hair/bce/metrics.csv", "celeba/arcface_mbf/beard_fmr.csv"} <= outputs


def test_the_whole_paper_is_its_three_parts():
    studies = "facial-hair", "bupt", "ba-test", "fh37k"
    whole, bupt, ba_test, fh37k = (config_of(study).as_json for study in studies)
    assert whole["datasets"] == bupt["datasets"] | ba_test["datasets"]
    assert whole["facial_hair"]["train"] == fh37k["facial_hair"]["train"]
    studies = bupt["facial_hair"]["studies"] | ba_test["facial_hair"]["studies"]
    assert whole["facial_hair"]["studies"] == studies


@pytest.mark.parametrize("study", ["facial-hair", "bupt", "ba-test", "fh37k"])
def test_a_study_has_its_authors_settings(study):
    config = config_of(study).as_json["facial_hair"]
    authors = {"backbone": "resnet50.tv_in1k", "schedule": "plateau", "epoch_by": "accuracy"}
    assert (authors | {"confidence": "raw"}).items() <= config["train"].items()
    assert all(one["threshold_from"] == "all" for one in config.get("studies", {}).values())
