"""The calls in the release's README, docs and package docstrings, by their released paths."""

from importlib import import_module

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import evenface
from evenface.__main__ import parser
from evenface.beard_study.photos import Faces
from evenface.beard_study.study import analyse
from evenface.beard_study.tally import Tally
from evenface.calibrators import catalogue, storage
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.features import cosines
from evenface.datasets.records import Dataset
from evenface.errors import InputError
from evenface.evaluation.all_pairs import AllPairs
from evenface.evaluation.study import evaluate
from evenface.faces.columns import LANDMARKS
from evenface.faces.records import DETECTORS, MODELS
from evenface.facial_hair import (
    areas,
    beard_table,
    demo,
    demo_photos,
    evaluation,
    labels,
    scoring,
    settings,
    training,
    weights_file,
)
from evenface.files import sha256
from tests.faces.samples import face
from tests.release import write_files
from tests.release.history import FROZEN


@pytest.fixture(scope="module")
def people():
    """Unit vectors, their table, and the score of each impostor pair of White men."""
    vectors, photos = write_files.faces()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    a, b = np.triu_indices(240, 1)
    kept = (a // 4 != b // 4) & (a // 4 % 2 == 1) & (b // 4 % 2 == 1)
    return vectors, photos, np.sum(vectors[a[kept]].astype(float) * vectors[b[kept]], axis=1)


@pytest.mark.parametrize("name", ["cohort", "beta"])
def test_a_saved_calibrator(name, tmp_path):
    file = write_files.write_calibrator(name, tmp_path)
    calibrator = evenface.load_calibrator(str(file), model="ghostfacenet")
    with h5py.File(FROZEN / "files" / "embeddings.h5") as study:
        a, b, norms = study["embeddings"][:18], study["embeddings"][2:], study["norms"][:]
    given = {"groups": None, "norms": (norms[:18], norms[2:])}
    logits, saved = calibrator.logits(a, b, **given), calibrator.thresholds[0.2]
    shift = np.log(0.01 / 0.99) - np.log(calibrator.study_prior / (1 - calibrator.study_prior))
    probabilities = calibrator.predict_proba(a, b, **given, prior=0.01)
    np.testing.assert_allclose(probabilities, expit(logits + shift))
    decisions = calibrator.decide(a, b, fmr=0.2, **given)
    assert decisions.tolist() == (logits > saved.logit).tolist()
    assert saved.held_out_fmr <= 0.2
    assert saved.held_out_fnmr < 0.5
    assert 0 < saved.effective_impostors <= saved.impostors
    assert calibrator.thresholds[0.001].withheld_because
    assert (calibrator.name, calibrator.dimensions, calibrator.confidence) == (name, 8, 0.95)
    assert (calibrator.model["name"], calibrator.caveats) == ("ghostfacenet", [])
    assert issubclass(InputError, ValueError)
    with pytest.raises(InputError):
        evenface.load_calibrator(file, model="another")
    if name == "cohort":
        assert storage.load(file).notes()["reads_norms"] in (0, 1)
        return
    scores = np.sum(a * b, axis=1)
    found = calibrator.predict_scores(scores, groups=None, prior=0.01)
    np.testing.assert_allclose(found, probabilities, rtol=1e-4)
    assert calibrator.decide_scores(scores, fmr=0.2, groups=None).tolist() == decisions.tolist()
    assert calibrator.predict_proba(a[0], b[0], prior=0.01) == pytest.approx(probabilities[:1])


def test_a_fit_from_python_and_its_evaluation():
    listed, same, fold = write_files.study()
    embeddings, a, b = listed.embeddings, listed.a, listed.b
    pairs = Pairs(cosines(embeddings, a, b), embeddings=embeddings, a=a, b=b)
    logits = []
    for held_out in (fold == 1, fold == 2):
        calibrator = catalogue.create("faircal", {"clusters": 4}, seed=0)
        calibrator.fit(pairs.subset(~held_out), same[~held_out])
        logits.append(calibrator.logits(pairs))
        held = pairs.subset(held_out)
        np.testing.assert_allclose(calibrator.predict_proba(held), expit(calibrator.logits(held)))
        assert calibrator.notes()
    names = ("group_a", "group_b", "identity_a", "identity_b")
    table = pd.DataFrame({name: getattr(listed, name) for name in names}).assign(
        group=np.where(listed.group_a == listed.group_b, listed.group_a, "mixed"),
        same=same,
        fold=fold,
        score=pairs.scores,
    )
    result = evaluate(table, {"faircal": np.stack(logits)}, [0.1], resamples=20)
    auroc = result.metrics.query("group == 'all' and scope == 'pooled' and metric == 'auroc'")
    assert dict(zip(auroc["calibrator"], auroc["value"], strict=True)) == pytest.approx(
        {
            "raw": roc_auc_score(same, pairs.scores),
            "faircal": roc_auc_score(same, np.where(fold == 1, *logits)),
        }
    )
    everyone = result.operating_points.query("group == 'all'")
    assert everyone["false_matches"].tolist() == [(~same).sum() // 10] * 2


def test_a_method_that_was_added_to_the_catalogue(monkeypatch):
    class Centred(Calibrator):
        def _fit(self, pairs, same):
            return {"mean": pairs.scores.mean(keepdims=True)}, {}

        def _logits(self, arrays, pairs):
            return pairs.scores - arrays["mean"]

    module = import_module("evenface.calibrators.score_only")
    monkeypatch.setattr(module, "Centred", Centred, raising=False)
    entry = catalogue.Entry("Centred", "score_only", "Centred", "The score less its mean.")
    monkeypatch.setitem(catalogue.CALIBRATORS, "centred", entry)
    pairs, same, _ = write_files.study()
    found = catalogue.create("centred").fit(pairs, same).logits(pairs)
    np.testing.assert_allclose(found, pairs.scores - pairs.scores.mean())


def test_all_pairs(people):
    vectors, photos, scores = people
    white = (photos["group"] == "White male").to_numpy()
    pairs = AllPairs(vectors[white], photos["identity"][white], device="cpu")
    threshold, above = pairs.threshold_at_fmr(0.01)
    assert (pairs.impostors, len(above.score)) == (len(scores), len(scores) // 100)
    assert threshold == pytest.approx(np.sort(scores)[-1 - len(scores) // 100])
    assert list(above._asdict()) == ["first", "second", "score"]


@pytest.mark.parametrize("with_paths", [False, True])
def test_a_beard_study(people, with_paths, tmp_path):
    vectors, photos, scores = people
    photos = photos.assign(beard_area=["CS", "CA", "S2S"] * 80, confidence=0.95)
    given = {"study": "men", "groups": ["Asian male", "White male"], "fmr": 0.1}
    given |= {"reference_group": "White male", "min_confidence": 0.9}
    with h5py.File(tmp_path / "vectors.h5", "w") as file:
        if with_paths:
            vectors = file.create_dataset("embeddings", data=vectors[::-1])
            given |= {"paths": photos["path"].tolist()[::-1], "seed": 0, "device": "cpu"}
        result = analyse(vectors, photos, **given)
    rates = "category pairs false_matches fmr ci_low ci_high threshold supported genuine "
    rates += "false_non_matches fnmr fnmr_low fnmr_high fnmr_supported"
    columns = {
        "fmr": rates,
        "counts": "CS CA S2S kept CS_share CA_share S2S_share identities photos no_embedding "
        "no_beard_area low_confidence",
        "histograms": "category kind low high count density sampled",
        "thresholds": f"{rates} rule fitted",
        "spread": "rule categories fmr_ratio fmr_gap fmr fnmr fmr_ratio_low fmr_ratio_high "
        "fmr_gap_low fmr_gap_high fmr_low fmr_high fnmr_low fnmr_high",
    }
    for table, names in columns.items():
        assert list(getattr(result, table))[:2] == ["study", "group"]
        assert set(names.split()) <= set(getattr(result, table))
    white = result.fmr.query("group == 'White male' and category != 'all'")
    assert white[["pairs", "false_matches"]].sum().tolist() == [len(scores), len(scores) // 10]
    assert result.counts["kept"].tolist() == [120, 120]
    assert isinstance(result.notes, list)


def test_the_facial_hair_classifier_from_painting_to_beard_areas(tmp_path, monkeypatch):
    monkeypatch.setattr("evenface.datasets.demo.PHOTOS_EACH", 1)
    monkeypatch.setattr(demo_photos, "PAINTINGS", dict.fromkeys(labels.SPLITS, 2))
    train = {"demo": True, "backbone": "test_resnet", "pretrained": False, "size": 32}
    train |= {"framing": "arcface", "epochs": 1, "variants": ["lcp", "lcp_soft"]}
    assert train.keys() <= settings.SCHEMA["properties"].keys()
    variant = settings.variants(train, tmp_path / "painted")["lcp_soft"]
    demo_photos.write_training_set(tmp_path / "painted", 1)
    photos = labels.read_labels(variant)
    assert (len(photos), labels.notes(photos)) == (20, [])

    trained, weights = tmp_path / "trained.safetensors", tmp_path / "weights.safetensors"
    history, counts = training.train(variant, photos, trained, tmp_path, device="cpu", threads=1)
    weights_file.import_classifier(trained, weights)
    classifier = weights_file.load_classifier(weights, "cpu")
    unlabelled = labels.unlabelled_photos(tmp_path / "painted" / "val")
    metrics = evaluation.evaluate(classifier, photos, unlabelled, 1)
    assert (history["epoch"].tolist(), list(counts)) == ([1], list(metrics))
    assert metrics.query("metric == 'used'")["value"].tolist() == [4, 2]

    dataset = demo.read({})
    assert isinstance(dataset, Dataset)
    studied = dataset.photos[:3]
    truth = demo_photos.write_photos(studied, tmp_path / "studied", 1)
    truth.to_csv(tmp_path / "truth.csv", index=False)
    rows, notes = beard_table.read_beard_areas(tmp_path / "truth.csv", studied)
    assert ([row.beard_area for row in rows], notes) == (truth["beard_area"].tolist(), [])
    files = [tmp_path / "studied" / path for path in truth["path"]]
    faces = truth[["path"]].assign(file=files, sha256=list(map(sha256, files)), status="ok")
    faces[LANDMARKS] = [28, 51, 62, 51, 45, 70, 32, 88, 58, 88]
    beard_areas = scoring.score(classifier, faces, 0.9, 1)
    assert beard_areas["confidence"].between(0, 1).all()
    assert areas.at_confidence(beard_areas, 1.1)["beard_area"].tolist() == [""] * 3


def test_a_detector_and_a_network_load_from_their_modules(dlib_weights):
    find = import_module("evenface.faces.detectors.mtcnn").load(DETECTORS["mtcnn"], None, "cpu")
    [candidates] = find(np.array(face().resize((138, 168), Image.Resampling.BICUBIC))[None])
    assert candidates[0, 14] > 0.9
    module = import_module("evenface.faces.networks.dlib_resnet")
    network = module.load(MODELS["dlib_resnet"], dlib_weights, "cpu")
    assert network(torch.zeros(2, 3, 150, 150)).shape == (2, 128)


@pytest.mark.parametrize(
    "words",
    [
        "init my.yaml",
        "score beta.safetensors a.jpg b.jpg --fmr 0.1 --prior 0.5 --group A --device cpu",
        "score beta.safetensors --pairs p.csv --images photos --weights w.onnx --weights-dir w",
    ],
)
def test_a_command_takes_its_flags(words):
    assert parser().parse_args(words.split()).command == words.split()[0]


def test_the_beard_study_s_tally_takes_what_all_pairs_gives(people):
    vectors, person = people[0], np.arange(240) // 4
    faces, pairs = Faces(vectors, person, person, person % 3), AllPairs(vectors, person)
    threshold, above = pairs.threshold_at_fmr(0.01)
    tally = Tally(faces, np.full(6, threshold))
    tally.add_impostors(above)
    for batch in pairs.genuine([threshold]):
        tally.add_genuine(batch)
    everyone = tally.table(0.01).iloc[-1]
    assert (everyone["false_matches"], everyone["genuine"]) == (pairs.impostors // 100, 60 * 6)
