"""Which rows of two lists are one pair, and the configs and lists that are refused."""

import numpy as np
import pytest

from evenface.config.load import check_config
from evenface.data.matching import ABSENT, match_pairs
from evenface.data.records import Pair, Pairs
from evenface.errors import InputError
from tests.analyses.systems.lists import compare, two_lists

PATHS = ["path_a", "path_b"]


def pair(a, b, same=0):
    return Pair(a, b, "", "", "g", "g", same, 1, 0.5)


@pytest.mark.parametrize("seed", range(20))
def test_every_row_is_matched_once_and_as_often_as_both_lists_allow(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        [pair("x", "y", 1), *(pair(*map(str, row)) for row in rng.integers(4, size=(25, 2)))]
        for _ in range(2)
    )
    rows = match_pairs(Pairs.of(first), Pairs.of(second)).rows
    found = [(first[i][:2], second[j][:2]) for i, j in enumerate(rows) if j != ABSENT]
    assert len(set(rows) - {ABSENT}) == len(found)
    assert all(sorted(ours) == sorted(theirs) for ours, theirs in found)
    for form, matched in (sorted, found), (tuple, [1 for a, b in found if a == b]):
        keys = [[tuple(form(one[:2])) for one in own] for own in (first, second)]
        assert len(matched) == sum(min(own.count(key) for own in keys) for key in set(keys[0]))


def unnamed(table):
    return table.drop(columns=PATHS)


REFUSED = {
    "have 1,600 and 1,599 pairs": lambda old, new: (old, unnamed(new[1:])),
    "pair number 1 has `same` '0' in one and '1'": lambda old, new: (old, unnamed(new[::-1])),
    "both lists are sorted by score": lambda *both: [
        unnamed(own).sort_values(["group", "same", "score"]) for own in both
    ],
    "the identities 'a/0.jpg and q' in one and 'a/0.jpg and r'": lambda *both: [
        unnamed(own).assign(
            identity_a=own["path_a"], identity_b=own["path_a"].where(own["same"] == 1, name)
        )
        for own, name in zip(both, "qr", strict=True)
    ],
    "the pair of a/0.jpg and b/0.jpg has the group": lambda old, new: (old, new.assign(group="c")),
    "one has 'a/0.jpg', and the other 'v2/a/0.jpg'": lambda old, new: (
        old,
        new.assign(path_a="v2/" + new["path_a"]),
    ),
    "system 'v2': .*score": lambda old, new: (old, new.drop(columns="score")),
}


@pytest.mark.parametrize("message", REFUSED)
def test_lists_that_cannot_be_matched_are_refused(message):
    with pytest.raises(InputError, match=message):
        compare(*REFUSED[message](*two_lists()))


def test_rows_that_were_shuffled_within_their_labels_stop():
    old, new = map(unnamed, two_lists())
    new["score"] = new.groupby(["group", "same"])["score"].transform(lambda own: np.roll(own, 1))
    with pytest.raises(InputError, match="their scores are unrelated"):
        compare(old, new)
    result = compare(old, new, v2={"thresholds": [], "confirm": ["unrelated_systems"]})
    assert "Only one of v1 and v2 has `thresholds`" in result.notes[-1]
    assert result.changes["target_fmr"].notna().all()


TWO = {"v1": {"pairs": "old.csv"}, "v2": {"pairs": "new.csv"}}


def vendor(**keys):
    return {"datasets": {"vendor": {"format": "scores", **keys}}}


def test_a_system_replaces_or_removes_the_keys_of_its_data_set():
    own = {"pairs": None, "genuine": "g", "impostor": "i", "population": {"b": 1}, "folds": "3"}
    given = vendor(pairs="old.csv", population={"a": 1}, systems={"1.0": None, "2.0": own})
    old, new = check_config(given).datasets["vendor"].systems.values()
    assert (old.pairs, old.population, old.folds) == ("old.csv", {"a": 1}, 10)
    assert (bool(new.pairs), new.population, new.folds) == (False, {"b": 1}, 3)


CONFIGS = {
    "list them under `models`": vendor(format="folders", images="x", systems=TWO),
    "systems.v1.treshold is not a known key": vendor(systems={"v1": {"treshold": 1}}),
    "systems.v1: the format 'scores' needs `pairs`": vendor(systems={"v1": {}}),
    "systems.v1 must hold keys and values": vendor(systems={"v1": "old.csv"}),
    "systems must hold keys and values": vendor(systems=["old.csv", "new.csv"]),
    "`format` belongs to the data set": vendor(systems={"v1": {"format": "embeddings"}}),
    "'../x' under systems cannot name a folder": vendor(systems={"../x": {"pairs": "x"}}),
    "v1 has 1 and v2 has 2": vendor(
        pairs="x", thresholds=[1], systems={"v1": {}, "v2": {"thresholds": [1, 2]}}
    ),
    "no_group_worse has nothing to compare": vendor(pairs="x") | {"gate": {"no_group_worse": True}},
    "max_fpir would pass the system 'v2'": vendor(
        pairs="x", systems={"v1": {"search": {}}, "v2": {}}
    )
    | {"gate": {"max_fpir": 0.1}},
    "the gate has no limit": vendor(systems=TWO) | {"gate": {"no_group_worse": False}},
}


@pytest.mark.parametrize("message", CONFIGS)
def test_a_faulty_config_is_refused(message):
    with pytest.raises(InputError, match=message):
        check_config(CONFIGS[message])
