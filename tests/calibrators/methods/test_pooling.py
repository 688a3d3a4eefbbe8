"""No file that is shipped holds a face, and no file at all a hash of a name."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy.spatial.distance import cdist

import evenface
from evenface.calibrators import Calibrator, Entry, Pairs, storage
from evenface.calibrators.catalogue import CALIBRATORS, create
from evenface.calibrators.features import cosines
from evenface.errors import InputError
from tests.calibrators.people import quick, unit
from tests.calibrators.threshold_studies import ship
from tests.end_to_end.runs import EMBEDDINGS, snakemake

QUICK = {"target_fmr": [0.1], "resamples": 100}
WITH_CENTRES = ["faircal", "fsn", "frappe", "cohort", "cohort_conditions", "demonorm_m11"]


def crowd(sizes=(36, 36, 8), photos_of_first=40, seed=0):
    """Return a table and vectors. Strangers are far apart, and one person has many photos."""
    rng = np.random.default_rng(seed)
    group = np.repeat(range(len(sizes)), sizes)
    person = np.repeat(range(len(group)), [photos_of_first] + [3] * (len(group) - 1))
    faces = rng.normal(size=(len(group), 128))
    faces[np.arange(len(group)), group] += 2 + 2 * (group == 1)
    table = {"path": range(len(person)), "identity": person, "group": group[person]}
    vectors = unit(faces[person] + 0.4 * rng.normal(size=(len(person), 128)))
    return pd.DataFrame(table).astype(str).assign(identity=lambda t: "Ada " + t.identity), vectors


def listed(table, vectors):
    """Return the genuine pairs and some others, with their labels and two folds."""
    person, (a, b) = pd.factorize(table["identity"])[0], np.triu_indices(len(table), 1)
    same = person[a] == person[b]
    chance = np.random.default_rng(0).random(len(a)) < same.mean() * 2
    kept = (person[a] % 2 == person[b] % 2) & (same | chance)
    a, b = a[kept], b[kept]
    labels = {
        f"{name}_{side}": table[name].to_numpy(str)[rows]
        for name in ("group", "identity")
        for side, rows in (("a", a), ("b", b))
    }
    pairs = Pairs(cosines(vectors, a, b), embeddings=vectors, a=a, b=b, **labels)
    return pairs, same[kept], person[a] % 2 + 1


def shipped(calibrator, study, file, **options):
    logits = np.tile(study[0].scores, (2, 1))
    return ship(calibrator, *study, logits, file, model={}, target_fmr=[0.1], **options)


def means_of(table, vectors):
    return pd.DataFrame(vectors).groupby(table["identity"]).mean().to_numpy()


def likeness(file, table, vectors):
    """Return the highest cosine of any saved row or column with a photo or a person's mean."""
    faces, saved = unit(np.r_[vectors, means_of(table, vectors)]), [np.zeros((1, 128))]
    for array in map(np.atleast_2d, load_file(file).values()):
        saved += [rows for rows in (array, array.T) if rows.shape[1] == 128]
    saved = np.concatenate(saved)
    return np.abs(unit(saved[saved.any(axis=1)]) @ faces.T).max(initial=0)


def is_marked(file):
    with safe_open(file, "numpy") as opened:
        header = opened.metadata()
    assert (header.get("holds_faces") == "true") == ("biometric_data" in header)
    return "biometric_data" in header


def holds_a_hash(file, table):
    data = file.read_bytes()
    return any(hashlib.sha256(name.encode()).digest()[:8] in data for name in table["identity"])


@pytest.mark.parametrize("sizes", [(36, 36, 8), (4, 4)], ids=["80 people", "8 people"])
@pytest.mark.parametrize("name", CALIBRATORS)
def test_no_shipped_array_is_like_a_face(name, sizes, tmp_path):
    table, vectors = crowd(sizes)
    calibrator = create(name) if name in ("faircal", "fsn") else quick(name)
    found = shipped(calibrator, listed(table, vectors), file := tmp_path / name)
    assert likeness(file, table, vectors) < 0.7
    assert not holds_a_hash(file, table)
    assert not any([is_marked(file), found.holds_faces, CALIBRATORS[name].holds_faces])


@pytest.mark.parametrize(
    ("name", "named"),
    [*((name, True) for name in WITH_CENTRES), ("faircal", False), ("frappe", False)],
)
def test_each_centre_is_a_mean_of_ten_people_or_more_who_weigh_the_same(name, named, tmp_path):
    table, vectors = crowd()
    pairs, same, fold = listed(table, vectors)
    if not named:  # and no listed pair joins the first person's photos to more than one other
        pairs = replace(pairs, identity_a=None, identity_b=None)
        kept = ~same | (pairs.b >= 40) | ((pairs.a % 2 == 0) & (pairs.b == pairs.a + 1))
        pairs, same, fold = pairs.subset(kept), same[kept], fold[kept]
    calibrator = quick(name, clusters=100) if name in WITH_CENTRES[:3] else quick(name)
    shipped(calibrator, (pairs, same, fold), tmp_path / name)
    arrays = load_file(tmp_path / name)
    [centres] = (arrays[key] for key in ("centres", "cohort", "means") if key in arrays)
    # There are fewer people than dimensions, so a centre has one way to be made of them.
    weights = np.linalg.lstsq(means_of(table, vectors).T, centres.T)[0]
    assert len(centres) > 1
    np.testing.assert_allclose(weights.sum(axis=0), 1, atol=1e-4)
    assert weights.max() < 0.1 + 1e-4
    if "centres" in arrays:
        nearest = cdist(vectors, centres).argmin(axis=1)
        assert table.groupby(nearest)["identity"].nunique().min() >= 10


def test_level_ships_no_direction_for_a_group_of_eight(tmp_path):
    study = listed(*crowd((60, 60, 8), photos_of_first=3))
    published = create("level").fit(*study[:2])
    shipped(create("level"), study, tmp_path / "level")
    assert len(published.arrays()["shifts"]) == 3
    assert len(load_file(tmp_path / "level")["shifts"]) == 2
    assert published.holds_faces()


def test_thresholds_come_from_pooled_fits_that_never_saw_their_pairs(tmp_path):
    pairs, same, fold = study = listed(*crowd(photos_of_first=3))
    found, held_out = shipped(create("faircal"), study, tmp_path / "all"), np.empty(len(same))
    for k in (1, 2):
        own = fold == k
        halves = pairs.subset(~own), same[~own], np.arange((~own).sum()) % 2 + 1
        shipped(create("faircal"), halves, tmp_path / "half", hold_out="pairs")
        held_out[own] = storage.load(tmp_path / "half").logits(pairs.subset(own))
    saved = found.thresholds[0.1]
    assert saved.held_out_fmr == pytest.approx(np.mean(held_out[~same] > saved.logit))
    assert saved.held_out_fnmr == pytest.approx(np.mean(held_out[same] <= saved.logit))
    loss = np.logaddexp(0, np.where(same, -held_out, held_out)).mean()
    assert found.pooling["log_loss"] == pytest.approx(loss, rel=1e-4)
    own = storage.load(tmp_path / "all").logits(pairs)
    assert np.mean(own[~same] > saved.logit) <= 0.1


def test_a_pooled_cohort_leaves_a_pairs_people_out_of_their_pools():
    from evenface.calibrators.methods.cohort import score_inputs

    pairs, same, _ = listed(*(data := crowd(photos_of_first=3)))
    calibrator = create("cohort", {"neighbours": 10_000})
    calibrator.pooled = True
    arrays = calibrator.fit(pairs, same).arrays()
    names, means = np.unique(data[0]["identity"]), means_of(*data)
    pool = np.linalg.lstsq(means.T, arrays["cohort"].T)[0].argmax(axis=1)
    some, expected = pairs.subset(slice(0, None, 25)), []
    for a, b, *own in zip(some.a, some.b, *some.identities(), strict=True):
        others = ~np.isin(names, own)
        centres = pd.DataFrame(means[others]).groupby(pool[others]).mean().to_numpy()
        expected.append(np.mean(centres @ some.embeddings[[a, b]].T))
    np.testing.assert_allclose(score_inputs(arrays, some)[:, -1], expected, atol=1e-6)


def test_a_run_ships_no_face_and_marks_the_folds_that_hold_some(tmp_path):
    table, vectors = crowd()
    table.to_csv(tmp_path / "people.csv", index=False)
    np.save(tmp_path / "vectors.npy", vectors)
    names = ["beta", "faircal", "cohort"]
    snakemake(
        tmp_path,
        QUICK | {"calibrators": names, "datasets": {"d": EMBEDDINGS | {"folds": 2}}},
        "calibration",
    )
    files = [*(tmp_path / "results").rglob("*.safetensors")]
    assert len(files) == 9
    for file in files:
        assert not holds_a_hash(file, table)
        of_a_fold = file.parent.name in ("faircal", "cohort")
        assert is_marked(file) == of_a_fold == (likeness(file, table, vectors) > 0.9), file


class Exemplars(Calibrator):
    entry = Entry("Exemplars", needs_embeddings=True)

    def _fit(self, pairs, same):
        return {"some": pairs.embeddings[:3].T}, {}

    def _logits(self, arrays, pairs):
        return 10 * pairs.scores - 5


class Declared(Exemplars):
    entry = replace(Exemplars.entry, label="Declared", holds_faces=True)


def test_measure_ships_no_face_unless_a_plug_in_declares_it(tmp_path):
    table, vectors = crowd(photos_of_first=3)
    custom = {"quiet": {"class": Exemplars}, "declared": {"class": Declared}}
    found = evenface.measure(
        table,
        vectors,
        calibrators=["beta", "fsn", *custom],
        custom_calibrators=custom,
        folds=2,
        **QUICK,
    )
    assert not found.save_calibrator("fsn", tmp_path / "fsn").holds_faces
    assert likeness(tmp_path / "fsn", table, vectors) < 0.7
    assert found.save_calibrator("declared", tmp_path / "declared").holds_faces
    assert is_marked(tmp_path / "declared")
    with pytest.raises(InputError, match="holds_faces=True"):
        found.save_calibrator("quiet", tmp_path / "quiet")
    assert not (tmp_path / "quiet").exists()
