"""What holds for every calibrator."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from evenface.calibrators.catalogue import CALIBRATORS, CLASSES
from evenface.calibrators.checks import CHECKS, NEW, NEW_SAME, PAIRS, SAME, Candidate, only
from evenface.errors import InputError
from evenface.stats.rates import auroc
from tests.calibrators.people import SHORT_SCHEDULES, people, quick

pytestmark = pytest.mark.filterwarnings("error")

every = pytest.mark.parametrize("name", CALIBRATORS)


def those(condition):
    return pytest.mark.parametrize("name", [n for n, e in CALIBRATORS.items() if condition(e)])


@cache
def candidate(name):
    return Candidate(CLASSES[name], **SHORT_SCHEDULES.get(name, {}))


def fitted(name):
    return candidate(name).fitted


@every
@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_the_exported_checks(name, check):
    if (name, check.__name__) == ("demonorm_m11", "ignores_the_order_of_the_two_faces"):
        with pytest.raises(AssertionError, match="Swapping"):  # It has a reference face.
            check(candidate(name))
    else:
        check(candidate(name))


@every
def test_probabilities_follow_from_float64_logits(name):
    pairs, logits = candidate(name).complete(NEW), candidate(name).logits
    assert logits.dtype == np.float64
    np.testing.assert_allclose(
        fitted(name).predict_proba(pairs), (1 + np.tanh(logits / 2)) / 2, 0, 1e-12
    )


@pytest.mark.parametrize("name", ["faircal", "fsn", "ac_mlp", "frappe", "ftc", "agenda", "pass"])
def test_another_seed_gives_another_fit(name):
    assert not np.array_equal(quick(name, 1).fit(PAIRS, SAME).logits(NEW), fitted(name).logits(NEW))


@every
def test_each_declared_need_is_required(name):
    entry = CALIBRATORS[name]
    to_fit = [entry.needs_embeddings, entry.needs_groups_to_fit, entry.needs_identities]
    to_predict = [entry.needs_embeddings, entry.needs_groups_to_predict, False]
    for index, word in enumerate(["embeddings", "group", "identity"]):
        others = [each != index for each in range(3)]
        if to_fit[index]:
            with pytest.raises(InputError, match=f"needs .*{word}"):
                quick(name).fit(only(PAIRS, *others), SAME)
        if to_predict[index]:
            with pytest.raises(InputError, match=f"needs .*{word}"):
                candidate(name).predict(fitted(name), only(NEW, *others))


@those(lambda entry: not entry.monotone_in_group)
def test_a_method_that_keeps_a_groups_order_says_so(name):
    group = NEW.group_a == "group 0"
    rising = np.diff(candidate(name).logits[group][np.argsort(NEW.scores[group])]) >= 0
    assert not rising.all() or name == "frappe"  # Its correction is slight after a short schedule.


@those(lambda entry: not entry.needs_embeddings)
def test_a_vendors_scores_keep_their_ranking(name):
    old, new = (replace(one, scores=50 * one.scores + 50, cosine=False) for one in (PAIRS, NEW))
    logits = quick(name).fit(old, SAME).logits(new)
    assert auroc(logits, NEW_SAME) > auroc(NEW.scores, NEW_SAME) - 0.005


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
