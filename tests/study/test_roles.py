"""`roles`, against a list of every enrolment photo and probe."""

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.calibrators.contract import Pairs
from evenface.data.balanced_pairs import make_pairs
from evenface.data.pair_accounts import account_for_pairs
from evenface.errors import InputError
from tests.study import brute_force
from tests.study.test_every_pair import POPULATIONS, QUICK, points_of

ROLES = {"column": "kind", "enrolment": "document", "probe": "selfie"}
SIZES = ("a", 40), ("b", 24), ("c", 20), ("unknown", 5)


def people_of(seed, sizes=SIZES):
    """Some people lack a role, and some photos have neither."""
    table, vectors = brute_force.people_of(seed, sizes, photos=(1, 9))
    kinds = np.random.default_rng(seed).choice(3, len(table), p=[0.3, 0.6, 0.1])
    table["kind"] = np.array(["document", "selfie", "other"])[kinds]
    return table.assign(path=[f"{row}.jpg" for row in table.index]), vectors


def with_roles(pairs, kind, enrolment="document", probe="selfie"):
    a, b = (kind.to_numpy()[pairs[side]] for side in "ab")
    return pairs[((a == enrolment) & (b == probe)) | ((a == probe) & (b == enrolment))]


@pytest.mark.parametrize(("seed", "population"), list(enumerate(POPULATIONS)))
def test_counts_equal_brute_force(seed, population):
    (table, vectors), across = people_of(seed), seed % 2 == 0
    keys = {"population": population, "impostors": "any" if across else "within_group"}
    keys |= {"calibrators": ["beta"], "roles": ROLES}
    result = evenface.measure(table, vectors, **QUICK | keys)
    pairs = with_roles(brute_force.all_pairs(table, vectors, across), table["kind"])
    shares = brute_force.shares_of(population, table[table["kind"] != "other"])
    brute_force.check(points_of(result), pairs, shares)

    fold = result.study.photos["fold"].to_numpy()
    held_out = pairs[fold[pairs["a"]] == fold[pairs["b"]]].copy()
    for number, fit in enumerate(result.study.fits["beta"], 1):
        own = fold[held_out["a"]] == number
        held_out.loc[own, "score"] = fit.logits(Pairs(held_out["score"][own], True)) + 100
    shifted = points_of(result, "beta").eval("threshold = threshold + 100")
    brute_force.check(shifted, held_out, shares)


@pytest.mark.parametrize("asked", ["auto", "balanced", "all", 300])
def test_every_counted_pair_has_its_enrolment_photo_first_and_comes_once(asked):
    table, vectors = people_of(5)
    keys = {"impostors": "any", "evaluation_impostors": asked, "roles": ROLES}
    study = evenface.measure(table, vectors, **QUICK | keys).study
    source, kind = study.source("raw"), table["kind"].to_numpy()
    blocks = [*source.genuine_blocks(), *source.impostor_blocks()]
    a, b = (np.concatenate([getattr(block, side) for block in blocks]) for side in "ab")
    assert (set(kind[a]), set(kind[b])) == ({"document"}, {"selfie"})
    assert len(set(zip(a, b, strict=True))) == len(a)
    if asked == "all":
        pairs = with_roles(brute_force.all_pairs(table, vectors, True), table["kind"])
        fold = study.photos["fold"].to_numpy()
        within = pairs[~pairs["same"] & (fold[pairs["a"]] == fold[pairs["b"]])]
        assert source.counted == within["group"].value_counts().to_dict()


def test_photos_of_neither_role_change_nothing_and_are_counted():
    table, vectors = people_of(6)
    kept = (table["kind"] != "other").to_numpy()
    keys = QUICK | {"calibrators": ["beta", "cohort", "demonorm_m11"], "roles": ROLES}
    whole, without = (
        evenface.measure(table[at], vectors[at], **keys) for at in (kept | True, kept)
    )
    for name in ("pairs", "pair_counts", "operating_points", "metrics"):
        # The jackknife's factor (n - 1) / n counts everyone with an embedding.
        limits = whole.tables[name].filter(regex="_low|_high").columns
        one, other = whole.tables[name], without.tables[name]
        # These follow from the same variance, and are rounded up to two digits.
        people = one.filter(like="people_for_precision").columns
        pd.testing.assert_frame_equal(one[people], other[people], rtol=0.1)
        one, other = one.drop(columns=people), other.drop(columns=people)
        pd.testing.assert_frame_equal(one.drop(columns=limits), other.drop(columns=limits))
        pd.testing.assert_frame_equal(one[limits], other[limits], rtol=0.002, atol=1e-5)
    assert f"neither for enrolment nor probes: {(~kept).sum()} of {len(kept)}" in repr(whole)
    assert "an enrolment photo ('document') against a probe ('selfie')" in str(whole.summary)


@pytest.mark.parametrize("seed", range(4))
def test_the_balanced_list_and_its_accounts_follow_the_roles(seed):
    table = people_of(seed)[0].sample(frac=1, random_state=seed)
    table["role"] = table["kind"].map({"document": "enrolment", "selfie": "probe", "other": ""})
    table["status"] = np.random.default_rng(seed).choice(
        ["ok", "no_face"], len(table), p=[0.9, 0.1]
    )
    usable = table[table["status"] == "ok"]
    pairs = make_pairs(usable, 2, seed, 1000, "any", roles=True)
    photo = table.set_index("path")
    a, b = (photo.loc[pairs[f"path_{side}"]].reset_index() for side in "ab")
    assert (set(a["role"]), set(b["role"])) == ({"enrolment"}, {"probe"})
    assert ((a["identity"] == b["identity"]) == pairs["same"]).all()
    assert not pairs.duplicated(["path_a", "path_b"]).any()

    def genuine(photos):
        sides = (photos[photos["role"] == role] for role in ("enrolment", "probe"))
        return pd.merge(*sides, on=["identity", "group"]).groupby("group").size()

    accounts = account_for_pairs(table, pairs, 1000, roles=True).set_index("group").loc[[*"abc"]]
    assert accounts["possible"].to_dict() == genuine(table)[[*"abc"]].to_dict()
    assert accounts["genuine"].to_dict() == genuine(usable)[[*"abc"]].to_dict()
    assert (accounts["impostor"] == accounts["genuine"]).all()


@pytest.mark.parametrize("scores", [False, True])
def test_a_list_is_turned_and_its_other_pairs_are_counted(scores):
    table, vectors = people_of(8, SIZES[:2])
    pairs = brute_force.all_pairs(table, vectors)
    a, b = (table.iloc[pairs[side]].reset_index(drop=True).add_suffix(f"_{side}") for side in "ab")
    keys = QUICK | {"roles": ROLES, "report_by": "glasses"}
    if scores:
        result = evenface.measure(a.join(b).assign(score=pairs["score"]), **keys)
    else:
        listed = a.join(b)[["path_a", "path_b"]].assign(same=pairs["same"].astype(int), fold=1)
        result = evenface.measure(table, vectors, pairs=listed.drop(columns="fold"), **keys)
    kept = with_roles(pairs, table["kind"])
    brute_force.check(points_of(result), kept, None)
    assert f"against a probe: {len(pairs) - len(kept):,} of {len(pairs):,}" in repr(result)
    study, photo = result.study, table.set_index("path")
    faces = photo.loc[study.faces["path"]]
    assert faces["kind"].map({"document": "enrolment", "selfie": "probe"}).tolist() == list(
        study.faces["role"]
    )
    if scores:
        assert faces["glasses"].tolist() == study.columns["glasses"].tolist()


def test_a_saved_threshold_keeps_its_fmr_on_new_documents_against_selfies(tmp_path):
    """Documents share a look, and so do selfies. Pairs of one kind would raise the threshold."""

    def people(seed):
        table, vectors = brute_force.people_of(seed, (("a", 400),), photos=(4, 5), dimensions=24)
        document = table.groupby("identity").cumcount() == 0
        vectors[:, 1] += np.where(document, 2, -2)
        return table.assign(kind=np.where(document, "document", "selfie")), vectors

    keys = QUICK | {"calibrators": ["beta"], "roles": ROLES, "target_fmr": 0.01}
    shipped = evenface.measure(*people(0), **keys).save_calibrator("beta", tmp_path / "beta")
    assert shipped.roles == {"column": "kind", "enrolment": ["document"], "probe": ["selfie"]}
    table, vectors = people(1)
    pairs = with_roles(brute_force.all_pairs(table, vectors), table["kind"]).query("not same")
    assert 0.006 < shipped.decide_scores(pairs["score"].to_numpy(), 0.01).mean() < 0.01


def test_roles_may_be_typed_in_any_case_and_take_several_values():
    table, vectors = people_of(9)
    typed = table.rename(columns={"kind": "Photo Kind"}).replace({"selfie": "\uff33elfie "})
    typed.loc[typed.index[typed["Photo Kind"] == "document"][::2], "Photo Kind"] = "Passport"
    roles = {"column": "photo kind", "enrolment": ["DOCUMENT", "passport"], "probe": "selfie"}
    pd.testing.assert_frame_equal(
        evenface.measure(typed, vectors, roles=roles, **QUICK).operating_points,
        evenface.measure(table, vectors, roles=ROLES, **QUICK).operating_points,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"column": "knd"}, "no column 'knd'.*kind"),
        ({"probe": "selfy"}, "no photo has 'selfy'.*selfie"),
        ({"probe": ["selfie", "document"]}, "under both enrolment and probe"),
        ({"column": "blank"}, "the column 'blank' is empty"),
        ({"probe": None}, "'probe' is a required"),
        ({"column": "side", "enrolment": "a", "probe": "b"}, "'c' would have no pairs"),
        (
            {"column": "side", "enrolment": "a", "probe": ["b", "c"]},
            "No identity has a usable enrolment",
        ),
    ],
)
def test_roles_that_give_no_pairs_are_refused(change, message):
    table, vectors = people_of(0)
    table = table.assign(side=table["group"], blank="")
    with pytest.raises(InputError, match=message):
        evenface.measure(table, vectors, roles=ROLES | change, **QUICK)
