"""The Python calls and the commands that the manual shows, by the paths that it gives."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import evenface
from evenface.__main__ import parser
from evenface.analyses.beards.study import analyse
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.calibrators import catalogue, storage
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import cosines
from evenface.errors import InputError
from tests.stored_files import write_files
from tests.stored_files.history import FROZEN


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
    vectors, photos = write_files.faces()
    keys = {"calibrators": [name], "target_fmr": [0.2, 0.0001], "folds": 2, "resamples": 100}
    file = tmp_path / "saved.safetensors"
    evenface.measure(photos, vectors, **keys).save_calibrator(name, file)
    calibrator = evenface.load_calibrator(str(file), model="external")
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
    assert calibrator.thresholds[0.0001].withheld_because
    assert (calibrator.name, calibrator.dimensions, calibrator.confidence) == (name, 8, 0.95)
    assert (calibrator.model["name"], calibrator.caveats) == ("external", [])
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
