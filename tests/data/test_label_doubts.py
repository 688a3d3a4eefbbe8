"""Groups and identities that do not mean what they would be taken for, and real ones like them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from evenface.config.load import load_config
from evenface.data.breakdown_settings import breakdowns
from evenface.data.doubts import UnconfirmedError
from evenface.data.formats import read_dataset
from evenface.data.records import Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import sheet_from_frame
from evenface.errors import InputError
from evenface.facial_hair.beard_table import read_beard_areas
from tests.data.formats.trees import read, touch

PERSON = np.arange(72) // 3
NAMES = np.array([f"Ann Lee {person}" for person in PERSON], dtype=object)
GROUP = np.repeat(["north", "south", "west"], 24).astype(object)
WEST = GROUP == "west"
RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(24, 16))[PERSON] + RNG.normal(size=(72, 16)) / 2


def vectors(table, **keys):
    return read("embeddings", table=sheet_from_frame(table, "t"), embeddings=VECTORS, **keys)


def scores(table, **keys):
    a, b = np.triu_indices(len(table), 1)
    a, b = (side[GROUP[a] == GROUP[b]] for side in (a, b))
    sides = [table.iloc[rows].add_suffix(end) for rows, end in ((a, "_a"), (b, "_b"))]
    pairs = pd.concat([side.reset_index(drop=True) for side in sides], axis=1)
    pairs["score"] = (VECTORS[a] * VECTORS[b]).sum(axis=1)
    return read("scores", pairs=sheet_from_frame(pairs, "t"), folds=2, **keys)


@pytest.fixture(params=[vectors, scores])
def study(request):
    def with_columns(keys=(), **columns):
        table = pd.DataFrame({"identity": NAMES, "group": GROUP} | columns).dropna(axis=1)
        return request.param(table, **dict(keys))

    return with_columns


def groups(dataset):
    return {group for _, group in dataset.people()}


def stop(study, keys=(), **columns):
    with pytest.raises(UnconfirmedError) as caught:
        study(keys, **columns)
    return caught.value.stop.name


@pytest.mark.parametrize("word", ["None", "nan", "NaN", "NULL", "N/A", "<NA>", "?", "-", "Unknown"])
def test_a_word_for_a_missing_value_is_unknown(study, word):
    labels = np.where(WEST, word, GROUP)
    dataset = study(group=labels)
    assert groups(dataset) == {"north", "south", "unknown"}
    assert "whose group is blank or unknown" in " ".join(dataset.notes)
    joined = study({"group_by": ["sex", "group"]}, group=labels, sex="f")
    assert groups(joined) == {"f north", "f south", "unknown"}
    keys = {"report_by": ["site"]}
    values = breakdowns(study(keys, site=labels), DatasetSettings(format="scores", **keys))
    assert set(values["site"]) == {"north", "south", "unknown"}


@pytest.mark.parametrize("word", ["NA", "Nan"])
def test_a_word_that_may_be_a_name_needs_the_users_word(study, word):
    labels = np.where(WEST, word, GROUP)
    assert stop(study, group=labels) == "na_is_a_label"
    assert stop(study, {"group_by": ["sex", "group"]}, group=labels, sex="f") == "na_is_a_label"
    assert stop(study, {"report_by": ["site"]}, site=labels) == "na_is_a_label"
    for confirm, expected in ("na_is_a_label", word), ("na_is_missing", "unknown"):
        keys = {"confirm": [confirm], "report_by": ["site"]}
        dataset = study(keys, group=labels, site=labels)
        values = breakdowns(dataset, DatasetSettings(format="scores", **keys))["site"]
        assert groups(dataset) == set(values) == {"north", "south", expected}


@pytest.mark.parametrize(
    ("column", "word", "others", "expected"),
    [
        ("glasses", "None", GROUP, "None"),
        ("extra", "none", GROUP, "none"),
        ("race", "none", GROUP, "unknown"),
        ("mark", "-", "+", "-"),
        ("floor", "NA", (PERSON % 3).astype(str), "unknown"),
    ],
)
def test_a_column_may_show_what_a_word_means(study, column, word, others, expected):
    keys = {"report_by": [column]}
    dataset = study(keys, **{column: np.where(WEST, word, others)})
    assert breakdowns(dataset, DatasetSettings(format="scores", **keys))[column][-1] == expected


def test_folders_of_unknown_groups_and_of_people_numbered_anew(tmp_path):
    photos = [f"{group}/{group}{n}/1.jpg" for group in ("a", "None") for n in range(3)]
    assert groups(read("folders", images=touch(tmp_path / "1", photos))) == {"a", "unknown"}
    photos = [f"{group}/00{n}/1.jpg" for group in "ab" for n in range(3)]
    with pytest.raises(InputError, match=r"3 of the 3 identities .* numbered anew"):
        read("folders", images=touch(tmp_path / "2", photos))


@pytest.mark.parametrize(
    "word", ["N/A", "NA", "None", "nan", "UNKNOWN", "?", "-1", "Nan", "1.23457E+15"]
)
def test_people_who_are_not_known_are_not_one_person(study, word):
    identity = np.where(PERSON > 18, word, NAMES)
    assert stop(study, identity=identity) == "odd_identity"


@pytest.mark.parametrize("name", ["Nan", "Na", "0", "-1", "Nana", "Nullah"])
def test_one_person_may_have_such_a_name(study, name):
    assert (name, "west") in study(identity=np.where(PERSON == 23, name, NAMES)).people()


@pytest.mark.parametrize("spelt", ["ann lee 0", "Ann_Lee_0", "AnnLee0", "Ann-Lee 0", "Ann Lee 0.0"])
def test_one_name_in_two_spellings(study, spelt):
    identity = np.r_[[spelt], NAMES[1:]]
    assert stop(study, identity=identity) == "alike_identities"
    assert len(study({"confirm": ["alike_identities"]}, identity=identity).people()) == 25


def test_names_that_only_look_alike_are_different_people(study):
    names = ["1_11", "11_1", "111", "1-11", "007", "7", "-7", "70", "7.5", *map(str, range(20, 35))]
    assert len(study(identity=np.array(names)[PERSON]).people()) == 24


def test_people_in_several_groups(study):
    assert stop(study, identity=PERSON % 8) == "people_across_groups"
    assert stop(study, identity=np.where(WEST, PERSON - 11, PERSON)) == "people_across_groups"
    assert stop(study, group=np.tile(["day", "day", "night"], 24)) == "people_across_groups"
    study({"confirm": ["people_across_groups"]}, identity=PERSON % 8)
    stray = study(group=np.r_[["south"], GROUP[1:]])
    assert "Identities under more than one group: 1 " in " ".join(stray.notes)
    study(group=np.where(np.arange(72) % 3, GROUP, ""))


@pytest.mark.parametrize(("name", "values"), [("Race", GROUP), ("herkunft", GROUP), ("sex", WEST)])
def test_a_column_of_groups_under_another_name(name, values):
    table = pd.DataFrame({"identity": NAMES, name: values})
    with pytest.raises(InputError, match=rf"`group_by: \[{name.lower()}\]`, or `group_by: \[\]`"):
        scores(table)
    with pytest.raises(InputError, match=rf"`group_by: \[{name.lower()}\]`"):
        vectors(table.assign(group=""))
    assert groups(scores(table, group_by=[])) == groups(scores(table, report_by=[name]))


def test_scores_may_simply_have_no_groups():
    table = pd.DataFrame({"identity": NAMES, "split": GROUP, "quality": PERSON, "sex": "f"})
    assert groups(scores(table)) == {"unknown"}


def test_mixed_may_mark_impostors_across_groups():
    same = np.arange(300) % 3 == 0
    group = np.where(np.arange(300) % 3 == 1, "mixed", np.repeat(["a", "b"], 150))
    table = pd.DataFrame({"score": RNG.normal(3 * same), "same": same, "group": group})
    assert groups(read("scores", pairs=sheet_from_frame(table, "t"))) == {"a", "b", "mixed"}


ROLES = {"roles": {"column": "kind", "enrolment": ["passport"], "probe": ["selfie"]}}
KIND = np.tile(["passport", "selfie", "selfie"], 24)


def test_photos_that_roles_would_leave_out(study):
    last = np.arange(72) == 71
    assert stop(study, ROLES, kind=np.where(last, "selfi", KIND)) == "without_role"
    assert (
        stop(study, ROLES, kind=np.where(WEST & (KIND == "selfie"), "live", KIND)) == "without_role"
    )
    for other in "cctv", "selfie2", "old selfie":
        study(ROLES, kind=np.where(last, other, KIND))


def test_folds_that_follow_the_groups():
    same, group = np.arange(600) % 2, np.repeat(["a", "b", "c"], 200)
    table = pd.DataFrame({"score": RNG.normal(3 * same), "same": same, "group": group})

    def with_folds(fold, **keys):
        pairs = sheet_from_frame(table.assign(fold=fold), "t")
        return read("scores", pairs=pairs, calibrators=["beta"], **keys)

    for fold in group, np.arange(600) // 100:
        with pytest.raises(UnconfirmedError, match="`fold` follows the groups"):
            with_folds(fold)
        with_folds(fold, confirm=["folds_by_group"])
    with_folds(np.arange(600) // 2 % 3)


def test_a_beard_area_under_a_misspelt_path(tmp_path):
    (tmp_path / "b.csv").write_text("path,beard_area\na/1.jpg,clean_shaven\nA/2.png,clean_shaven")
    photos = [Photo(f"a/{n}.jpg", "a", "x") for n in (1, 2)]
    with pytest.raises(InputError, match=r"has A/2\.png, and the data set a/2\.jpg"):
        read_beard_areas(tmp_path / "b.csv", photos)


@pytest.fixture
def case(shared_data, monkeypatch):
    def read_case(name, config="study.yaml"):
        monkeypatch.chdir(shared_data.parent / "cases" / name)
        return read_dataset(load_config([config]).datasets["d"])

    return read_case


@pytest.mark.parametrize(
    ("name", "config", "message", "clean"),
    [
        ("group-called-mixed", "study", r"row \d+: 'mixed' .* 'Mixed' will do", "clean"),
        ("group-column-not-found", "study", r"`group_by: \[race\]`", "clean"),
        ("identity-slips", "study", "'N/A' .* 15 in all", "clean"),
        ("identity-slips", "word", "'unknown' .* 15 in all", "clean"),
        ("identity-slips", "case", "'South_000', 'south_000' differ only in case", "case_clean"),
        ("same-ids-in-two-groups", "study", "30 of the 30 identities.*numbered anew", "clean"),
    ],
)
def test_the_cases_that_stop(case, name, config, message, clean):
    with pytest.raises(InputError, match=message):
        case(name, f"{config}.yaml")
    assert len(groups(case(name, f"{clean}.yaml"))) > 1


def test_the_cases_that_are_resolved(case):
    assert case("missing-word-as-group").pairs == case("missing-word-as-group", "clean.yaml").pairs
    counts = Counter(case("missing-group-as-text").pairs.group)
    assert (counts.keys(), counts["unknown"]) == ({"north", "south", "unknown"}, 160)


def test_real_labels_pass(shared_data):
    rfw = read("scores", pairs=shared_data / "rfw/scores_with_identities.csv")
    assert "Identities under more than one group: 13 " in " ".join(rfw.notes)


@pytest.mark.parametrize("word", ["Not stated", "#REF!", "(Missing)"])
def test_further_words_for_a_missing_group(study, word):
    assert groups(study(group=np.where(WEST, word, GROUP))) == {"north", "south", "unknown"}


def test_a_negative_code_may_be_a_missing_group(study):
    codes = np.repeat(["0", "1", "-1"], 24)
    assert stop(study, group=codes) == "na_is_a_label"
    assert groups(study({"confirm": ["na_is_missing"]}, group=codes)) == {"0", "1", "unknown"}
    assert groups(study(group=np.where(WEST, "-1", "1"))) == {"-1", "1"}


@pytest.mark.parametrize("spellings", [("East Asian", "East_Asian"), ("1", "1.0"), ("x", "x.")])
def test_one_group_in_two_spellings(study, spellings):
    with pytest.raises(InputError, match="differ only in case, spacing"):
        study(group=np.repeat([*spellings, "west"], 24))


@pytest.mark.parametrize(
    ("usual", "typed"), [("60+", "\uff16\uff10\uff0b"), ("\u30ac", "\uff76\uff9e")]
)
def test_one_group_in_two_widths(study, usual, typed):
    assert groups(study(group=np.repeat([usual, typed, "west"], 24))) == {usual, "west"}


def test_numbers_that_lost_their_zeros_in_some_rows(study):
    identity = [f"{person:0{3 if row % 3 else 1}}" for row, person in enumerate(PERSON + 1)]
    assert stop(study, identity=identity) == "alike_identities"


def test_groups_that_are_asked_for_and_all_missing(study):
    with pytest.raises(InputError, match=r"No row of t .*\(race\).*`group_by: \[\]`"):
        study({"group_by": ["race"]}, race="N/A")


def test_a_bad_cell_of_a_column_with_bins_is_named_with_its_row(study):
    keys = {"report_by": ["age"], "bins": {"age": [30]}}
    with pytest.raises(InputError, match=r"t, row \d+: bins: 'about 20' in the column 'age"):
        study(keys, age=np.where(PERSON == 3, "about 20", "35"))
