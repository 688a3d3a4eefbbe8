"""The manual's recipes that no other test follows, read from their pages, on simulated data.

Those that need networks or training are planned, and not run.
"""

import io
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

import evenface
from evenface.__main__ import main
from evenface.analyses.beards import BEARDS
from evenface.analyses.beards.study import analyse
from evenface.calibrators.catalogue import CUSTOM, create
from evenface.config.load import check_config, load_config
from evenface.data.formats import read_dataset
from evenface.errors import InputError
from evenface.faces.embed import Embedder
from evenface.faces.user_models import model_record
from evenface.faces.weights import locate
from evenface.facial_hair.attributes import HEADERS
from evenface.facial_hair.beard_table import read_beard_areas
from evenface.workflow.planning import Planning
from evenface.workflow.resources import LONGEST_MINUTES
from tests.callers.vendors import simulate, write_photos
from tests.data.formats import trees
from tests.end_to_end.dry_run import dry_run
from tests.end_to_end.runs import EMBEDDINGS, ROOT, planned, simulate_people
from tests.end_to_end.test_facial_hair_studies import CLEAN_SHAVEN
from tests.end_to_end.test_manual import FENCED
from tests.faces.samples import linear_onnx

QUICK = {"folds": 2, "resamples": 100, "target_fmr": [0.01]}
MEN = ["Asian male", "Black male", "White male"]
VENDOR = """
import json, pathlib

def compare(*paths):
    pathlib.Path("called").touch()
    a, b = (json.loads(pathlib.Path(path).read_text()) for path in paths)
    return 50 + 50 * sum(x * y for x, y in zip(a, b))
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def block(page, holding):
    """Return the page's one code block that holds these words."""
    blocks = FENCED.findall((ROOT / "docs" / page).read_text())
    [text] = [text for _, text in blocks if holding in text]
    return text


def config_in(page, holding):
    return yaml.safe_load(block(page, holding))


def executed(page, holding, **names):
    exec(block(page, holding), names)
    return names


def measured(config, **further):
    check_config(config)
    [keys] = config["datasets"].values()
    of_run = {key: value for key, value in config.items() if key != "datasets"}
    return evenface.measure(**QUICK | of_run | keys | further)


def read(config):
    [settings] = check_config(config).datasets.values()
    return read_dataset(settings, 0)


def people(groups=("North", "South"), **sizes):
    """Write `people.csv` and `vectors.npy`, and return the table and its unit vectors."""
    table, vectors = simulate_people(Path(), groups, **sizes)
    return table, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def all_pairs(table):
    a, b = np.triu_indices(len(table), 1)
    identity = table["identity"].to_numpy()
    return a, b, identity[a] == identity[b]


def test_choosing_calibrators():
    people(people=15, photos=3)
    config = config_in("calibrators.md", "min_people") | {"datasets": {"staff": EMBEDDINGS}}
    config["calibrator_settings"]["ac_mlp"] = {"min_steps": 50}
    fits = measured(config).study.fits
    assert list(fits) == ["beta", "level", "ac_mlp"]
    assert [fit.settings["min_people"] for fit in fits["level"]] == [20, 20]


def test_the_full_schedules_reach_their_methods_and_are_no_defaults():
    config = config_in("calibrators.md", "{max_steps: 0}")
    checked = check_config(config | {"datasets": {"staff": EMBEDDINGS}}).calibrator_settings
    assert list(config["calibrator_settings"]) == ["ftc", "agenda", "pass"]
    for name, given in config["calibrator_settings"].items():
        assert given.items() <= create(name, checked[name], seed=0).settings.items()
        assert given.items().isdisjoint(create(name, {}, seed=0).settings.items())


def test_a_calibrator_in_production():
    """Vectors of one's own, whose model is `external`, stand in for the page's network."""
    table, vectors = people(people=100, photos=3, dimensions=32)
    keys = QUICK | {"calibrators": ["cohort"], "target_fmr": [0.001]}
    result = evenface.measure(table, vectors, **keys)
    (folder := Path("results/staff/external/calibrators")).mkdir(parents=True)
    result.save_calibrator("cohort", folder / "cohort.safetensors")
    a, b = vectors[[0, 0]], np.stack([vectors[0] + vectors[1], vectors[3]])
    recipe = block("calibrators.md", "load_calibrator").replace("ghostfacenet", "external")
    *loading, predicting, deciding = recipe.splitlines()
    exec("\n".join(loading), names := {"a": a, "b": b})
    genuine, impostor = eval(predicting, names)
    assert genuine > 0.5 > 0.01 > impostor
    assert eval(deciding, names).tolist() == [True, False]


def test_fitting_a_calibrator_yourself():
    table, embeddings = people(people=15, photos=4)
    a, b, same = all_pairs(table)
    held_out = b // 4 % 3 == 0
    given = {"embeddings": embeddings, "a": a, "b": b, "same": same, "held_out": held_out}
    assert (
        roc_auc_score(same[held_out], executed("calibrators.md", ".fit(", **given)["logits"]) > 0.85
    )


def test_a_calibrator_of_your_own(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    people(people=15, photos=3)
    Path("my_methods.py").write_text(block("extending.md", "class Mine"))
    config = config_in("extending.md", "custom_calibrators") | {"datasets": {"staff": EMBEDDINGS}}
    try:
        result = measured(config)
    finally:
        CUSTOM.clear()
        sys.modules.pop("my_methods", None)
    assert [fit.settings["width"] for fit in result.study.fits["mine"]] == [8, 8]
    assert {"beta", "mine"} <= set(result.operating_points["calibrator"])


def test_groups_and_breakdowns():
    table, vectors = people(["Asian", "Black"], people=24, photos=3)
    person = table.index // 3
    table = table.rename(columns={"identity": "Subject ID", "group": "race"}).assign(
        sex=np.array(["female", "male"])[person % 2],
        age=np.array([29, 30, 50])[person % 3],
        glasses=np.where(person % 4 < 2, "yes", "no"),
    )
    table.to_excel("photos.xlsx", index=False)
    write_photos("photos", by_path := dict(zip(table["path"], vectors, strict=True)))
    config = yaml.safe_load(block("data.md", "Subject ID").replace("/data/", ""))
    result = measured(
        config, embed=lambda path: by_path["/".join(Path(path).parts[-2:])], calibrators=[]
    )
    points = result.operating_points.query("group not in ('all', 'mixed')")
    groups = points.groupby("attribute")["group"].agg(set)
    assert groups["group"] == {"Asian female", "Asian male", "Black female", "Black male"}
    assert groups.map(len).to_dict() == {"group": 4, "age": 3, "glasses": 2, "age, sex": 6}


def test_voxceleb_s_files():
    speakers = [(f"id{n}", "mf"[n % 2], ["India", "UK"][n // 20]) for n in range(40)]
    meta = pd.DataFrame(speakers, columns=["VoxCeleb1 ID", "Gender", "Nationality"])
    meta.to_csv("vox1_meta.csv", sep="\t", index=False)
    rng = np.random.default_rng(0)
    rows = [
        (f"id{a}/x/1.wav", f"id{b}/y/2.wav", rng.normal(-1.2 + 0.4 * (a == b), 0.1), int(a == b))
        for a in range(40)
        for b in range(40)
        if speakers[a][1:] == speakers[b][1:]
    ]
    scores = pd.DataFrame(rows, columns=["ref_file", "com_file", "sc", "lab"])
    scores.to_csv("resnetse34v2_H-eval_scores.csv", index=False)
    pairs = measured(config_in("data.md", "vox1_meta"), calibrators=[]).pairs
    assert pairs["group"].value_counts().to_dict() == dict.fromkeys(
        ["India f", "India m", "UK f", "UK m"], 100
    )
    assert pairs["same"].sum() == 40


def test_confirming_a_doubt():
    scores = np.random.default_rng(0).normal(size=2000)
    pd.DataFrame({"same": [0, 1] * 1000, "score": scores}).to_csv("scores.csv", index=False)
    config = config_in("doubts.md", "confirm:")
    with pytest.raises(InputError, match="at_chance"):
        measured(config, confirm=[], calibrators=[])
    assert "at_chance" in str(measured(config, calibrators=[]).summary["confirmed"])


def test_a_gate_from_a_standard():
    people(people=30, photos=4)
    config = config_in("gate.md", "standard:") | {"datasets": {"staff": EMBEDDINGS}}
    result = measured(config, thresholds=[0.5], calibrators=[])
    rows = result.requirements.set_index("requirement")
    assert rows.loc["max_fmr", ["limit", "outcome"]].tolist() == [0.0001, "broken"]
    assert rows.loc["max_iapar", "outcome"] == "not_tested"
    assert not result.summary["gate"]["passed"]
    assert check_config(config).report.tester == "Quality assurance"


def test_a_model_of_your_own():
    trees.touch(Path("photos"), [f"{person}/{n}.jpg" for person in range(20) for n in (1, 2)])
    matrix = np.random.default_rng(0).normal(size=(3 * 112 * 112, 4)) / 100
    Path("ours.onnx").write_bytes(linear_onnx(["n", 3, 112, 112], {"vector": matrix}))
    config = check_config(yaml.safe_load(block("models.md", "ours.onnx").replace("/data/", "")))
    assert Planning(config).plan.studies() == [("staff", "ours")]
    model = model_record("ours", config.models)
    crops = np.random.default_rng(1).integers(256, size=(2, 112, 112, 3), dtype=np.uint8)
    expected = (crops / 127.5 - 1).transpose(0, 3, 1, 2).reshape(2, -1) @ matrix
    vectors = Embedder(model, locate(model.weights, Path("weights")), "cpu")(crops)
    assert vectors == pytest.approx(expected, abs=1e-3)


def test_a_vendors_function_is_planned_without_a_call_and_then_audited(capsys):
    table, vectors = simulate(people=(("North", 15), ("South", 15)), photos=2)
    table.to_csv("photos.csv", index=False)
    write_photos("photos", vectors)
    Path("vendor.py").write_text(VENDOR)
    config = config_in("vendors.md", "vendor.py:compare")
    assert Planning(check_config(config)).plan.studies() == [("trial", "vendor")]
    assert "model 'vendor'" in capsys.readouterr().err
    assert not Path("called").exists()

    keys = config["models"]["vendor"] | {"images": config["datasets"]["trial"]["images"]}
    points = evenface.measure("photos.csv", **keys, **QUICK, calibrators=[]).operating_points
    everyone = points.query("threshold == 80 and group == 'all'").iloc[0]
    genuine = [
        50 + 50 * vectors[a] @ vectors[b] for a, b in table["path"].to_numpy().reshape(-1, 2)
    ]
    assert everyone["false_non_matches"] == sum(score <= 80 for score in genuine) > 0


def test_the_readmes_commands_lead_from_scores_to_a_planned_report(monkeypatch):
    """`test_small_install.py` installs the extra, and takes such a config to its end."""
    people = np.arange(400) // 10
    table = pd.DataFrame({"identity_a": people, "identity_b": people + np.arange(400) % 2 * 100})
    table["group"] = np.where(people < 20, "North", "South")
    table["score"] = np.random.default_rng(0).normal(90 - np.arange(400) % 2 * 30, 8)
    table.to_csv("scores.csv", index=False)
    *_, init, run = block("../README.md", "evenface init").splitlines()
    monkeypatch.setattr(sys, "argv", shlex.split(init, comments=True))
    main()
    assert run == "evenface run"
    assert Planning(load_config(["config.yaml"])).plan.studies() == [("data", "external")]


def test_the_partitions_admit_the_largest_submission():
    profile = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())["resources"]
    partitions = config_in("running.md", "partitions:")["partitions"]
    for limits in partitions.values():
        assert limits["max_mem_mb"] >= profile["mem_mb"]
        assert limits["max_runtime"] >= 2 * LONGEST_MINUTES  # a retry's
    assert partitions["gpu"]["max_gpu"] >= profile["gpu"]


def test_the_overlay_for_lfw():
    trees.lfw(Path("faces/lfw"), Path("data/lfw/pairs.txt"))
    Path("mine.yaml").write_text(block("papers.md", "/mnt/faces/lfw").replace("/mnt/", ""))
    plan = Planning(load_config([ROOT / "studies/lfw.yaml", "mine.yaml"])).plan
    assert plan.studies() == [("lfw", "arcface_r50"), ("lfw", "adaface")]
    assert plan.datasets["lfw"].pairs == 60


def bearded_men():
    table, vectors = people(MEN, people=50, photos=3)
    return table.assign(beard_area=["CS", "CA", "S2S"] * 150), vectors


def false_matches(table, vectors, rates):
    """Return each group's, as the study's table has them and by brute force."""
    rates, counted = rates.query("category == 'all'").set_index("group"), {}
    for group, photos in table.groupby("group"):
        a, b, same = all_pairs(photos)
        cosines = (vectors[photos.index[a]].astype(float) * vectors[photos.index[b]]).sum(axis=1)
        counted[group] = np.sum(cosines[~same] > rates.loc[group, "threshold"] + 1e-6)
    return rates["false_matches"].to_dict(), counted


def test_a_beard_study_from_its_config_and_table(tmp_path):
    table, vectors = bearded_men()
    table.loc[[0, 3], "path"] = ["ana/01.jpg", "ben/01.jpg"]
    table.drop(columns="beard_area").to_csv("people.csv", index=False)
    rest = table.drop([0, 3])[["path", "beard_area"]].assign(confidence=1)
    sample = block("facial-hair.md", "ana/01.jpg")
    Path("beards.csv").write_text(sample + rest.to_csv(index=False, header=False))
    config = config_in("facial-hair.md", "beards.csv")
    assert planned(tmp_path, config)["beard_fmr"] == 1
    study = check_config(config).as_json["facial_hair"]["studies"]["men"]
    areas, notes = read_beard_areas(Path(study["beard_areas"]), read(config).photos)
    assert (areas[0][1:], areas[3].beard_area, notes) == (("CS", 0.98), "S2S", [])
    photos = table.drop(columns="beard_area").merge(pd.DataFrame(areas), on="path")
    result = analyse(vectors, photos, study="men", **BEARDS.settings_in(study))
    reported, counted = false_matches(table, vectors, result.fmr)
    assert reported == counted
    assert reported["White male"] == 11  # 0.001 of 11,025 impostor pairs


def test_a_beard_study_from_python():
    table, vectors = bearded_men()
    result = executed("facial-hair.md", "import analyse", embeddings=vectors, photos=table)[
        "result"
    ]
    reported, counted = false_matches(table, vectors, result.fmr)
    assert reported == counted
    assert reported["White male"] == 1  # 0.0001 of 11,025 impostor pairs


@pytest.fixture
def fh37k(in_an_empty_folder):
    splits = {f"{n + (0, 170_000, 190_000)[n % 3]:06d}.jpg": n % 3 for n in range(12)}
    folder = trees.touch(Path("data/fh37k"), splits)
    header = ",".join(["image_id", *HEADERS.values()])
    labels = [f"{name},{CLEAN_SHAVEN}" for name in splits]
    trees.write(folder / "facial_hair_annotations.csv", [header, *labels])
    partition = [f"{name},{split}" for name, split in splits.items()]
    trees.write(folder / "label_partition.csv", ["image_id,partition", *partition])
    return folder


def test_training_a_classifier_is_planned(fh37k, tmp_path):
    photos = [f"White male/{person}/{n}.jpg" for person in range(50) for n in range(3)]
    trees.touch(Path("photos"), photos)
    config = config_in("facial-hair.md", "bce_scratch")
    config["datasets"] = {"staff": {"format": "folders", "images": "photos"}}
    jobs = planned(tmp_path, config | {"calibrators": []})
    assert (jobs["train"], jobs["score_beards"], jobs["beard_fmr"]) == (2, 1, 1)


def test_the_study_of_losses_is_planned(fh37k, tmp_path):
    shutil.copytree(fh37k, "data/celeba/img_align_celeba")
    _, outputs = dry_run("celeba-losses", tmp_path)
    losses = "bce", "bce_moon", "focal", "lcp", "lcp_lc", "lcp_soft", "bce_again"
    assert {"report.html", *(f"facial_hair/{loss}/metrics.csv" for loss in losses)} <= outputs


@pytest.mark.parametrize(
    ("page", "sample", "recipe"),
    [
        ("starting.md", "0001/a.jpg", "format: embeddings"),
        ("result.md", "0001/phone.jpg", "format: embeddings"),
        ("search.md", "0001/street.jpg", "format: embeddings"),
    ],
)
def test_a_sample_of_photos_suits_its_config(page, sample, recipe):
    """The sample's person is repeated under other names."""
    header, rows = block(page, sample).split("\n", 1)
    trees.write(
        Path("people.csv"), [header, *(rows.replace("0001", f"{n:04d}") for n in range(40))]
    )
    rng = np.random.default_rng(0)
    np.save("vectors.npy", rng.normal(size=(40, 16)).repeat(2, 0) + rng.normal(0, 0.5, (80, 16)))
    dataset = read(config_in(page, recipe))
    typed = pd.read_csv("people.csv", dtype=str)
    for column in ("path", "identity", "group"):
        assert [getattr(photo, column) for photo in dataset.photos] == typed[column].tolist()


@pytest.mark.parametrize(
    ("page", "sample"), [("starting.md", "93.1,1"), ("gate.md", "North,1,87.5")]
)
def test_a_sample_of_scores_is_read(page, sample):
    """The sample's two pairs are repeated under other names, with other scores."""
    header, rows = block(page, sample).split("\n", 1)
    copies = (rows.replace("000", f"{n:03d}") for n in range(40))
    table = pd.read_csv(io.StringIO("\n".join([header, *copies])), dtype=str)
    table["score"] = table["score"].astype(float) + np.random.default_rng(0).normal(0, 5, 80)
    table.to_csv("scores.csv", index=False)
    pairs = evenface.measure("scores.csv", calibrators=[], **QUICK).pairs
    assert pairs["same"].tolist() == [1, 0] * 40
    assert set(pairs["group"]) == {"North"}
    assert pairs["identity_a"].nunique() == 40
