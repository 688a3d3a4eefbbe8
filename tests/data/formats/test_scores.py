import random
from collections import Counter, defaultdict

import pandas as pd
import pytest

from evenface.errors import InputError
from tests.data.formats.trees import read, write

ROWS = ["80.5,1,A,0", "12,0,A,0", "70.25,1,B,1", "-0.5,0,B,1"]


def scores(folder, *rows, header="score,same,group,fold", **settings):
    return read("scores", pairs=write(folder / "scores.csv", [header, *rows]), **settings)


def folds_of_people(pairs):
    found = defaultdict(set)
    for pair in pairs:
        found[pair.identity_a].add(pair.fold)
        found[pair.identity_b].add(pair.fold)
    return found


@pytest.mark.parametrize("name", ["scores_balanced34.csv", "scores_balanced50.csv"])
def test_real_rfw_scores(shared_data, name):
    dataset = read("scores", pairs=shared_data / "rfw" / name)
    rows = [[pair.group_a, pair.fold, pair.same, pair.score] for pair in dataset.pairs]
    expected = pd.read_csv(shared_data / "rfw" / name, float_precision="round_trip")
    assert rows == expected.to_numpy().tolist()
    assert dataset.notes == []


def test_decimal_commas_and_words_for_same(tmp_path):
    rows = ["80,5;TRUE;A;0", "1,2E+01;no;A;0,0", "70,25;1,000e+00;B;1", "\N{MINUS SIGN}0,5;0,0;B;1"]
    pairs = scores(tmp_path, *rows, header="Score;Same;Group;Fold").pairs
    assert pairs == scores(tmp_path, *ROWS).pairs
    assert [pair[6:] for pair in pairs] == [(1, 1, 80.5), (0, 1, 12), (1, 2, 70.25), (0, 2, -0.5)]


@pytest.mark.parametrize(
    "words", ["client impostor", "pos neg", "Matched Unmatched", "same_person different_person"]
)
def test_full_width_marks_and_further_words_for_same(tmp_path, words):
    same, different = words.split()
    point, minus = "\N{FULLWIDTH FULL STOP}", "\N{FULLWIDTH HYPHEN-MINUS}"
    rows = [f"80{point}5,{same},A,0", f"12,{different},A,0", f"70{point}25,{same},B,1"]
    rows.append(f"{minus}0{point}5,{different},B,1")
    assert scores(tmp_path, *rows).pairs == scores(tmp_path, *ROWS).pairs


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("inf,1,A,0", "row 6: the score 'inf' is not a finite number"),
        ("error,1,A,0", "row 6: the score 'error' is not a finite number.*`failed_scores`"),
        ('"1,234",1,A,0', "row 6: the score '1,234' has a comma, and '80.5' in row 2 a point"),
        ("80,5,1,A,0", "row 6: it has 5 cells"),
        ("80,2,A,0", "row 6: same is '2'"),
        ("80,-1,A,0", "row 6: same is -1 here and 0 in row 3"),
        ("80,1,A,nan", "row 6: the fold is 'nan'"),
        ("80,1,A,", "row 6: the fold is empty"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        scores(tmp_path, *ROWS, row)


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="may mark decimals or thousands"):
        scores(tmp_path, '"1,234",1,A,1', "900,0,A,1")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:2], "If the column `fold` holds one value"),
        (ROWS[::2], "has no impostor pairs"),
        ([*ROWS, "-1,1,A,2"], "fold 3 of 3 has no pair with a score"),
        ([f"{n % 2},{n % 2},A,{n}" for n in range(101)], "101 folds, and the limit is 100"),
        (ROWS[:3], r"impostor pairs \(1\) all lie in one fold"),
    ],
)
def test_a_list_that_cannot_be_cross_validated(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        scores(tmp_path, *rows, failed_scores=[-1])


def test_distances_are_recognised(tmp_path):
    rows = [f"{2 - n % 2 + n / 100},{n % 2},A,{n // 20}" for n in range(40)]
    with pytest.raises(InputError, match=r"look like distances.*`higher_is_same: false`"):
        scores(tmp_path, *rows)
    assert scores(tmp_path, *rows, higher_is_same=False).pairs[0].score == 2
    with pytest.raises(InputError, match="look like similarities"):
        scores(tmp_path, *ROWS * 10, higher_is_same=False)


def test_failed_scores_stay_in_the_list_without_a_score(tmp_path):
    rows = [*ROWS[:3], "3,0,B,1", "-1.0,1,B,1"]
    with pytest.raises(InputError, match=r"set `failed_scores: \[-1\]`"):
        scores(tmp_path, *rows)
    dataset = scores(tmp_path, *rows, failed_scores=[-1])
    assert [pair.score for pair in dataset.pairs] == [80.5, 12, 70.25, 3, None]


def test_each_side_has_its_own_group_and_further_columns(tmp_path):
    header = "similarity,same,fold,race_a,race_b,sex,age_a,age_b,site"
    rows = [f"{same},{same},{fold},X,Y,f,20,3{fold},s{same}" for fold in (1, 2) for same in (0, 1)]
    settings = {"header": header, "columns": {"score": "similarity"}, "group_by": ["race", "sex"]}
    dataset = scores(tmp_path, *rows, report_by=[["Age", "site"]], **settings)
    assert {pair[4:6] for pair in dataset.pairs} == {("X f", "Y f")}
    assert dataset.pair_columns == {
        "age_a": ["20"] * 4,
        "age_b": ["31", "31", "32", "32"],
        "site_a": ["s0", "s1"] * 2,
        "site_b": ["s0", "s1"] * 2,
    }
    with pytest.raises(InputError, match="no column 'glasses' or 'glasses_a'"):
        scores(tmp_path, *rows, report_by=["glasses"], **settings)


def test_without_folds_or_identities_pairs_are_dealt_evenly_in_any_order(tmp_path):
    rows = [f"{n % 2 + n / 1000},{n % 2},{'AB'[n < 40]}" for n in range(120)]
    dataset = scores(tmp_path, *rows, header="score,same,group", folds=4)
    cells = Counter((pair.group_a, pair.same, pair.fold) for pair in dataset.pairs)
    assert sorted(cells.values()) == [5] * 8 + [10] * 8
    assert "split into 4 by pair" in dataset.notes[0]
    backwards = scores(tmp_path, *rows[::-1], header="score,same,group", folds=4)
    assert backwards.pairs[::-1] == dataset.pairs


def test_people_who_can_be_kept_apart_are(tmp_path):
    rows = [f"{same},{same},A,p{n},p{n ^ (1 - same)}" for n in range(40) for same in (0, 1)]
    dataset = scores(tmp_path, *rows, header="score,same,group,identity_a,identity_b", folds=5)
    assert all(len(folds) == 1 for folds in folds_of_people(dataset.pairs).values())
    assert Counter(pair.fold for pair in dataset.pairs) == dict.fromkeys(range(1, 6), 16)
    assert "no identity in two folds" in dataset.notes[0]


def test_where_people_cannot_be_kept_apart_a_pair_follows_one_of_its_two(tmp_path):
    rng = random.Random(0)
    people = [rng.sample(range(40), 2) for _ in range(300)] + [[n, n] for n in range(40)] * 3
    rows = [f"{int(a == b)},{int(a == b)},A,p{a},p{b}" for a, b in people]
    dataset = scores(tmp_path, *rows, header="score,same,group,identity_a,identity_b", folds=5)
    own = folds_of_people(pair for pair in dataset.pairs if pair.same)
    assert all(len(folds) == 1 for folds in own.values())
    assert all(p.fold in own[p.identity_a] | own[p.identity_b] for p in dataset.pairs)
    assert "link too many people" in dataset.notes[0]


CLEAN = [(1, 1, 80.5), (0, 1, 12), (1, 2, 70.25), (0, 2, -0.5)]
BARE = ["80.5 1 A 0", "12 -1 A 0", "70.25 1 B 1", "-0.5 -1 B 1"]
NAMES = ["score", "same", "group", "fold"]


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (["score same group fold", *BARE], ()),
        (["# score same group fold", *BARE], ()),
        (["# score,same,group,fold", *ROWS], ()),
        (["  score  same\tgroup fold ", *(f" {row} ".replace(" ", " \t ") for row in BARE)], ()),
        (['"score" "same" "group" "fold"', *(row.replace("A", '"A"') for row in BARE)], ()),
        (BARE, NAMES),
        (["# made by a matcher", "", *BARE], NAMES),
        (ROWS, NAMES),
        (["sep=,", *ROWS], NAMES),
        ([row.replace(",", ";").replace(".", ",") for row in ROWS], NAMES),
        (["score,same,group,fold", *ROWS], NAMES),
    ],
)
def test_spaces_no_header_and_minus_one(tmp_path, lines, header):
    pairs = read("scores", pairs=write(tmp_path / "s", lines), header=header).pairs
    assert [pair[6:] for pair in pairs] == CLEAN
    assert [pair.group_a for pair in pairs] == list("AABB")


@pytest.mark.parametrize(
    ("lines", "header", "message"),
    [
        (["score same group fold", *BARE, "3 1 0"], (), "row 6: it has 3 cells"),
        (BARE, NAMES[:3], "names 3 columns, but .* 4 values, separated by spaces"),
        (BARE, ["similarity", *NAMES[1:]], "`header` names no column 'score'"),
        (["identity_a,identity_b,score", "a,a,1", "a,,0"], (), "row 3: an identity is empty"),
    ],
)
def test_cells_are_never_guessed(tmp_path, lines, header, message):
    with pytest.raises(InputError, match=message):
        read("scores", pairs=write(tmp_path / "s", lines), header=header)


@pytest.mark.parametrize(
    ("genuine", "impostor", "header"),
    [
        (["0.9", "nan", "8e-1"], ["0.1", "-0.2"], ()),
        (["0,9", "NA", "0,8"], ["0,1", "-0,2"], ()),
        (["0.9", '""', "0.8", " "], ["0.1", "-0.2"], ()),
        (["Score", "0.9", "None", "0.8"], ["score", "0.1", "-0.2"], ()),
        (["a 0.9", "b nan", "c 0.8"], ["d 0.1", "e -0.2"], ["probe", "score"]),
    ],
)
def test_a_file_for_each_class(tmp_path, genuine, impostor, header):
    files = {"genuine": write(tmp_path / "g", genuine), "impostor": write(tmp_path / "i", impostor)}
    pairs = read("scores", header=header, folds=2, **files).pairs
    assert [(p.same, p.score) for p in pairs] == [
        (1, 0.9),
        (1, None),
        (1, 0.8),
        (0, 0.1),
        (0, -0.2),
    ]


def test_empty_lines_among_bare_scores_stop_unless_every_row_has_one(tmp_path):
    genuine, impostor = write(tmp_path / "g", [9, "", " ", 8, ""]), write(tmp_path / "i", [1, 2])
    with pytest.raises(InputError, match=r"g, row 2: empty lines .* \(2 in all\).* write `nan`"):
        read("scores", genuine=genuine, impostor=impostor, folds=2)
    with pytest.raises(InputError, match=r"g, row 1: empty lines .* \(5 in all\)"):
        read("scores", genuine=write(genuine, ["", "", "", 9, 8, "", ""]), impostor=impostor)
    genuine.write_bytes(b"".join(b"%d\r\r\n" % score for score in range(3, 23)))
    assert read("scores", genuine=genuine, impostor=impostor, folds=2).pairs.same.sum() == 20


def test_a_file_with_no_header_may_start_with_failures(tmp_path):
    file = write(tmp_path / "s", ["1,"] * 60 + ["1,9", "1,8", "0,1", "0,2"])
    pairs = read("scores", pairs=file, header=["same", "score"], folds=2).pairs
    assert [pair.score for pair in pairs] == [None] * 60 + [9, 8, 1, 2]
