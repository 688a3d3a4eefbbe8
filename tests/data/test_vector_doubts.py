"""Vectors that are not the embeddings of their table's rows, and sound ones that pass."""

import os

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.config.load import load_config
from evenface.data.doubts import UnconfirmedError
from evenface.data.formats import read_dataset
from evenface.data.sheets import sheet_from_frame
from evenface.data.vectors import load_vectors, vectors_in_memory
from evenface.errors import InputError
from tests.data.formats.trees import read


def study(rng, sizes=(20, 20), most=4, dimensions=32, noise=0.5):
    rows, vectors = [], []
    for group, people in enumerate(sizes):
        centre = rng.normal(size=dimensions) * rng.uniform(0, 0.7)
        for person in range(people):
            count = rng.integers(2, most + 1)
            rows += [
                (f"g{group}p{person}/{n}.jpg", f"g{group}p{person}", f"g{group}")
                for n in range(count)
            ]
            face = centre + rng.normal(size=dimensions)
            vectors += [*face + noise * rng.normal(size=(count, dimensions))]
    return pd.DataFrame(rows, columns=["path", "identity", "group"]), np.array(vectors)


PEOPLE, VECTORS = study(np.random.default_rng(0))
WIDE = pd.DataFrame(VECTORS).add_prefix("e")
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
ORDER = np.random.default_rng(1).permutation(len(VECTORS))
CODES = (VECTORS * 25).round().clip(-127, 127)
NUMBERS = pd.factorize(PEOPLE["identity"])[0]
LAST = PEOPLE["group"].eq("g1").to_numpy()
SORTED = PEOPLE["identity"].argsort(kind="stable")


def stop(vectors, people=PEOPLE, **keys):
    """Return the name of the stop, if any."""
    table, stored = sheet_from_frame(people, "people"), vectors_in_memory(vectors, people)
    try:
        read("embeddings", table=table, embeddings=stored, **keys)
    except UnconfirmedError as error:
        return error.stop.name
    return None


def named(**labels):
    return WIDE.assign(**labels).iloc[SORTED].reset_index(drop=True)


SLIPS = {
    "shuffled": ("at_chance", VECTORS[ORDER]),
    "one group shuffled": ("at_chance", np.r_[VECTORS[~LAST], VECTORS[ORDER[LAST[ORDER]]]]),
    "slipped by a row": ("shifted_vectors", np.roll(VECTORS, 1, axis=0)),
    "one group slipped": ("shifted_vectors", np.r_[VECTORS[~LAST], np.roll(VECTORS[LAST], -1, 0)]),
    "identities": ("vector_names", named(person=PEOPLE["identity"])),
    "in capitals": ("vector_names", named(person=PEOPLE["identity"].str.upper())),
    "other names": ("vector_names", WIDE.assign(key=[f"x{n}" for n in ORDER])),
    "one vector for no face": ("repeated_vectors", np.where(ORDER[:, None] < 6, 0.3, VECTORS)),
    "copies": ("repeated_vectors", VECTORS[np.unique(NUMBERS, return_index=True)[1][NUMBERS]]),
    "cosines": ("square_vectors", UNIT @ UNIT.T),
    "distances": ("square_vectors", (1 - UNIT @ UNIT.T).astype("f2")),
    "half of the scores": ("square_vectors", np.triu(UNIT @ UNIT.T, 1)),
    "not symmetric": ("square_vectors", UNIT @ UNIT.T + 0.02 * np.tri(len(UNIT))),
    "label": ("odd_column", np.c_[VECTORS, NUMBERS]),
    "flag within": ("odd_column", np.insert(VECTORS, 9, LAST, axis=1)),
    "shuffled row numbers": ("odd_column", np.c_[ORDER, VECTORS]),
    "age": ("odd_column", np.c_[UNIT, NUMBERS + 20.5, UNIT[:, 0]]),
    "uint8": ("offset_codes", (CODES + 128).astype("u1")),
    "uint8 as floats": ("offset_codes", CODES + 128),
    "int8 with an offset": ("offset_codes", (CODES / 2 - 40).astype("i1")),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_stops_until_it_is_confirmed(slip):
    name, vectors = SLIPS[slip]
    assert stop(vectors) == name
    assert stop(vectors, confirm=[name]) != name


SOUND = {
    "int8": CODES.astype("i1"),
    "uint8 after a ReLU": CODES.clip(0).astype("u1"),
    "bits": (VECTORS > 0).astype("u1"),
    "dead units": np.c_[VECTORS, np.zeros((len(VECTORS), 2))],
    "square": VECTORS @ np.random.default_rng(2).normal(size=(32, len(VECTORS))),
    "principal components": VECTORS / np.arange(1, 33) ** 0.5,
    "labels in order": WIDE.assign(who=PEOPLE["identity"], y=NUMBERS, q=UNIT[:, 0], model="m"),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_vectors_pass(name):
    assert stop(SOUND[name]) is None


def test_paths_beside_the_vectors_are_held_against_a_table_without_any():
    people = PEOPLE.drop(columns="path")
    assert stop(WIDE.assign(file=PEOPLE["path"]), people) is None
    assert stop(named(file=PEOPLE["path"]), people) == "vector_names"
    keyed = people.assign(key=ORDER + 1000)
    assert stop(WIDE.assign(id=keyed["key"]), keyed) is None
    assert stop(named(id=keyed["key"]), keyed) == "vector_names"


@pytest.mark.parametrize(
    ("people", "vectors"),
    [
        (PEOPLE, WIDE.set_axis(PEOPLE["path"].tolist()).iloc[ORDER]),
        (PEOPLE, WIDE.assign(path=PEOPLE["path"], age=NUMBERS).iloc[ORDER]),
        (PEOPLE, WIDE.set_axis([PEOPLE["identity"], PEOPLE["path"]]).iloc[ORDER]),
        (PEOPLE, pd.Series([*VECTORS], PEOPLE["path"]).iloc[ORDER]),
        (PEOPLE, dict(zip(PEOPLE["path"][ORDER], VECTORS[ORDER], strict=True))),
        (PEOPLE.set_axis(ORDER + 7), WIDE.set_axis(ORDER + 7).sort_index()),
        (PEOPLE, pd.DataFrame(VECTORS).assign(label=NUMBERS)),
        (PEOPLE, VECTORS.tolist()),
    ],
)
def test_what_a_notebook_holds_is_joined_by_its_names(people, vectors):
    joined = load_vectors(vectors_in_memory(vectors, people), PEOPLE["path"].tolist())
    np.testing.assert_array_equal(joined, VECTORS.astype("f4"))


def test_measure_heeds_a_data_frames_index():
    def rates(vectors):
        return evenface.measure(PEOPLE, vectors, calibrators=[], folds=2, resamples=100).pairs

    assert rates(WIDE.set_axis(PEOPLE["path"]).iloc[ORDER]).equals(rates(VECTORS))
    with pytest.raises(InputError, match=r"embeddings\.loc\[table\.index\]"):
        rates(WIDE.iloc[SORTED])
    with pytest.raises(UnconfirmedError, match="not in the order"):
        rates(WIDE.set_axis(PEOPLE["identity"]).iloc[SORTED])


def test_clean_studies_of_any_size_and_model_seldom_stop():
    count, stops = 1000 if os.environ.get("EVENFACE_LONG_TESTS") else 60, []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        sizes = np.exp(rng.uniform(np.log(2), np.log(150), rng.integers(1, 6))).astype(int)
        dimensions = rng.choice([4, 8, 16, 64, 256])
        noise = rng.uniform(0.2, 0.95) * dimensions**0.25  # AUROCs from 1 down to about 0.75
        people, vectors = study(rng, sizes, rng.integers(2, 7), dimensions, noise)
        stops.append(stop(vectors.round(rng.integers(1, 8)), people))
    assert len(stopped := [*filter(None, stops)]) <= 0.003 * count, stopped


@pytest.mark.parametrize("model", ["dlib_resnet", "facenet_casia", "w600k_mbf"])
def test_real_vectors_pass_and_their_slips_stop(shared_data, model):
    people = pd.read_csv(shared_data / "lfw/demographic.csv")
    vectors = np.load(shared_data / f"lfw/embeddings/{model}.npy").astype("f4")
    codes = (vectors * 127 / np.abs(vectors).max()).round()
    assert [stop(sound, people) for sound in (vectors, codes.astype("i1"))] == [None, None]
    assert stop((codes + 128).astype("u1"), people) == "offset_codes"
    assert stop(np.roll(vectors, 1, axis=0), people) == "shifted_vectors"
    rows = np.flatnonzero(people["group"] == "Black")
    vectors[rows] = vectors[np.random.default_rng(0).permutation(rows)]
    assert stop(vectors, people) == "at_chance"


@pytest.fixture
def case(shared_data, monkeypatch):
    def errors(name, file):
        """Return each group's false matches and false non-matches at 0.6."""
        monkeypatch.chdir(shared_data.parent / "cases" / name)
        keys = {"datasets": {"d": {"embeddings": file}}}
        photos = read_dataset(load_config(["study.yaml"], keys).datasets["d"]).photos
        paths, identity, group = (np.array(column) for column in [*zip(*photos, strict=True)][:3])
        vectors = load_vectors(file, paths.tolist())
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        a, b = np.triu_indices(len(photos), 1)
        same = identity[a] == identity[b]
        wrong = (((vectors[a] * vectors[b]).sum(axis=1) > 0.6) != same) & (group[a] == group[b])
        cells = (
            wrong & (group[a] == g) & kind for g in ("north", "south") for kind in (~same, same)
        )
        return [cell.sum() for cell in cells]

    return errors


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        ("vectors-named-in-text-order", "vectors.csv vectors-object-paths.npz", [5, 3, 14, 31]),
        (
            "vectors-as-printed",
            "array.csv no-brackets.csv numpy2-list.csv spaced-brackets.txt tensor.csv",
            [5, 0, 9, 15],
        ),
        (
            "vectors-in-other-files",
            "vectors.h5 vectors.json vectors.mat vectors.pt",
            [5, 0, 9, 15],
        ),
    ],
)
def test_the_cases_that_are_resolved(case, name, files, expected):
    for file in files.split():
        assert case(name, file) == expected, file


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        ("gate-passes-shuffled-vectors", "vectors.npy", "chance.*another order"),
        ("embeddings-in-another-order", "vectors.npy", "chance.*another order"),
        ("vectors-named-in-text-order", "vectors-by-identity.csv", "'p10'.* the identity 'p2'"),
        ("vectors-in-other-files", "vectors.pkl", "is a pickle"),
        ("score-matrix-as-vectors", "similarity.npy", "matrix of scores.*`matrix`"),
        ("score-matrix-as-vectors", "similarity.csv", "matrix of scores.*`matrix`"),
    ],
)
def test_the_cases_that_stop(case, name, file, message):
    with pytest.raises(InputError, match=message):
        case(name, file)
