"""A shipped calibrator, as its user meets it."""

import json
import os
import subprocess
import sys
from dataclasses import asdict, replace

import h5py
import numpy as np
import pytest
from scipy.special import expit

import evenface
from evenface.calibrators import storage
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import cosines
from evenface.cli import score
from evenface.errors import InputError
from evenface.faces.embeddings_file import write_embeddings
from evenface.faces.records import MODELS
from tests.calibrators.people import pooled, quick, unit
from tests.calibrators.threshold_studies import embedding_study, ship, shipped_from

WITHOUT_OTHER_PACKAGES = """
import json, sys

class OnlyThese:
    def find_spec(self, name, path=None, target=None):
        allowed = {*sys.stdlib_module_names, "evenface", "numpy", "safetensors"}
        if name.partition(".")[0] not in allowed:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, OnlyThese())
try:
    import scipy
    sys.exit("scipy was not blocked")
except ModuleNotFoundError:
    pass

import evenface
import numpy as np

given, results = dict(np.load("new.npz")), {}
for name in sys.argv[1:]:
    calibrator = evenface.load_calibrator(name, model="dlib_resnet")
    results[name] = calibrator.predict_proba(**given).tolist(), calibrator.decide(
        **given, fmr=0.1
    ).tolist()
print(json.dumps(results))
"""


def narrowed(study):
    """Squeeze the cosines together as dlib's model does, which makes every map steep."""
    pairs, same, fold = study
    embeddings = unit(np.c_[pairs.embeddings, np.full(len(pairs.embeddings), 3)])
    scores = cosines(embeddings, pairs.a, pairs.b)
    return replace(pairs, embeddings=embeddings, scores=scores), same, fold


STUDY = narrowed(embedding_study(0, people=80, pairs=600, folds=2, dimensions=15))
NEW, NEW_SAME, _ = narrowed(embedding_study(1, people=80, pairs=100, folds=2, dimensions=15))
A, B = NEW.embeddings[NEW.a], NEW.embeddings[NEW.b]
NORMS = NEW.norms[NEW.a], NEW.norms[NEW.b]
RECORD = asdict(MODELS["dlib_resnet"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipped")
    for name in CALIBRATORS:
        shipped_from(STUDY, name, folder / name, [0.1, 1e-5], model=RECORD)
    return folder


@pytest.fixture
def load(folder):
    return lambda name, **options: evenface.load_calibrator(folder / name, **options)


def test_numpy_and_safetensors_alone_give_the_studys_probabilities(folder, load):
    raw = {"a": A * NORMS[0][:, None], "b": B * NORMS[1][:, None]}
    np.savez(folder / "new.npz", **raw, groups=NEW.group_a)
    output = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_OTHER_PACKAGES, *CALIBRATORS],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    results = json.loads(output)
    for name in CALIBRATORS:
        strangers = replace(NEW, identity_a=None, identity_b=None)
        logits = pooled(name).fit(*STUDY[:2]).logits(strangers)
        np.testing.assert_allclose(results[name][0], expit(logits), rtol=0, atol=1e-6)
        assert results[name][1] == (logits > load(name).threshold(0.1)).tolist()


def test_one_pair_or_none_will_do(load):
    calibrator = load("ac_linear")
    expected = calibrator.predict_proba(A, B)[:1]
    np.testing.assert_allclose(calibrator.predict_proba(A[0].tolist(), B[0]), expected)
    assert calibrator.decide(A[:0], B[:0], fmr=0.1).shape == (0,)


def test_scores_give_what_their_embeddings_give(load):
    beta = load("beta")
    np.testing.assert_allclose(beta.predict_scores(NEW.scores), beta.predict_proba(A, B), 0, 1e-9)
    np.testing.assert_array_equal(beta.decide_scores(NEW.scores, 0.1), beta.decide(A, B, 0.1))


def test_the_prior_gives_the_true_probability_in_other_traffic(tmp_path):
    generator = np.random.default_rng(0)
    same = np.arange(40_000) % 4 == 0
    study = Pairs(generator.normal(3 * same), cosine=False), same, np.arange(len(same)) % 3 + 1
    calibrator = shipped_from(study, "platt", tmp_path / "platt", [])
    scores = np.linspace(0, 5, 11)
    for prior, true_prior in [(None, 0.25), (0.01, 0.01), (np.linspace(0.1, 0.9, 11),) * 2]:
        bayes = expit(3 * scores - 4.5 + np.log(true_prior / (1 - true_prior)))
        np.testing.assert_allclose(calibrator.predict_scores(scores, prior=prior), bayes, 0, 0.03)


def test_a_vendors_distances_stay_in_their_own_units(tmp_path):
    pairs, same, fold = STUDY
    study = replace(pairs, scores=-100 * (1 - pairs.scores), cosine=False, embeddings=None)
    study = study, same, fold
    options = {"higher_is_same": False, "failed_scores": [-1]}
    calibrator = shipped_from(study, "beta", tmp_path / "beta", [0.1], **options)
    assert calibrator.decide_scores([1, 15], fmr=0.1).tolist() == [True, False]
    with pytest.raises(InputError, match=r"Pair 1 .* could not compare"):
        calibrator.decide_scores([1, -1], fmr=0.1)
    with pytest.raises(InputError, match="fitted on scores"):
        calibrator.predict_proba(A, B)


def vendors_distances(path):
    pairs, same, fold = STUDY
    distances = replace(pairs, scores=pairs.scores - 1, cosine=False, embeddings=None)
    return shipped_from((distances, same, fold), "beta", path, [0.1], higher_is_same=False)


@pytest.mark.parametrize("code", [-1, 999, -9999, 1e300])
def test_a_score_far_outside_the_studys_is_refused(tmp_path, capsys, code):
    calibrator = vendors_distances(tmp_path / "beta")
    low, high = (1 - STUDY[0].scores).min(), (1 - STUDY[0].scores).max()
    assert calibrator.score_range == pytest.approx([low, high])
    assert calibrator.decide_scores([0.9 * low, 1.05 * high], 0.1).tolist() == [True, False]
    for call in calibrator.predict_scores, lambda scores: calibrator.decide_scores(scores, 0.1):
        with pytest.raises(InputError, match=r"Pair 1 .* far outside the study's"):
            call([low, code])

    (tmp_path / "new.csv").write_text(f"score\n{code}\n{low}\n")
    score.run(tmp_path / "beta", [], tmp_path / "new.csv", 0.1, None, None)
    refused, scored = (line.split(",") for line in capsys.readouterr().out.splitlines()[1:])
    assert refused[1:] == ["out_of_range", "", "0"]
    assert (scored[1], scored[3]) == ("ok", "1")


def test_groups_may_come_by_pair_or_by_face(load):
    oracle, groups = load("oracle"), NEW.group_a
    expected = oracle.predict_proba(A, B, groups)
    for form in [(groups, groups), [groups, groups], np.c_[groups, groups], groups.tolist()]:
        np.testing.assert_array_equal(oracle.predict_proba(A, B, form), expected)
    np.testing.assert_array_equal(oracle.predict_proba(A, B, 1)[groups == 1], expected[groups == 1])
    for no_group in ["unknown", "", (0, 1)]:
        everyone = load("beta").predict_proba(A, B)
        np.testing.assert_array_equal(oracle.predict_proba(A, B, no_group), everyone)


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("beta", lambda c: c.predict_proba(A[:, 1:], B[:, 1:]), "16 dimensions.*'dlib_resnet'"),
        ("faircal", lambda c: c.decide(A, B.T, 0.1), r"'b' has the shape \(16, 200\)"),
        ("beta", lambda c: c.predict_proba(A, B[1:]), "200 rows and 'b' has 199"),
        ("beta", lambda c: c.predict_proba(A, 0 * B), "pair 0 is all zeros"),
        ("beta", lambda c: c.decide(A + np.nan, B, 0.1), "not finite"),
        ("beta", lambda c: c.predict_proba("a.jpg", "b.jpg"), "not an array of numbers"),
        ("beta", lambda c: c.predict_proba(A, B, prior=5), "1% is 0.01"),
        ("beta", lambda c: c.predict_proba(A, B, prior=[0.1, 0.2]), "one for each pair"),
        ("beta", lambda c: c.predict_scores([80]), "fitted on cosines"),
        ("beta", lambda c: c.decide_scores([np.nan], 0.1), "missing or infinite"),
        ("beta", lambda c: c.predict_scores(A), "one score for each pair"),
        ("beta", lambda c: c.decide(A, B, fmr=0.01), r"no threshold .* It has: 0\.1\. "),
        ("beta", lambda c: c.decide(A, B, fmr=1e-5), "withheld.*at least 299,572"),
        ("faircal", lambda c: c.predict_scores([0.9]), "reads the embeddings"),
        ("oracle", lambda c: c.predict_proba(A, B), "Pass groups=, from: 0, 1, unknown"),
        ("oracle", lambda c: c.predict_proba(A, B, "O"), "no group 'O'"),
        ("oracle", lambda c: c.predict_proba(A, B, [0, 1, 1]), "does not fit the 200 pairs"),
        ("oracle", lambda c: c.predict_proba(A, B, (0, 1, 1)), "does not fit the 200 pairs"),
    ],
)
def test_bad_input_names_its_cause(load, name, call, message):
    with pytest.raises(InputError, match=message):
        call(load(name))


def test_the_model_is_checked_by_name_or_by_record(load):
    moved = {**RECORD, "weights": {**RECORD["weights"], "path": "elsewhere.dat"}}
    for model in (None, "dlib_resnet", RECORD, moved, json.dumps(RECORD)):
        assert load("beta", model=model).model["template"] == "dlib"
    for model, message in [
        ("ghostfacenet", "'dlib_resnet', and yours 'ghostfacenet'"),
        ({**RECORD, "channels": "bgr"}, "channels"),
        ({**RECORD, "weights": {"sha256": "0" * 64}}, "weights"),
        (json.dumps({**RECORD, "channels": "bgr"}), "channels"),
        (json.dumps(RECORD)[:-1], "neither a name nor a whole record"),
        ({}, "needs its 'name'"),
    ]:
        with pytest.raises(InputError, match=message):
            load("beta", model=model)


def test_a_run_in_another_precision_or_with_other_weights_is_another_model(tmp_path):
    full = RECORD | {"weights_sha256": "0" * 64}
    low = full | {"precision": "bfloat16"}
    for fitted, given in (full, low), (low, full):
        shipped_from(STUDY, "beta", tmp_path / "beta", [0.1], model=fitted)
        for same in fitted, RECORD:
            assert evenface.load_calibrator(tmp_path / "beta", model=same).name == "beta"
        with pytest.raises(InputError, match="its precision"):
            evenface.load_calibrator(tmp_path / "beta", model=given)
    with pytest.raises(InputError, match="its weights_sha256"):
        evenface.load_calibrator(tmp_path / "beta", model=low | {"weights_sha256": "1" * 64})


def test_the_model_attribute_of_an_embeddings_file_will_do(load, tmp_path):
    write_embeddings(tmp_path / "e.h5", ["a.jpg"], [(np.arange(1), A[:1])], RECORD)
    with h5py.File(tmp_path / "e.h5") as h5:
        assert load("beta", model=h5.attrs["model"]).name == "beta"


def test_an_fmr_in_single_precision_finds_its_threshold(load):
    assert load("beta").threshold(np.float32(0.1)) == load("beta").threshold(0.1)


def test_the_command_prints_the_users_further_columns(folder, load, tmp_path, capsys):
    rows = ["Case No;score;status;note", "007;0,95;open;a, b", "008;nan;shut;"]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    score.run(folder / "beta", [], tmp_path / "list.csv", None, None, None)
    probability = load("beta").predict_scores(0.95)[0]
    assert capsys.readouterr().out.splitlines() == [
        "score,status,probability,Case No,input_status,note",
        f'0.95,ok,{probability},007,open,"a, b"',
        ",failed,,008,shut,",
    ]


def test_a_folds_calibrator_is_not_for_production(tmp_path):
    storage.save(quick("beta").fit(*STUDY[:2]), tmp_path / "fold")
    with pytest.raises(InputError, match="without its model and thresholds"):
        evenface.load_calibrator(tmp_path / "fold")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"confidence": 95}, "threshold_confidence"),
        ({"target_fmr": [1]}, "between 0 and 1"),
    ],
)
def test_shipping_refuses_bad_arguments_and_writes_nothing(changes, message, tmp_path):
    good = {"fold": STUDY[2], "logits": np.zeros((2, 1200)), "target_fmr": [0.1]}
    with pytest.raises(InputError, match=message):
        ship(quick("beta"), *STUDY[:2], path=tmp_path / "beta", model={}, **{**good, **changes})
    assert not list(tmp_path.iterdir())
