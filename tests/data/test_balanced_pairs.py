from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from evenface.data.balanced_pairs import make_pairs
from evenface.data.folds import assign_folds
from evenface.data.pair_accounts import account_for_list, account_for_pairs
from evenface.data.size_limits import notes_on_small_groups
from evenface.errors import InputError


def table(people):
    """`people` holds (identity, group, number of photos)."""
    rows = [(f"{who}/{group}{n}", who, group) for who, group, size in people for n in range(size)]
    return pd.DataFrame(rows, columns=["path", "identity", "group"])


def random_table(seed):
    """Uneven identities, of which some lie under two groups."""
    rng = np.random.default_rng(seed)
    people = [(f"{g}{n}", g, rng.integers(1, 9)) for g in "AB" for n in range(12)]
    return table([*people, ("A0", "B", 3), ("B1", "A", 1), ("C0", "C", 5), ("C1", "C", 2)])


def unordered(pairs):
    return [frozenset(pair) for pair in zip(pairs["path_a"], pairs["path_b"], strict=True)]


@pytest.mark.parametrize("seed", range(4))
def test_pairs_against_brute_force(seed):
    images = random_table(seed)
    pairs = make_pairs(images, 3, seed)
    fold_of = assign_folds(zip(images["identity"], images["group"], strict=True), 3, seed)
    assert len(set(unordered(pairs))) == len(pairs)
    counted = 0
    for (fold, group), cell in images.groupby([images["identity"].map(fold_of), "group"]):
        possible = {0: set(), 1: set()}
        for a, b in combinations(cell.itertuples(), 2):
            possible[a.identity == b.identity].add(frozenset((a.path, b.path)))
        for same, candidates in possible.items():
            got = pairs[(pairs[["fold", "group", "same"]] == (fold, group, same)).all(axis=1)]
            assert set(unordered(got)) <= candidates
            assert len(got) == min(map(len, possible.values()))
            counted += len(got)
    assert counted == len(pairs)
    labels = images.set_index("path")
    for side in "ab":
        for label in ("identity", "group"):
            assert list(pairs[f"{label}_{side}"]) == list(labels.loc[pairs[f"path_{side}"], label])


@pytest.mark.parametrize("impostors", ["within_group", "any"])
@pytest.mark.parametrize("seed", range(4))
def test_folds_share_no_identity(seed, impostors):
    pairs = make_pairs(random_table(seed), 3, seed, impostors=impostors)
    people = pairs.melt("fold", ["identity_a", "identity_b"])
    assert set(people["fold"]) == {1, 2, 3}
    assert people.groupby("value")["fold"].nunique().max() == 1


def test_the_order_of_rows_changes_nothing_and_the_seed_does():
    images = random_table(0)
    pairs = make_pairs(images, 3, 0, 10)
    shuffled = images.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(make_pairs(shuffled, 3, 0, 10), pairs)
    assert set(unordered(make_pairs(images, 3, 1, 10))) != set(unordered(pairs))


def test_impostor_pairs_are_uniform_over_photos():
    images = table([("a", "G", 4), ("b", "G", 4), *((who, "G", 2) for who in "cdef")])
    seen = Counter()
    for seed in range(60):
        seen.update(make_pairs(images, 2, seed).query("same == 0")[["path_a", "path_b"]].stack())
    # In a fold of 4 + 2 + 2 photos, one of the four has 4 partners and any other has 6.
    share = np.where(images["identity"] < "c", 4, 6)
    counts = np.array([seen[path] for path in images["path"]])
    assert chisquare(counts, share / share.sum() * counts.sum()).pvalue > 0.01


def test_the_cap_holds_for_an_identity_across_its_groups():
    people = [(f"{group}{n}", group, 18) for group in "AB" for n in range(10)]
    pairs = make_pairs(table([*people, ("big", "A", 30), ("big", "B", 30)]), 2)
    genuine = pairs[pairs["same"] == 1].groupby("identity_a").size()
    assert genuine.pop("big") == 200
    assert list(genuine) == [153] * 20


def test_every_possible_genuine_pair_is_accounted_for():
    faces = random_table(1)
    faces["status"] = np.where(np.arange(len(faces)) % 7, "ok", "no_face")
    pairs = make_pairs(faces[faces["status"] == "ok"], 3, 0, 10)
    possible, failed = Counter(), Counter()
    for a, b in combinations(faces.itertuples(), 2):
        if a.identity == b.identity:
            group = a.group if a.group == b.group else "mixed"
            possible[group] += 1
            failed[group] += "no_face" in (a.status, b.status)
    accounts = account_for_pairs(faces, pairs, 10).set_index("group")
    assert accounts["possible"].to_dict() == possible
    assert accounts["failed_photo"].to_dict() == failed
    assert accounts["genuine"].sum() == accounts["impostor"].sum() == len(pairs) // 2
    assert accounts["left_out"].min() >= 0
    assert accounts["capped_identities"].sum() > 0


def test_an_identity_with_5000_photos_neither_swamps_nor_empties_its_fold():
    pairs = make_pairs(table([("big", "A", 5000), *((f"p{n}", "A", 5) for n in range(100))]))
    assert set(pairs["fold"]) == set(range(1, 11))
    assert len(pairs.query("identity_a == 'big' and same == 1")) == 200
    assert len(pairs) <= 2 * (200 + 100 * 10)


def test_too_many_pairs_are_refused_with_a_cap_that_fits():
    images = table([(f"p{n}", "A", 2300) for n in range(4)])
    with pytest.raises(InputError, match=r"21,150,800 pairs.*per_identity: 2500000`"):
        make_pairs(images, 2, max_genuine_per_identity=10**7)


@pytest.mark.parametrize("seed", range(4))
def test_any_adds_impostors_across_groups_and_changes_no_other_pair(seed):
    images = pd.concat([random_table(seed), table([(f"u{n}", "unknown", 2) for n in range(6)])])
    within = make_pairs(images, 3, seed)
    pairs = make_pairs(images.sample(frac=1, random_state=seed), 3, seed, impostors="any")
    pd.testing.assert_frame_equal(pairs[: len(within)], within)
    pd.testing.assert_frame_equal(pairs, make_pairs(images, 3, seed, impostors="any"))
    assert len(set(unordered(pairs))) == len(pairs)
    added = pairs[len(within) :]
    assert set(added["group"]) == {"mixed"}
    assert set(added["same"]) == {0}
    fold_of = assign_folds(zip(images["identity"], images["group"], strict=True), 3, seed)
    known = images[images["group"] != "unknown"]
    counted = 0
    for fold, photos in known.groupby(known["identity"].map(fold_of)):
        meetings = list(combinations(sorted(set(photos["group"])), 2))
        share = (within["fold"] == fold).sum() / 2 / len(meetings)
        for meeting in meetings:
            possible = {
                frozenset((a.path, b.path))
                for a, b in combinations(photos.itertuples(), 2)
                if a.identity != b.identity and {a.group, b.group} == set(meeting)
            }
            got = added[(added[["fold", "group_a", "group_b"]] == (fold, *meeting)).all(axis=1)]
            assert set(unordered(got)) <= possible
            assert abs(len(got) - min(share, len(possible))) < 1
            counted += len(got)
    assert counted == len(added)
    accounts = account_for_pairs(images.assign(status="ok"), pairs, 200).set_index("group")
    assert accounts.loc["mixed", "impostor"] == len(added)


def test_the_warning_on_small_groups_gives_the_pairs_that_are_lost():
    people = [(f"p{n}", "Large", 3) for n in range(8)] + [("lone", "Tiny", 4)]
    images = table([*people, ("a", "Small", 9), ("b", "Small", 8), ("c", "Small", 1)])
    labels = Counter(zip(images["identity"], images["group"], strict=True))
    absent, short = notes_on_small_groups(labels, 2, 0, 200)
    genuine = make_pairs(images, 2).query("same == 1").groupby("group").size()
    assert genuine.to_dict() == {"Large": 24, "Small": 8}
    assert "papers' tables: 'Tiny'." in absent
    assert "56 of 64 in 'Small'." in short


def test_a_lists_losses_and_shared_identities_by_group():
    rows = [
        ("a", "a", "A", 1, 1, True),
        ("a", "b", "A", 0, 1, False),
        ("b", "b", "A", 1, 2, False),
        ("c", "a", "mixed", 0, 1, True),
        ("", "", "B", 0, 2, True),
    ]
    pairs = pd.DataFrame(rows, columns=["identity_a", "identity_b", "group", "same", "fold", "ok"])
    assert account_for_list(pairs, pairs["ok"]).to_csv(index=False).split() == [
        "group,genuine,impostor,failed_genuine,failed_impostor,identities,shared_identities",
        "all,1,2,1,1,3,1",
        "A,1,0,1,1,2,1",
        "B,0,1,0,0,,",
        "mixed,0,1,0,0,2,0",
    ]
    nameless = account_for_list(pairs.assign(identity_a="", identity_b=""), pairs["ok"])
    assert nameless["shared_identities"].isna().all()


def test_lfws_demographic_table_loses_pairs_in_its_smallest_group_alone(shared_data):
    faces = pd.read_csv(shared_data / "lfw/demographic.csv").assign(status="ok")
    accounts = account_for_pairs(faces, make_pairs(faces), 200).set_index("group")
    assert accounts.query("left_out > 0")["left_out"].to_dict() == {"Black": 409}
    # An independent implementation, which kept every genuine pair, counted 43,233 pairs.
    assert accounts["possible"].sum() + accounts["impostor"].sum() == 43_233
