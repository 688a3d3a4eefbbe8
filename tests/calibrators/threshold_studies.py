"""Simulated studies that ship a calibrator, and the FMR that its thresholds give new people.

Run as a module, this prints the figures in docs/evidence.md.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import ndtr

import evenface
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import cosines
from evenface.stats.rates import threshold_at_fmr
from evenface.study.settings import Counting
from evenface.study.shipping import ship_study
from evenface.study.study import Study
from evenface.util.groups import UNKNOWN
from tests.calibrators.people import quick, unit

SPREAD = 0.1
"""The standard deviation of the simulated impostor scores, whose mean is 0."""


def cross_fit(name, pairs, same, fold, seed=0):
    """Return the logits of all the pairs from the fit without each fold."""
    return np.array(
        [
            quick(name, seed).fit(pairs.subset(fold != k), same[fold != k]).logits(pairs)
            for k in range(1, fold.max() + 1)
        ]
    )


def draw_pairs(generator, people, pairs, folds, groups):
    """Return each pair's two people, label and fold. Half are impostors, within group and fold."""
    cells = folds * groups
    a = generator.integers(people, size=2 * pairs)
    same = np.arange(2 * pairs) < pairs
    other = (a + cells * generator.integers(1, people // cells, size=2 * pairs)) % people
    return a, np.where(same, a, other), same, a % folds + 1


def score_study(seed, people=400, pairs=61_200, folds=2, groups=4, person=0.15, couple=0.15):
    """Return Gaussian scores, with these shares of variance from each person and their pairing."""
    generator = np.random.default_rng(seed)
    a, b, same, fold = draw_pairs(generator, people, pairs, folds, groups)
    couples = np.unique(np.minimum(a, b) * people + np.maximum(a, b), return_inverse=True)[1]
    of_person = person**0.5 * generator.normal(size=people)
    of_couple = couple**0.5 * generator.normal(size=couples.max() + 1)
    rest = (1 - 2 * person - couple) ** 0.5 * generator.normal(size=len(a))
    scores = SPREAD * (of_person[a] + of_person[b] + of_couple[couples] + rest + 4 * same)
    return Pairs(scores.clip(-1, 1), identity_a=a, identity_b=b), same, fold


def fmr_of_scores(shipped, target):
    """Return the exact FMR of a saved threshold in the population of `score_study`."""
    grid = np.linspace(0, 8, 8001)
    refused = ~shipped.decide_scores(SPREAD * grid, target)
    return ndtr(-grid[refused].max())


def embedding_study(
    seed, people=420, pairs=6000, folds=3, photos=6, dimensions=32, noise=(0.5, 1.2)
):
    """Return pairs of embeddings in two groups, of which one is the more crowded."""
    generator = np.random.default_rng(seed)
    person_a, person_b, same, fold = draw_pairs(generator, people, pairs, folds, groups=2)
    vectors = np.repeat(generator.normal(size=(people, dimensions)), photos, axis=0)
    vectors += generator.uniform(*noise, (len(vectors), 1)) * generator.normal(size=vectors.shape)
    group = np.arange(len(vectors)) // photos // folds % 2
    vectors[np.arange(len(vectors)), group] += np.array([4.0, 1.0])[group]
    photo = generator.integers(photos, size=len(same))
    a = person_a * photos + photo
    b = person_b * photos + (photo + generator.integers(1, photos, size=len(same))) % photos
    embeddings, norms = unit(vectors), np.linalg.norm(vectors, axis=1)
    faces = embeddings, norms, a, b, group[a], group[b], person_a, person_b
    return Pairs(cosines(embeddings, a, b), True, *faces), same, fold


def fmr_of_embeddings(shipped, target, new):
    """Return the FMR of a saved threshold on another `embedding_study`."""
    pairs = new[0].subset(~new[1])
    a, b = (pairs.embeddings[side] * pairs.norms[side, None] for side in (pairs.a, pairs.b))
    return shipped.decide(a, b, target, groups=pairs.group_a).mean()


def ship(
    calibrator, pairs, same, fold, logits, path, *, target_fmr, higher_is_same=True, **options
):
    """Ship a calibrator from a study of just these pairs, and of these logits of its folds."""
    listed = pd.DataFrame({"same": same.astype(int), "fold": fold})
    for side, names in (("a", pairs.identity_a), ("b", pairs.identity_b)):
        listed[f"identity_{side}"] = "" if names is None else names.astype(str)
    listed = listed.assign(group=UNKNOWN, group_a=UNKNOWN, group_b=UNKNOWN)
    study = Study(listed, higher_is_same, {calibrator.name: logits}, counting=Counting(target_fmr))
    return ship_study(calibrator, pairs, study, path, **options)


def shipped_from(study, name, path, targets, seed=0, **options):
    """Cross-fit a study's calibrator, and ship it."""
    logits = cross_fit(name, *study, seed)
    options = {"model": {"name": "simulated"}, "target_fmr": targets, **options}
    return ship(quick(name, seed), *study, logits, path, **options)


def shipped_from_every_pair(study, name, path, targets, seed=0):
    """Audit the photos of an `embedding_study` as the workflow does, and ship its calibrator."""
    photos = np.arange(len(study[0].embeddings))
    people = pd.DataFrame({"identity": photos // 6, "group": photos // 6 // 3 % 2}).astype(str)
    keys = {"calibrators": [name], "target_fmr": targets, "folds": 3, "resamples": 100}
    result = evenface.measure(people, study[0].embeddings, seed=seed, **keys)
    return result.save_calibrator(name, path)


def observed_fmr(study, target):
    """Return the true FMR of the threshold at which a `score_study` shows the target."""
    pairs, same, _ = study
    return ndtr(-threshold_at_fmr(pairs.scores[~same], target) / SPREAD)


def _print_row(label, name, make, measure, targets, shipped_from=shipped_from):
    """Print how many of 100 studies keep each target, and their median FMR as a share of it."""
    shares = {target: [] for target in targets}
    with TemporaryDirectory() as folder:
        for seed in range(1000, 1100):
            shipped = shipped_from(make(seed), name, Path(folder) / name, targets, seed)
            for target in targets:
                if shipped.thresholds[target].logit is not None:
                    shares[target].append(measure(shipped, target) / target)
    cells = [
        f"{np.sum(np.array(found) <= 1)} of {len(found)} ({np.median(found):.2f})" if found else "-"
        for found in shares.values()
    ]
    print(f"| {label} | `{name}` | {' | '.join(cells)} |", flush=True)


def every_pair_rows(new):
    pairs, same, _ = embedding_study(0, people=60_000, pairs=400_000, photos=2)
    highest = np.sort(pairs.scores[~same])[-20_000:]

    def of_cosines(shipped, target):
        return shipped.decide_scores(highest, target).sum() / (~same).sum()

    for people, name, measure, targets in (
        (420, "beta", of_cosines, [0.01, 0.001]),
        (120, "beta", of_cosines, [0.01, 0.001]),
        (420, "ac_linear", partial(fmr_of_embeddings, new=new), [0.01]),
    ):
        label, make = (
            f"Embeddings of {people} people, every pair",
            partial(embedding_study, people=people),
        )
        _print_row(label, name, make, measure, targets, shipped_from_every_pair)


def main():
    for label, design in {
        "400 people, 61,200 impostor pairs": {},
        "The same, with 30% from each person": {"person": 0.3},
        "1,400 people, 21,000 impostor pairs": {"people": 1400, "pairs": 21_000},
        "80 people, 12,000 impostor pairs": {"people": 80, "pairs": 12_000},
    }.items():
        _print_row(label, "beta", partial(score_study, **design), fmr_of_scores, [0.01, 0.001])
    new = embedding_study(0, people=12_000, pairs=40_000, photos=2)
    for name in ("faircal", "ac_linear", "ac_mlp", "cohort"):
        label = "Embeddings of 420 people, 6,000 impostor pairs"
        _print_row(label, name, embedding_study, partial(fmr_of_embeddings, new=new), [0.01])
    every_pair_rows(new)


if __name__ == "__main__":
    main()
