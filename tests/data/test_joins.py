"""`people`, `labels`, `identity_pattern` and `matrix` give what one joined table gives."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evenface
from evenface.config.load import check_config, load_config
from evenface.data.formats import read_dataset
from evenface.errors import InputError
from tests.data.formats.trees import read

PATTERN = "^([^/]+)/"
PEOPLE = pd.DataFrame({"identity": [f"p{n}" for n in range(12)], "group": ["north", "south"] * 6})
PHOTOS = PEOPLE.loc[PEOPLE.index.repeat(3)].reset_index(drop=True)
PHOTOS["path"] = PHOTOS["identity"] + "/" + PHOTOS.index.astype(str) + ".jpg"
RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(12, 16)).repeat(3, axis=0) + RNG.normal(size=(36, 16))
MATRIX = VECTORS @ VECTORS.T
A, B = np.array([*combinations(range(36), 2)]).T
WHOLE = pd.concat(
    [
        PHOTOS.iloc[rows].add_suffix(side).reset_index(drop=True)
        for rows, side in [(A, "_a"), (B, "_b")]
    ],
    axis=1,
).assign(same=(A // 3 == B // 3).astype(int), score=MATRIX[A, B])
PATHS = ["path_a", "path_b"]


@pytest.fixture
def pairs(tmp_path):
    """Save each data frame, and return the pairs of the data set that has those files."""

    def read_saved(format="scores", **keys):
        for key, value in keys.items():
            if isinstance(value, pd.DataFrame):
                keys[key] = tmp_path / f"{key}.csv"
                value.to_csv(keys[key], index=False)
        return read(format, **keys, folds=2).pairs

    return read_saved


def test_people_by_identity_and_by_pattern(pairs):
    expected = pairs(pairs=WHOLE)
    people = PEOPLE[::-1].rename(columns={"identity": "Subject"}).assign(name="Ann")
    keys = {"people": pd.concat([people, people[:2]]), "columns": {"identity": "Subject"}}
    assert pairs(pairs=WHOLE.drop(columns=["group_a", "group_b"]), **keys) == expected
    assert pairs(pairs=WHOLE[[*PATHS, "score"]], identity_pattern=PATTERN, **keys) == expected


def test_a_table_of_photos_takes_them_too_and_no_further_column(tmp_path):
    PHOTOS[["path"]].to_csv(tmp_path / "t.csv", index=False)
    PEOPLE.assign(name="Ann").to_csv(tmp_path / "p.csv", index=False)
    files = {"table": tmp_path / "t.csv", "people": tmp_path / "p.csv", "embeddings": VECTORS}
    photos = read("embeddings", **files, identity_pattern=PATTERN, folds=2).photos
    assert [list(photo[:3]) for photo in photos] == PHOTOS[
        ["path", "identity", "group"]
    ].values.tolist()
    assert not photos[0].columns


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"people": PEOPLE[1:]}, r"lacks 1 of the 12 people .*'p0'.*confirm: \[unlisted_people"),
        ({"people": PEOPLE.assign(identity=range(12))}, "lacks 12 of the 12 .* from both.$"),
        ({"people": pd.concat([PEOPLE, PEOPLE[:1].assign(group="x")])}, "row 14: 'p0' has the"),
        ({"pairs": WHOLE.assign(group_a="x")}, "row 2: the group_a is 'x', but .* gives 'north'"),
        ({"group_by": ["sex"]}, "No file .* 'sex'.*people.csv has: identity, group"),
        ({"columns": {"fold": "split"}}, "No file .* 'split'"),
        ({"identity_pattern": r"^(p\d)/"}, "finds no identity in the path 'p10/30.jpg'"),
        ({"identity_pattern": "(p)(.)"}, "2 groups"),
        ({"identity_pattern": "(p"}, "no regular expression"),
        ({"pairs": WHOLE[["same", "score"]], "identity_pattern": ""}, "joined by identity"),
    ],
)
def test_people_who_do_not_fit(pairs, keys, message):
    usual = {"pairs": WHOLE[[*PATHS, "score"]], "people": PEOPLE, "identity_pattern": PATTERN}
    with pytest.raises(InputError, match=message):
        pairs(**usual | keys)


def test_a_confirmed_stranger_is_in_no_group(pairs):
    scores = WHOLE.drop(columns=["group_a", "group_b"])
    listed = pairs(pairs=scores, people=PEOPLE[1:], confirm=["unlisted_people"])
    assert listed.group.count("unknown") == (WHOLE["identity_a"] == "p0").sum()


def test_labels_by_paths_in_any_order_or_by_row(pairs, tmp_path):
    expected, labels = pairs(pairs=WHOLE), WHOLE.drop(columns="score")
    turned = labels.rename(columns=lambda name: name.replace("_a", "_B").replace("_b", "_a"))
    for table in labels, turned:
        shuffled = table.sample(frac=1, random_state=0)
        assert pairs(pairs=WHOLE[[*PATHS, "score"]], labels=shuffled) == expected
    np.save(tmp_path / "s.npy", WHOLE["score"])
    assert pairs(pairs=tmp_path / "s.npy", labels=labels) == expected
    for columns in [*PATHS, "same"], ["same", *PATHS], ["same"]:
        WHOLE[columns].to_csv(tmp_path / "trials", sep=" ", header=False, index=False)
        assert pairs(pairs=WHOLE.drop(columns="same"), labels=tmp_path / "trials") == expected


def test_labels_that_do_not_fit(pairs):
    scores, labels = WHOLE[[*PATHS, "score"]], WHOLE[[*PATHS, "same"]]
    twice = pd.concat([labels, labels[:1].assign(same=0)])
    for keys, message in [
        ({"pairs": scores[2:]}, r"lacks 2 of the 630 .*\(row 2\).*unscored_pairs"),
        ({"labels": labels[2:]}, r"lacks 2 of the 630 .*\(row 2\).*unlabelled_pairs"),
        ({"labels": labels[["same"]][1:]}, "630 scores and .* 629 labels"),
        ({"labels": twice}, "row 632: row 2 labels the same pair otherwise"),
        (
            {"labels": labels.assign(path_a="x" + labels["path_a"])},
            "No pair .* Spell their paths alike",
        ),
        ({"labels": labels.assign(same="?")}, r"labels.csv, row 2: same is '\?'"),
    ]:
        with pytest.raises(InputError, match=message):
            pairs(**{"pairs": scores, "labels": labels} | keys)
    listed = pairs(
        pairs=scores[2:], labels=labels[:-1], confirm=["unscored_pairs", "unlabelled_pairs"]
    )
    assert len(listed) == 629
    assert listed.same[~listed.scored].tolist() == [True, True]


def test_a_matrix_in_each_form(pairs, tmp_path):
    def scores(matrix):
        listed = pairs(matrix=matrix, table=PHOTOS)
        return sorted((*sorted(pair[:2]), pair.same, round(pair.score, 9)) for pair in listed)

    expected = sorted(
        (*sorted(row[:2]), row[2], round(row[3], 9))
        for row in WHOLE[[*PATHS, "same", "score"]].values.tolist()
    )
    for matrix in MATRIX, np.triu(MATRIX), np.tril(MATRIX, -1):
        np.save(tmp_path / "m.npy", matrix)
        assert scores(tmp_path / "m.npy") == expected
    np.savetxt(tmp_path / "m.txt", MATRIX, header="by our system")
    named = pd.DataFrame(MATRIX, PHOTOS["path"], PHOTOS["path"])
    named.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(tmp_path / "named.csv")
    pd.DataFrame(MATRIX).to_csv(tmp_path / "numbered.csv")
    pd.DataFrame(MATRIX).to_csv(tmp_path / "header.csv", index=False, sep=";", decimal=",")
    named.to_parquet(tmp_path / "m.parquet")
    np.savez(tmp_path / "m.npz", MATRIX)
    for name, half in ("upper", np.tri(36) == 0), ("lower", np.tri(36, k=-1) == 1):
        pd.DataFrame(MATRIX).where(half).to_csv(tmp_path / name, header=False, index=False)
    texts = "m.txt", "named.csv", "numbered.csv", "header.csv", "upper", "lower"
    for name in (*texts, "m.parquet", "m.npz"):
        assert scores(tmp_path / name) == expected, name
    named.add_prefix("x").to_csv(tmp_path / "named.csv")
    with pytest.raises(InputError, match="neither the paths"):
        scores(tmp_path / "named.csv")
    with pytest.raises(InputError, match=r"\(36, 16\), and .* has 36 rows"):
        scores(VECTORS)


def test_frames_and_arrays_stand_in_for_the_files():
    keys = {"folds": 2, "calibrators": [], "target_fmr": [0.1], "resamples": 100}
    expected = evenface.measure(WHOLE, **keys).pairs
    named = pd.DataFrame(MATRIX, PHOTOS["path"], PHOTOS["path"])[::-1]
    for table, more in [
        (PHOTOS, {"matrix": MATRIX}),
        (PHOTOS[["path"]], {"matrix": named, "identity_pattern": PATTERN, "people": PEOPLE}),
        (WHOLE["score"].to_numpy(), {"labels": WHOLE.drop(columns="score")}),
        (WHOLE.drop(columns="same"), {"labels": WHOLE["same"] == 1}),
    ]:
        pd.testing.assert_frame_equal(evenface.measure(table, **keys, **more).pairs, expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"matrix": "m.npy"}, "both `matrix` and `table`"),
        ({"pairs": "s.csv", "table": "p.csv"}, "goes under `people`"),
        ({"genuine": "g", "impostor": "i", "labels": "l"}, "`labels` is for"),
        ({"pairs": "s.csv", "people_header": ["identity"]}, "is for `people`"),
    ],
)
def test_keys_that_do_not_go_together(keys, message):
    with pytest.raises(InputError, match=message):
        check_config({"datasets": {"d": {"format": "scores", **keys}}})


@pytest.fixture
def case(shared_data, monkeypatch):
    def read_case(name, **keys):
        monkeypatch.chdir(shared_data.parent / "cases" / name)
        return read_dataset(load_config(["study.yaml"], {"datasets": {"d": keys}}).datasets["d"])

    return read_case


WORDS = ("imposter", "nontarget", "nonmated", "non-match", "different")
EXPORTS = ("pipes.txt", "r-write-table.txt", "scores.csv.gz", "scores.parquet", "scores.jsonl")


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *(("same-in-other-words", {"pairs": f"{word}.csv"}) for word in WORDS),
        *(("table-exports", {"pairs": file}) for file in EXPORTS),
        ("percent-scores", {}),
        ("labels-in-second-file", {"labels": "trials.txt"}),
        ("labels-in-second-file", {"labels": "trials.txt", "pairs": "scores.npy", "header": None}),
    ],
)
def test_the_cases_of_one_list(case, name, keys):
    listed = case(name, **keys).pairs
    assert (len(listed), listed.same.sum()) == (272, 72)
    assert round(roc_auc_score(listed.same, listed.score), 6) == 0.988681


def test_the_case_of_groups_in_a_second_table(case):
    listed = case("groups-in-second-table", people="people.tsv").pairs
    for group, expected in {"north": (130, 0.999113), "south": (142, 0.975891)}.items():
        of_group = listed[listed.group.holds(group)]
        assert (len(of_group), round(roc_auc_score(of_group.same, of_group.score), 6)) == expected


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("table-exports", {}, "encoding is not UTF-8"),
        ("table-exports", {"pairs": "excel-1252.csv"}, "encoding is not UTF-8"),
        ("blank-lines-dropped", {}, r"mated.txt, row 3: empty lines .*\(99 in all\)"),
        ("bad-cell-hides-cause", {}, r"people.csv, row \d+: '\?' in the column 'tilt'"),
        ("two-score-files", {}, "`genuine` and `impostor`"),
    ],
)
def test_the_cases_that_stop(case, name, keys, message):
    with pytest.raises(InputError, match=message):
        case(name, **keys)
