"""By default, what is to be passed on names nobody, and ordinary breakdowns stay readable."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml

import evenface
from evenface.cli import init
from evenface.config.load import check_config
from tests.end_to_end import shared_output
from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import EMBEDDINGS, planned, simulate_people, snakemake

pytestmark = pytest.mark.slow

QUICK = {"calibrators": [], "folds": 2, "target_fmr": [0.05], "resamples": 100}
FIRST, LAST = ["Ada", "Bruno", "Chidi", "Dagny", "Emeka", "Farah"], ["Quill", "Tansy", "Umber"]
LAST += ["Vetch", "Wrack", "Yarrow", "Zinnia", "Sorrel"]
NAMES = [f"{first} {last}" for first in FIRST for last in LAST]
COUNTRIES = ["New Zealand"] * 20 + ["Peru"] * 19 + ["Chad"] * 3 + [f"Isle {n}" for n in "uvwxyz"]

# Each column's value for a person and a shot, and the values that must be readable.
COLUMNS = {
    "contact": (lambda p, s: f"team{p % 4}@example.org" if p % 2 else "none", {"none"}),
    "line": (lambda p, s: f"+44 20 7946 09{p % 4:02}", set()),
    "ref": (lambda p, s: f"{9000 + p}", set()),
    "household": (lambda p, s: f"H{p // 2}", set()),
    "seen": (lambda p, s: "with QUILL, Ada" if p % 3 == 0 else "alone", {"alone"}),
    "memo": (lambda p, s: f"limps since accident {p}" if p < 5 else "nothing", {"nothing"}),
    "checked_by": (lambda p, s: ("Xenia", "Yusuf")[s % 2], set()),
    "country": (lambda p, s: COUNTRIES[p], {"New Zealand", "Peru", "Chad"}),
    "glasses": (lambda p, s: ("yes", "no")[s % 2], {"yes", "no"}),
    "camera_name": (lambda p, s: ("Pixel Pro", "SM-G991B")[p % 2], {"Pixel Pro", "SM-G991B"}),
    "kiosk_id": (lambda p, s: f"{s % 2}", {"0", "1"}),
    "taken": (lambda p, s: f"2024-03-0{s % 2 + 1}", {"2024-03-01", "2024-03-02"}),
    "race": (lambda p, s: ("Mixed", "Quill")[p % 2], {"Mixed", "Quill"}),
    "age": (lambda p, s: f"{20 + p}", {"under 30", "30 to under 67", "67 and over"}),
}


def shown_values(result, attribute):
    """Return the values that the pages read, but for pseudonyms."""
    points = result._results.operating_points
    values = set(points.loc[points["attribute"] == attribute, "group"])
    return {one for one in values - {"all", "mixed"} if not shared_output.PSEUDONYM.fullmatch(one)}


@cache
def all_text(result):
    tables = (table.to_csv() for own in result._audits() for table in own._results.tables.values())
    return json.dumps(result.summary) + repr(result) + "".join(tables)


@pytest.fixture(scope="module")
def both():
    """One study with the defaults, and with names."""
    rng, person = np.random.default_rng(0), np.repeat(np.arange(48), 4)
    table = pd.DataFrame({"identity": [NAMES[p].replace(" ", "_") for p in person]})
    table["group"] = np.array(["North", "South"] * 22 + ["Tiny"] * 3 + ["Dr Lonely"])[person]
    for name, (value, _) in COLUMNS.items():
        table[name] = [value(p, row % 4) for row, p in enumerate(person)]
    table["given"], table["family"] = zip(*(NAMES[p].split() for p in person), strict=True)
    table["phone"] = 447946123000 + person
    vectors = rng.normal(size=(48, 16))[person] + rng.normal(size=(192, 16)) * 0.8
    keys = QUICK | {"report_by": [*COLUMNS, ["family", "given"], ["group", "glasses"]]}
    keys |= {"bins": {"age": [30, 67]}, "explain_by": ["phone", "memo"], "impostors": "any"}
    keys |= {"search": {"gallery_sizes": [10]}, "gate": {"max_fmr_ratio": 2}}
    return [evenface.measure(table, vectors, report=r, **keys) for r in ({}, {"anonymise": False})]


@pytest.mark.parametrize("column", COLUMNS)
def test_a_value_is_shown_only_if_it_is_a_category(both, column):
    assert shown_values(both[0], column) == COLUMNS[column][1]


def test_groups_and_crossings_of_one_person_get_pseudonyms(both):
    assert shown_values(both[0], "group") == {"North", "South", "Tiny"}
    assert shown_values(both[0], "family, given") == set()
    expected = {f"{group} {one}" for group in ("North", "South", "Tiny") for one in ("yes", "no")}
    assert shown_values(both[0], "group, glasses") == expected


@pytest.mark.parametrize("secret", ["Lonely", "44794612", "limps", "example.org", "Bruno"])
def test_nothing_that_the_pages_read_holds_it(both, secret):
    assert [secret in all_text(result) for result in both] == [False, True]


@pytest.mark.parametrize("name", ["operating_points", "metrics", "fmr_matrix", "identification"])
def test_no_number_changes(both, name):
    traces = both[0].pseudonyms.set_index("pseudonym")["name"].to_dict()
    tables = (result._results.tables[name].replace(traces) for result in both)
    shown, named = (sorted(table.to_csv(index=False).splitlines()) for table in tables)
    assert shown == named


def scores(rng):
    same, a = np.arange(2000) % 2, rng.integers(0, 48, 2000)
    b = np.where(same, a, (a + rng.integers(1, 48, 2000)) % 48)
    table = pd.DataFrame({"identity_a": np.array(NAMES)[a], "identity_b": np.array(NAMES)[b]})
    return table.assign(same=same, score=rng.normal(0.15 + 0.47 * same, 0.12)), a


@pytest.mark.parametrize("identities", [True, False])
def test_a_column_of_pairs_may_be_one_sides(identities):
    """The impostors who tried an account do not share its name."""
    table, owner = scores(rng := np.random.default_rng(0))
    table = table.assign(claimed=[f"k{p}" for p in owner], lens=rng.choice(["wide", "tele"], 2000))
    table["country"] = [f"Land Of {p // 3}" for p in owner]
    table["desk"] = rng.choice(["Xenia Young", "kiosk"], 2000)
    table = table if identities else table.drop(columns=["identity_a", "identity_b"])
    result = evenface.measure(table, report_by=["claimed", "lens", "country", "desk"], **QUICK)
    assert shown_values(result, "claimed") == set()
    assert shown_values(result, "lens") == {"wide", "tele"}
    assert len(shown_values(result, "country")) == 16
    assert identities or shown_values(result, "desk") == {"kiosk"}


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_systems_does_not_matter(order):
    table, _ = scores(rng := np.random.default_rng(0))
    table["desk"] = rng.choice(["ada quill", "kiosk"], 2000)
    table.loc[(table["desk"] != "kiosk") & (table["same"] == 1), "score"] -= 0.25
    lists = [table.drop(columns=["identity_a", "identity_b"]), table][::order]
    systems = {f"v{number}": {"pairs": own} for number, own in enumerate(lists)}
    keys = QUICK | {"report_by": ["desk"], "report": {"anonymise": True}}
    result = evenface.measure(systems=systems, **keys)
    assert "ada quill" not in json.dumps(result.summary)
    with_identities = result.summary["studies"][::order][1]
    assert re.search("desk 'value [A-Z2-7]{8}'", with_identities["answers"]["who"])


def test_the_commands_report_names_nobody(tmp_path):
    table, _ = simulate_people(tmp_path, ["North", "South"], people=12, photos=3)
    names = [name.replace(" ", "_") for name in NAMES[:24]]
    table["identity"] = np.repeat(names, 3)
    table["path"] = [f"/srv/kyc/{name}/{row}.jpg" for row, name in enumerate(table["identity"])]
    table.loc[:2, "group"] = "Dr Lonely"
    table.loc[3, "group"] = "South"  # a note that quotes a name
    table.to_csv(tmp_path / "people.csv", index=False)
    config = {"calibrators": ["beta"], "target_fmr": [0.1], "resamples": 100}
    config["datasets"] = {
        "d": EMBEDDINGS | {"folds": 2, "population": {"North": 1, "South": 1, "Dr Lonely": 0}}
    }
    snakemake(tmp_path, config)
    results, secrets = tmp_path / "results", [*names, "/srv/kyc", "Lonely"]
    assert shared_output.leaks(shared_output.files(results), secrets) == {}
    assert shared_output.leaks([results / "d/external/worst_errors.csv"], names)
    assert "Dr Lonely" in (results / "pseudonyms.csv").read_text()
    assert planned(tmp_path, config) == {}  # the notes that were kept have both their wordings


def test_the_config_from_init_shows_the_demos_faces_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(tmp_path, people=4, photos=2)
    init.run(file := tmp_path / "written.yaml")
    config = yaml.safe_load(file.read_text()) | {"models": study.config["models"]}
    config["datasets"]["staff"] = study.dataset | {"calibrators": []}

    def with_faces():
        printed = snakemake(tmp_path, config, "--dry-run", "--summary")
        return set(re.findall(r"results/(\w+)/work/face_sheets", printed))

    assert with_faces() == {"demo", "painted"}
    config["report"]["show_faces"] = True
    assert with_faces() == {"demo", "painted", "staff"}


def test_photos_that_a_job_unpacks_from_the_users_file_are_not_shown():
    config = check_config({"datasets": {"d": {"format": "insightface_bin", "pairs": "my.bin"}}})
    assert not config.shows_faces("d")
