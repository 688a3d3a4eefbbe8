import random
import re
from collections import Counter

import pytest

from evenface.data.folds import assign_folds, check_enough
from evenface.errors import InputError


def images(group, **sizes):
    return [(identity, group) for identity, size in sizes.items() for _ in range(size)]


def test_a_case_worked_by_hand():
    # A's loads go 9|0, 9|5, 9|8, 9|10. B starts in the emptier fold, and goes 6|0, 6|4, 6|7.
    labels = images("B", e=6, f=4, g=3) + images("A", a=9, b=5, c=3, d=2)
    assert assign_folds(labels, 2, 0) == dict(a=1, b=2, c=2, d=2, e=1, f=2, g=2)  # noqa: C408


def test_a_tie_within_the_group_goes_to_the_fold_with_fewest_images_overall():
    assert assign_folds(images("A", a=9, b=2) + images("B", c=1), 2, 0)["c"] == 2


@pytest.mark.parametrize("seed", range(5))
def test_folds_differ_by_no_more_than_one_identity_in_each_group(seed):
    rng = random.Random(seed)
    labels = [(f"{g}{n}", g) for g in "ABC" for n in range(40) for _ in range(rng.randint(1, 12))]
    fold_of = assign_folds(labels, 7, seed)
    for group in "ABC":
        load = Counter(fold_of[identity] for identity, its in labels if its == group)
        assert len(load) == 7
        assert max(load.values()) - min(load.values()) <= 12


def test_the_seed_breaks_ties_and_the_order_of_rows_does_not():
    labels = images("A", **{f"p{n}": 3 for n in range(30)})
    assert assign_folds(labels, 5, 0) == assign_folds(reversed(labels), 5, 0)
    assert assign_folds(labels, 5, 0) != assign_folds(labels, 5, 1)


@pytest.mark.parametrize("labels", [[], images("A", a=1, b=1, c=1, d=1)])
def test_one_photo_an_identity_is_refused(labels):
    with pytest.raises(InputError, match="No identity has two"):
        check_enough(labels, 2, 0)


def test_too_few_identities_get_a_number_of_folds_that_works():
    labels = images("A", **{f"p{n}": 3 for n in range(7)})
    with pytest.raises(InputError, match="too few for 10 folds") as error:
        check_enough(labels, 10, 0)
    assert re.search(r"folds: (\d+)`", str(error.value))[1] == "3"
    check_enough(labels, 3, 0)
