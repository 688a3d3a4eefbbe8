"""What the tables give away once they have pseudonyms, and which columns and notes lose names."""

import json

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses import schemas
from evenface.config.listing import config_listing
from evenface.config.load import check_config
from evenface.data.formats import read_dataset
from evenface.data.records import Photo
from evenface.facial_hair.beard_table import read_beard_areas
from evenface.report.pseudonyms import TIED, Pseudonyms
from evenface.util.notes import anonymous, prefixed
from evenface.workflow.anonymising import shown_variants
from evenface.workflow.job import Job
from evenface.workflow.plan import Plan
from tests.end_to_end.shared_output import leaks, plain
from tests.end_to_end.written_tables import check_table

NAMES = [f"Secret {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"]


@pytest.fixture(scope="module")
def measured():
    """Few errors, so that many people tie. `full_name` says in other words who each person is."""
    rng, person = np.random.default_rng(0), np.repeat(np.arange(24), 4)
    table = pd.DataFrame({"identity": np.array(NAMES)[person], "group": "one"})
    table["path"] = [f"secret/{row:03}.jpg" for row in table.index]
    table["full_name"] = [f"Mx Secret-{number:02}" for number in person]
    table["desk"] = [NAMES[row % 3] for row in table.index]
    vectors = rng.normal(size=(24, 16))[person] + rng.normal(size=(96, 16)) * 0.8
    table.loc[:1, "identity"] = NAMES[0].upper()
    keys = {"calibrators": [], "folds": 2, "target_fmr": [0.01, 0.1], "resamples": 100}
    keys |= {"report_by": ["full_name", "desk", ["desk", "group"]], "explain_by": ["desk"]}
    return evenface.measure(table, vectors, confirm=["alike_identities"], **keys)


def renamed(measured, name, key="key"):
    return Pseudonyms(key, measured._pseudonyms.shown).table(measured.tables, name)


def test_in_memory_the_summary_and_all_that_pages_read_hold_no_name(measured):
    assert "secret" in plain(measured.worst_errors.to_csv() + measured.operating_points.to_csv())
    assert "secret" not in plain(json.dumps(measured.summary) + repr(measured))
    assert "spelt alike are different people" in repr(measured)
    shown = "".join(table.to_csv() for table in measured._results.tables.values())
    assert "secret" not in plain(shown)
    traces = measured.pseudonyms.set_index("pseudonym")["name"]
    people = measured._results.tables["error_identities"]
    counted = measured.error_identities.set_index(["kind", "identity"])["errors"]
    assert len(people)
    assert all(counted[row.kind, traces[row.identity]] == row.errors for row in people.itertuples())


def test_in_memory_the_explorer_shows_pseudonyms(measured, tmp_path):
    measured.write_explorer(page := tmp_path / "explore.html")
    desks = measured.pseudonyms.query("kind == 'value' and name in @NAMES")["pseudonym"]
    assert len(desks) == 3
    assert leaks([page], [*desks, *NAMES, "Mx Secret"]) == {page: set(desks)}


def test_no_order_of_rows_or_sides_follows_the_names(measured):
    points = renamed(measured, "operating_points").query("attribute == 'full_name'")
    values = points["group"].tolist()
    assert values == ["all", *sorted(values[1:25]), "mixed"] * 2
    assert points["target_fmr"].is_monotonic_increasing
    before = measured.operating_points.query("attribute == 'full_name'")
    before = before.assign(
        group=[Pseudonyms("key").value(name, "full_name") for name in before["group"]]
    )
    after, before = (one.set_index(["target_fmr", "group"]) for one in (points, before))
    pd.testing.assert_frame_equal(after, before.loc[after.index])
    pairs = renamed(measured, "worst_errors")
    assert (pairs["identity_a"] <= pairs["identity_b"]).all()
    both = renamed(measured, "value_pairs").query("attribute == 'desk' and target_fmr == 0.1")
    assert len(both)
    sides = list(zip(both["value_a"], both["value_b"], strict=True))
    assert sides == sorted(map(tuple, map(sorted, sides)))
    for _, tied in renamed(measured, "error_identities").groupby(["kind", "errors"]):
        assert tied["identity"].is_monotonic_increasing


def test_nobody_is_shown_for_coming_first_in_the_alphabet(measured):
    real = measured.error_identities.query("kind == 'false_match'")
    shown = renamed(measured, "error_identities").query("kind == 'false_match'")
    assert len(real) == 10
    assert shown["errors"].tolist() == [n for n in real["errors"] if n > real["errors"].min()]
    points = pd.DataFrame({"group": ["Ann", "Bo", "Cy"], "fnmr": [0.0, 0.0, 0.5]})
    same = {"calibrator": "raw", "attribute": "desk", "threshold": 0.3}
    ends = {"worst_group": "Cy", "worst": 0.5, "best_group": "Ann", "best": 0.0}
    gaps = pd.DataFrame([same | ends | {"rate": "fnmr", "raised_group": "", "raised": np.nan}])
    pseudonyms = Pseudonyms("key")
    gap = pseudonyms.table({"gaps": gaps, "operating_points": points.assign(**same)}, "gaps").loc[0]
    assert (gap["best_group"], gap["worst_group"]) == (TIED, pseudonyms.of("Cy", "value"))


def test_what_no_schema_declares_is_withheld(measured):
    slipped = measured.error_identities.assign(nickname="Secret nick", share="Secret share")
    tables = {"error_identities": slipped, "new_table": slipped}
    shown = Pseudonyms("key").tables(tables)
    assert "secret" not in plain("".join(table.to_csv() for table in shown.values()))
    assert set(shown["error_identities"][["nickname", "share"]].stack()) == {"withheld"}
    assert shown["error_identities"]["errors"].min() > 0


def test_a_group_keeps_its_metrics_under_its_pseudonym(measured):
    pseudonyms, named = Pseudonyms("key"), measured._results
    shown = pseudonyms.results(named)
    auroc = shown.get("raw", "auroc", pseudonyms.of("one", "group")).value
    assert auroc == named.get("raw", "auroc", "one").value > 0.5


def test_the_tables_of_a_users_columns_keep_to_their_schemas(measured):
    for name in ("value_pairs", "explanations", "discard", "conditions_by_group"):
        check_table(measured.tables[name], schemas()[name])


def test_another_key_gives_other_pseudonyms(measured):
    one, other = (set(renamed(measured, "worst_errors", key)["path_a"]) for key in ("1", "2"))
    assert len(one) > 5
    assert one.isdisjoint(other)


@pytest.mark.parametrize("anonymise", [False, True])
def test_the_classifiers_tables_are_not_told_where_its_weights_lie(anonymise):
    train = {"demo": True, "epochs": 3, "variants": {"old": {"weights": "/secret/b.safetensors"}}}
    config = check_config({"report": {"anonymise": anonymise}, "facial_hair": {"train": train}})
    job = Job(Plan(config, {}))
    told = shown_variants(job)
    assert ("secret" in str(told), told["old"]["epochs"]) == (not anonymise, 3)


def test_notes_on_files_have_a_wording_without_their_names(tmp_path):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame({"same": np.arange(200) % 2, "group": "a"})
    scores["score"] = rng.normal(3 * scores["same"])
    scores.loc[4:5, "score"], scores.loc[6, "group"] = np.nan, "b"
    scores["identity_a"] = ["", *[f"Secret {row}" for row in range(199)]]
    scores["identity_b"] = scores["identity_a"].where(scores["same"] == 1, "Secret other")
    scores.to_csv(tmp_path / "secret.csv", index=False)
    (tmp_path / "secret_1.txt").write_text("0.9\nnan\n0.8\n0.7\n0.6\n")
    (tmp_path / "secret_0.txt").write_text("0.1\n0.2\n0.3\n0.4\n")
    (tmp_path / "photos" / "secret").mkdir(parents=True)
    for name in ("secret.jpg", "secret.doc"):
        (tmp_path / "photos" / "secret" / name).touch()
    (tmp_path / "secret_beards.csv").write_text("path,beard_area\na.jpg,CS\nsecret.jpg,CS\n")
    of_class = {"genuine": f"{tmp_path}/secret_1.txt", "impostor": f"{tmp_path}/secret_0.txt"}
    datasets = {
        "a": {"format": "scores", "pairs": f"{tmp_path}/secret.csv", "folds": 2},
        "b": {"format": "scores", **of_class, "folds": 2},
        "c": {"format": "folders", "images": f"{tmp_path}/photos"},
    }
    config = check_config({"calibrators": [], "datasets": datasets})
    notes = [note for own in config.datasets.values() for note in read_dataset(own).notes]
    photos = [Photo(path, "one", "a") for path in ("a.jpg", "secret_too.jpg")]
    notes += read_beard_areas(tmp_path / "secret_beards.csv", photos)[1]
    notes = [prefixed("v1: ", note) for note in notes]
    assert sum("secret" in plain(note) for note in notes) >= 7
    assert "secret" not in plain("".join(anonymous(notes)) + config_listing(config))
    assert json.loads(config_listing(config))["datasets"]["a"]["format"] == "scores"
