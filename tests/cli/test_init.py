"""`evenface init` on users' data: what it writes, what it says, and what it refuses."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import evenface
from benchmarks.simulations.logs import Year
from evenface.__main__ import main
from evenface.config.load import load_config
from evenface.errors import InputError
from evenface.workflow.planning import Planning
from tests.data.test_joins import MATRIX, PATHS, PEOPLE, PHOTOS, WHOLE
from tests.end_to_end.runs import ROOT, simulate_people


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder. Return what it said, on one line."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["evenface", "init", *map(str, words)])
        if not fails:
            main()
            return " ".join(capsys.readouterr().out.split())
        before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
        with pytest.raises(SystemExit) as ended:
            main()
        assert before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
        return str(ended.value)

    return run


def planned(file="config.yaml"):
    """Return the data set's settings and its plan, as a run would make them of the config."""
    run = Planning(load_config([file]))
    return run.plan.config.analysis_keys("data"), run.plan.datasets["data"]


def scores(pairs=2400):
    rng, row = np.random.default_rng(0), np.arange(pairs)
    table = pd.DataFrame({"same": row % 2, "group": np.where(row < pairs * 0.9, "many", "few")})
    return table.assign(score=(rng.normal(size=pairs) + 3 * table["same"]).round(4))


def touch(paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def test_without_data_it_writes_the_demo_under_any_name(init):
    for words, name in ((), "config.yaml"), (["a/my.yml"], "a/my.yml"), (["study"], "study"):
        init(*words)
        assert Path(name).read_text() == (ROOT / "config.yaml").read_text()
    assert "config.yaml exists" in init(fails=True)


def test_it_overwrites_nothing_and_takes_no_slip_for_a_configs_name(init):
    scores().to_csv("s.csv", index=False)
    Path("config.yaml").write_text("mine")
    assert "config.yaml exists" in init("s.csv", fails=True)
    assert "s.csv exists" in init("s.csv", "--output", "s.csv", fails=True)
    for slip in ("scroes.csv", "fotos/"):
        assert "does not exist" in init(slip, fails=True)
    assert "--configfile 'my study.yaml'" in init("s.csv", "--output", "my study.yaml")


@pytest.mark.parametrize(
    ("pairs", "targets", "folds"),
    [(400, [0.1], 5), (2400, [0.1], 5), (20_000, [0.01, 0.1], 10), (19_980, [0.1], 10)],
)
def test_targets_and_folds_are_those_that_the_smallest_group_supports(init, pairs, targets, folds):
    """That group has a twentieth of the pairs as impostors. With 20 of them, it cannot decide."""
    scores(pairs).to_csv("s.csv", index=False)
    said = init("s.csv")
    config, _ = planned()
    assert config["target_fmr"] == targets
    assert config["folds"] == folds
    assert f"Group 'few': {pairs // 20:,} genuine and {pairs // 20:,} impostor pairs" in said
    assert ("too small to judge: 1 ('few')" in said) == (pairs == 400)


def test_other_names_and_distances_are_taken_up_and_said(init):
    table = scores().assign(score=lambda own: 9 - own["score"], sex=["No", "No", "#x", "#x"] * 600)
    table.columns = ["Label", "Race", "Distance", "Gender"]
    Path("a: b.csv").write_text("The distance export\n" + table.to_csv(index=False, sep=";"))
    said = init("a: b.csv").partition("Check:")[2]
    config, plan = planned()
    assert config["columns"] == {"score": "distance", "same": "label"}
    assert (config["higher_is_same"], config["group_by"]) == (False, ["race", "gender"])
    assert plan.pairs == 2400
    for guess in ("'distance' as `score`", "'label' as `same`", "race and gender", "as distances"):
        assert guess in said


@pytest.mark.parametrize(
    ("change", "message", "remedy"),
    [
        (lambda t: t.rename(columns={"score": "sim"}).assign(dist=1), "either", "score=sim"),
        (lambda t: t.rename(columns={"same": "match"}), "shows one person", "same=match"),
        (lambda t: t.rename(columns={"score": "conf"}), "no column of scores", "score=conf"),
        (lambda t: t.rename(columns={"score": "distance"}), "against its name", None),
    ],
)
def test_it_asks_where_it_cannot_know(init, change, message, remedy):
    change(scores()).to_csv("s.csv", index=False)
    assert message in init("s.csv", fails=True)
    if remedy:
        init("s.csv", "--columns", remedy)
        assert planned()[1].pairs == 2400


def test_files_without_a_header(init):
    table = scores()
    for same, name in enumerate(["impostor.txt", "genuine.txt"]):
        np.savetxt(name, table.loc[table["same"] == same, "score"])
    assert "--impostor" in init("genuine.txt", fails=True)
    assert "1,200 genuine and 1,200" in init("genuine.txt", "--impostor", "impostor.txt")
    assert planned()[0]["higher_is_same"]
    table.to_csv("bare.csv", index=False, header=False)
    assert "--header" in init("bare.csv", "--output", "bare.yaml", fails=True)
    init("bare.csv", "--header", "same", "group", "score", "--output", "bare.yaml")
    assert planned("bare.yaml")[1].pairs == 2400


def test_a_table_finds_its_embeddings_and_roles_and_offers_lines_that_work(init, tmp_path):
    people, _ = simulate_people(tmp_path, ["a", "b"], people=20, photos=4)
    people = people.assign(kind=["Passport", "selfie", "selfie", "selfie"] * 40, lit=[0, 1] * 80)
    people.rename(columns={"identity": "Subject ID"}).to_csv("people.csv", index=False)
    np.save("other.npy", np.ones((7, 16)))
    said = init("people.csv")
    config, plan = planned()
    assert (config["embeddings"], plan.photos) == ("vectors.npy", 160)
    assert config["roles"] == {"column": "kind", "enrolment": ["Passport"], "probe": ["selfie"]}
    assert f"20 people, 60 genuine and {20 * 60 - 60:,} impostor pairs" in said
    assert "every pair is 'Passport' against 'selfie'" in said
    text = Path("config.yaml").read_text()
    for key in ("report", "report_by", "thresholds"):
        text = text.replace(f"# {key}: ", f"{key}: ")
    Path("config.yaml").write_text(text)
    assert planned()[0]["report_by"] == ["kind", "lit"]
    np.save("other.npy", np.ones((160, 16)))
    assert "Several would fit" in init("people.csv", "--output", "2.yaml", fails=True)


def test_fewer_folds_where_ten_would_cost_a_group_its_genuine_pairs(init, tmp_path):
    people, vectors = simulate_people(tmp_path, ["a"], people=44, photos=20)
    kept = (people.index < 80) | (people.index % 20 < 2)
    people[kept].to_csv("people.csv", index=False)
    np.save("vectors.npy", vectors[kept])
    init("people.csv")
    config, plan = planned()
    assert 2 < config["folds"] < 10
    assert not plan.notes


def test_photos_in_folders_and_in_a_table(init, monkeypatch):
    paths = [f"{'ab'[n % 2]}/p{n}/{shot}.jpg" for n in range(24) for shot in range(3)]
    touch(f"scans/{path}" for path in paths[1:])
    assert "71 photos of 24 people" in init("scans/")
    assert planned()[0]["folds"] == 3
    pd.DataFrame({"file": paths, "person": [path[2:-6] for path in paths]}).to_csv("t.csv")
    assert "1 of 72 ('a/p0/0.jpg')" in init("t.csv", "--output", "t.yaml", fails=True)
    touch(["scans/a/p0/0.jpg"])
    assert "none are compared" in init("t.csv", "--output", "t.yaml")
    assert planned("t.yaml")[0]["images"] == "scans"
    monkeypatch.chdir("scans")
    init(".")
    assert yaml.safe_load(Path("config.yaml").read_text())["results_dir"] == "../scans_results"
    assert planned()[1].photos == 72


def test_folders_of_views_are_not_taken_for_people(init):
    touch(f"p/{n}/{view}/{shot}.jpg" for n in range(9) for view in "xy" for shot in range(2))
    assert "recur in several groups" in init("p", fails=True)


def test_rfw(init, shared_data):
    said = init(shared_data / "rfw" / "scores_balanced34.csv")
    assert "the AUROC is then 0.980" in said
    assert (planned()[0]["target_fmr"], planned()[1].folds) == ([0.01, 0.1], 10)


def test_a_column_called_group_may_be_left_unused(init, tmp_path):
    simulate_people(tmp_path, ["a", "b"])
    init("people.csv", "--group-by")
    assert planned()[0]["group_by"] == []


def test_an_archive_is_to_be_unpacked(init):
    touch(["photos.zip"])
    assert "Unpack it" in init("photos.zip", fails=True)


def test_it_finds_the_labels_and_the_people_beside_the_scores(init):
    WHOLE[[*PATHS, "score"]].to_csv("s.csv.gz", index=False)
    WHOLE[["same", *PATHS]][::-1].to_csv("trials.txt", sep=" ", header=False, index=False)
    people = PEOPLE.set_axis(["Speaker", "Sex"], axis=1).assign(site=[*"xyz"] * 4)
    people.to_csv("meta.tsv", sep="\t", index=False)
    Path("notes.txt").write_text("Made in May\nby us\n")
    said = init("s.csv.gz")
    config, plan = planned()
    assert (config["labels"], config["people"]) == ("trials.txt", "meta.tsv")
    assert (config["columns"], config["group_by"]) == ({"identity": "speaker"}, ["sex"])
    assert plan.pairs == 630
    assert "Group 'north': 6 people, 18 genuine" in said
    assert "Error rates by 'site'" in said
    people.to_parquet("again.parquet")
    assert "Name one with --people" in init("s.csv.gz", "--output", "2.yaml", fails=True)
    init("s.csv.gz", "--output", "2.yaml", "--people", "again.parquet")


def test_it_finds_a_matrix_and_the_people_of_a_table_of_photos(init):
    PHOTOS[["path", "identity"]].to_csv("t.csv", index=False)
    PEOPLE.rename(columns={"group": "region"}).to_csv("people.csv", index=False)
    np.save("m.npy", MATRIX)
    assert "--matrix m.npy" in init("m.npy", fails=True)
    assert "Group 'north': 6 people, 18 genuine" in init("t.csv")
    assert (planned()[0]["matrix"], planned()[1].pairs) == ("m.npy", 630)


def test_several_files_of_scores_become_systems(init):
    Path("runs").mkdir()
    WHOLE.to_csv("runs/old_scores.csv.bz2", index=False)
    WHOLE.assign(dist=50 - WHOLE["score"]).drop(columns="score").to_parquet(
        "runs/new_scores.parquet"
    )
    init("runs/old_scores.csv.bz2", "runs/new_scores.parquet")
    systems = load_config(["config.yaml"]).datasets["data"].systems
    directions = [(name, system.higher_is_same) for name, system in systems.items()]
    assert directions == [("old", True), ("new", False)]
    assert "the systems new and old" in init("runs", "--output", "2.yaml")


def test_a_stop_is_passed_on_and_only_the_user_confirms_it(init):
    WHOLE.drop(columns=["group_a", "group_b"]).to_csv("s.csv", index=False)
    PEOPLE[1:].to_csv("people.csv", index=False)
    said = init("s.csv", fails=True)
    assert "lacks 1 of the 12 people" in said
    assert said.strip().endswith("add --set 'confirm=[unlisted_people]'")
    init("s.csv", "--set", "confirm=[unlisted_people]")
    assert planned()[0]["confirm"] == ["unlisted_people"]


def test_voxceleb_needs_no_editing_and_gives_the_equal_error_rates_of_bt4vt(init, voxceleb):
    said = init(voxceleb / "resnetse34v2_H-eval_scores.csv", "--group-by", "Nationality", "Gender")
    assert "550,894 pairs" in said
    keys = yaml.safe_load(Path("config.yaml").read_text())["datasets"]["data"]
    metrics = evenface.measure(keys.pop("pairs"), **keys, calibrators=[], resamples=100).metrics
    eer = 100 * metrics.query("metric == 'eer' and scope == 'pooled'").set_index("group")["value"]
    for group, expected in {"all": 2.4023, "Australia f": 2.5241, "Australia m": 2.8791}.items():
        assert eer[group] == pytest.approx(expected, abs=1e-4)


def test_a_log_is_known_by_its_columns(init):
    log = Year(users=(20, 20)).log(0).query("time < '2026-03-01'")
    names = {"identity": "User ID", "time": "Timestamp", "accepted": "result", "group": "gender"}
    log.rename(columns=names).to_csv("log.csv", index=False)
    assert f"A log of {len(log)} attempts" in init("log.csv")
    keys, plan = planned()
    assert (keys["period"], keys["group_by"], plan.attempts) == ("week", ["gender"], len(log))
    log.assign(distance=1.0 - log.pop("accepted")).to_csv("scored.csv", index=False)
    assert "--set 'thresholds=" in init("scored.csv", "--output", "b.yaml", fails=True)
    assert "is a distance" in init("scored.csv", "--output", "b.yaml", "--set", "thresholds=0.5")


def test_the_threshold_that_it_offers_lies_on_the_scale(init):
    scores().eval("score = 400 + 50 * score").to_csv("s.csv", index=False)
    init("s.csv")
    text = Path("config.yaml").read_text().replace("# thresholds: ", "thresholds: ")
    assert 450 < yaml.safe_load(text)["datasets"]["data"]["thresholds"][0] < 500


@pytest.mark.parametrize("file", ["vectors.csv", "vectors.parquet", "people.csv"])
def test_a_table_finds_its_embeddings_in_other_files(init, tmp_path, file):
    people, _ = simulate_people(tmp_path, ["a", "b"], people=20, photos=4)
    vectors = pd.DataFrame(np.load("vectors.npy")).add_prefix("e")
    Path("vectors.npy").unlink()
    vectors.iloc[:, :10].to_csv("landmarks.csv", index=False)
    table = people.join(vectors) if file == "people.csv" else vectors
    (table.to_csv if file.endswith(".csv") else table.to_parquet)(file, index=False)
    init("people.csv")
    assert planned()[0]["embeddings"] == file


def test_default_calibrators_that_need_identities_are_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people, _ = simulate_people(tmp_path, ["a", "b"], people=20, photos=2)
    people = people.assign(path=[f"{row}.jpg" for row in people.index])
    people[["path", "group"]].to_csv("people.csv", index=False)
    a = np.arange(0, 80, 2)
    same = a % 4 == 0  # no photo recurs, so the people cannot be derived
    b = np.where(same, a + 1, (a + 5) % 80)
    paths = people["path"].array
    pairs = pd.DataFrame({"path_a": paths[a], "path_b": paths[b], "same": same})
    pairs.to_csv("pairs.csv", index=False)
    keys = {"pairs": "pairs.csv", "folds": 2}
    files = {"format": "embeddings", "table": "people.csv", "embeddings": "vectors.npy"}
    Path("config.yaml").write_text(yaml.safe_dump({"datasets": {"data": files | keys}}))
    plan = planned()[1]
    assert plan.calibrators == ["beta"]
    assert "the calibrators faircal, ac_mlp, ac_linear and level" in plan.notes[-1]
    result = evenface.measure("people.csv", "vectors.npy", resamples=100, **keys)
    assert {*result.metrics["calibrator"]} == {"raw", "beta"}
    for named in {"calibrators": ["level"]}, {"gate": {"calibrator": "level", "max_fmr": 0.5}}:
        with pytest.raises(InputError, match="'level' needs the identity"):
            evenface.measure("people.csv", "vectors.npy", **keys | named)
