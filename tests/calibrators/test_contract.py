"""What holds for every calibrator."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from evenface.calibrators import storage
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.calibrators.contract import Pairs
from evenface.core.rates import auroc
from evenface.errors import InputError
from tests.calibrators.people import cosines, people, quick, unit

pytestmark = pytest.mark.filterwarnings("error")

PAIRS, SAME = people()
NEW, NEW_SAME = people(seed=1)
every = pytest.mark.parametrize("name", CALIBRATORS)


def those(condition):
    return pytest.mark.parametrize("name", [n for n, e in CALIBRATORS.items() if condition(e)])


@cache
def fitted(name):
    return quick(name).fit(PAIRS, SAME)


def with_embeddings(pairs, embeddings):
    return replace(pairs, embeddings=embeddings, scores=cosines(embeddings, pairs.a, pairs.b))


def only(pairs, embeddings, groups, identities):
    """Return the pairs with nothing but their scores and what is asked for."""
    fields = (
        ["embeddings", "a", "b"] * embeddings
        + ["group_a", "group_b"] * groups
        + ["identity_a", "identity_b"] * identities
    )
    return Pairs(pairs.scores, **{field: getattr(pairs, field) for field in fields})


@every
def test_tells_new_people_apart(name):
    logits = fitted(name).logits(NEW)
    assert logits.dtype == np.float64
    assert auroc(logits, NEW_SAME) > 0.8
    np.testing.assert_allclose(
        fitted(name).predict_proba(NEW), (1 + np.tanh(logits / 2)) / 2, 0, 1e-12
    )


@every
def test_a_seed_repeats_its_fit(name):
    np.testing.assert_array_equal(
        quick(name).fit(PAIRS, SAME).logits(NEW), fitted(name).logits(NEW)
    )


@pytest.mark.parametrize("name", ["faircal", "fsn", "ac_mlp", "frappe", "ftc", "agenda", "pass"])
def test_another_seed_gives_another_fit(name):
    assert not np.array_equal(quick(name, 1).fit(PAIRS, SAME).logits(NEW), fitted(name).logits(NEW))


@every
def test_a_saved_calibrator_predicts_the_same(name, tmp_path):
    storage.save(fitted(name), tmp_path / "saved.safetensors")
    loaded = storage.load(tmp_path / "saved.safetensors")
    np.testing.assert_array_equal(loaded.logits(NEW), fitted(name).logits(NEW))
    assert (loaded.settings, loaded.notes()) == (fitted(name).settings, fitted(name).notes())


@every
def test_only_a_method_with_a_reference_face_minds_the_order(name):
    sides = {
        f"{field}{side}": getattr(NEW, f"{field}{other}")
        for field in ("", "group_", "identity_")
        for side, other in ("ab", "ba")
    }
    swapped = fitted(name).logits(replace(NEW, **sides))
    assert np.allclose(swapped, fitted(name).logits(NEW), 0, 1e-9) == (name != "demonorm_m11")


@every
def test_a_logit_does_not_depend_on_the_other_pairs(name, monkeypatch):
    calibrator = fitted(name)
    together = calibrator.logits(NEW)
    np.testing.assert_allclose(calibrator.logits(NEW.subset([7])), together[[7]], atol=1e-9)
    assert calibrator.logits(NEW.subset(slice(0))).shape == (0,)
    monkeypatch.setattr(calibrator, "block_size", 37)
    np.testing.assert_allclose(calibrator.logits(NEW), together, atol=1e-9)


@those(lambda entry: entry.needs_embeddings)
@pytest.mark.parametrize("held_out", [NEW.embeddings, np.nan], ids=["faces", "nan"])
def test_fitting_reads_no_embedding_that_its_pairs_do_not_name(name, held_out):
    embeddings = np.repeat(PAIRS.embeddings, 2, axis=0)
    embeddings[1::2] = held_out
    mingled = replace(PAIRS, embeddings=embeddings, a=2 * PAIRS.a, b=2 * PAIRS.b)
    logits = quick(name).fit(mingled, SAME).logits(NEW)
    np.testing.assert_array_equal(logits, fitted(name).logits(NEW))


@every
def test_the_declared_needs_are_enough_and_each_is_required(name):
    entry = CALIBRATORS[name]
    to_fit = [entry.needs_embeddings, entry.needs_groups_to_fit, entry.needs_identities]
    to_predict = [entry.needs_embeddings, entry.needs_groups_to_predict, False]
    calibrator = quick(name).fit(only(PAIRS, *to_fit), SAME)
    logits = calibrator.logits(only(NEW, *to_predict))
    np.testing.assert_allclose(logits, fitted(name).logits(NEW), atol=1e-9)
    for index, word in enumerate(["embeddings", "group", "identity"]):
        others = [each != index for each in range(3)]
        if to_fit[index]:
            with pytest.raises(InputError, match=f"needs .*{word}"):
                quick(name).fit(only(PAIRS, *others), SAME)
        if to_predict[index]:
            with pytest.raises(InputError, match=f"needs .*{word}"):
                calibrator.logits(only(NEW, *others))


@every
def test_monotone_in_group_is_declared_truly(name):
    group = NEW.subset(NEW.group_a == "group 0")
    rising = np.diff(fitted(name).logits(group)[np.argsort(group.scores)]) >= 0
    if name != "frappe":  # Its correction is too slight after a short schedule.
        assert rising.all() == CALIBRATORS[name].monotone_in_group


@every
def test_constant_scores_give_the_share_of_genuine_pairs(name):
    alike = with_embeddings(PAIRS, unit(np.ones_like(PAIRS.embeddings)))
    calibrator = quick(name).fit(alike, SAME)
    np.testing.assert_allclose(calibrator.predict_proba(alike), 0.5, atol=0.05)
    assert np.isfinite(calibrator.logits(NEW)).all()


@every
def test_separated_classes_stay_finite_and_in_order(name):
    pairs, same = people(dimensions=32, crowding=(0.2, 0.2), noise=0.05)
    assert auroc(pairs.scores, same) == 1
    logits = quick(name).fit(pairs, same).logits(pairs)
    assert np.isfinite(logits).all()
    assert auroc(logits, same) > 0.95


@every
@pytest.mark.parametrize("kept", [True, False], ids=["genuine", "impostor"])
def test_a_group_and_its_clusters_may_hold_one_class(name, kept):
    pairs, same = people(crowding=(4.0, 0.3))
    chosen = (pairs.group_a == "group 1") | (same == kept)
    calibrator = quick(name).fit(pairs.subset(chosen), same[chosen])
    assert np.isfinite(calibrator.logits(pairs)).all()


@every
def test_cosines_of_exactly_one_and_minus_one_stay_finite(name):
    embeddings = PAIRS.embeddings.copy()
    chosen = np.r_[np.flatnonzero(SAME)[:2], np.flatnonzero(~SAME)[:2]]
    embeddings[PAIRS.a[chosen]] = np.eye(16)[:4]
    embeddings[PAIRS.b[chosen]] = np.eye(16)[:4] * [[1], [-1], [1], [-1]]
    pairs = with_embeddings(PAIRS, embeddings)
    assert {(1, True), (1, False), (-1, True), (-1, False)} <= set(
        zip(pairs.scores, SAME, strict=True)
    )
    for calibrator in (fitted(name), quick(name).fit(pairs, SAME)):
        assert np.isfinite(calibrator.logits(pairs)).all()


@those(lambda entry: not entry.needs_embeddings)
@pytest.mark.parametrize(("factor", "offset"), [(50, 50), (1e-6, 0), (1e6, -3e7)])
def test_a_vendors_scale_does_not_matter(name, factor, offset):
    def logits(factor, offset):
        old, new = (
            replace(pairs, scores=factor * pairs.scores + offset, cosine=False)
            for pairs in (PAIRS, NEW)
        )
        return quick(name).fit(old, SAME).logits(new)

    np.testing.assert_allclose(logits(factor, offset), logits(1, 0), atol=1e-4)
    assert auroc(logits(factor, offset), NEW_SAME) > auroc(NEW.scores, NEW_SAME) - 0.005


@those(lambda entry: not entry.needs_embeddings)
@pytest.mark.parametrize("value", [0.0, 80.0])
def test_a_vendors_constant_scores_give_the_share_of_genuine_pairs(name, value):
    pairs = replace(PAIRS, scores=np.full(len(PAIRS), value), cosine=False)
    np.testing.assert_allclose(quick(name).fit(pairs, SAME).predict_proba(pairs), 0.5, atol=1e-6)


@those(lambda entry: entry.needs_groups_to_fit)
def test_groups_may_be_numbers(name):
    def numbered(pairs):
        numbers = (pairs.group_a == "group 1").astype(int)
        return replace(pairs, group_a=numbers, group_b=numbers)

    logits = quick(name).fit(numbered(PAIRS), SAME).logits(numbered(NEW))
    np.testing.assert_array_equal(logits, fitted(name).logits(NEW))


@every
def test_a_handful_of_pairs_is_enough(name):
    pairs, same = people(count=2, photos=2)
    assert np.isfinite(quick(name).fit(pairs, same).logits(NEW)).all()


@pytest.mark.parametrize(
    ("changes", "same", "message"),
    [
        ({}, np.ones(len(SAME)), "at least 2 genuine and 2 impostor"),
        ({}, SAME + 1, "a 0 or a 1"),
        ({}, SAME[1:], "a 0 or a 1"),
        ({"scores": np.where(SAME, np.nan, 0)}, SAME, "missing or infinite"),
        ({"scores": 100 * PAIRS.scores}, SAME, "cosine=False"),
        ({"a": np.full(len(SAME), -1)}, SAME, "row outside"),
        ({"a": PAIRS.a[1:]}, SAME, "one value for each"),
        ({"embeddings": 2 * PAIRS.embeddings}, SAME, "unit length"),
        ({"embeddings": np.nan * PAIRS.embeddings}, SAME, "unit length"),
    ],
)
def test_bad_input_names_its_cause(changes, same, message):
    with pytest.raises(InputError, match=message):
        quick("faircal").fit(replace(PAIRS, **changes), same)


def test_another_models_embeddings_are_refused():
    with pytest.raises(InputError, match=r"8 dimensions.*fitted on 16"):
        fitted("ac_linear").logits(people(dimensions=8)[0])


def test_predicting_needs_a_fit():
    with pytest.raises(RuntimeError, match="not fitted"):
        quick("beta").logits(NEW)
