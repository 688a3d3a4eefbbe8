import json
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from safetensors.torch import save_file

from evenface.errors import InputError
from evenface.facial_hair import labels, logic, metrics, training
from evenface.facial_hair.checkpoint import Checkpoint
from evenface.facial_hair.photos import read_batch
from evenface.facial_hair.settings import DEFAULTS, LOSSES
from evenface.facial_hair.weights_file import load_classifier, read_tensors
from tests.end_to_end.runs import ROOT
from tests.facial_hair.toy import SIDE, fit, write_toy_set
from tests.stored_files.history import python, unpack

pytestmark = pytest.mark.slow

KILLED_IN_EPOCH_3 = """
import json, os, signal, sys
from pathlib import Path
from evenface.facial_hair import settings, training
from tests.facial_hair.toy import fit

validate, calls = training._validate, []
def die(*arguments):
    calls.append(1)
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return validate(*arguments)
training._validate = die
fit(settings.Variant(**json.loads(sys.argv[1])), Path(sys.argv[2]))
"""


def logits_of(weights, variant, split):
    photos = labels.present(labels.read_labels(variant), split)
    pixels, _ = read_batch([photo.file for photo in photos], SIDE)
    return load_classifier(weights, "cpu").logits(pixels), metrics.label_matrix(photos)


def same_weights(a, b):
    a, b = read_tensors(a)[0], read_tensors(b)[0]
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


@pytest.fixture
def epochs_run(monkeypatch):
    fit_epoch, epochs = training._fit_epoch, []

    def counted(*arguments):
        epochs.append(arguments[4])
        return fit_epoch(*arguments)

    monkeypatch.setattr(training, "_fit_epoch", counted)
    return epochs


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_learns(toy, tmp_path, loss):
    _, history, _ = fit(toy, tmp_path, loss=loss, epochs=3)
    assert history["val_bce"].iloc[-1] < 0.8 * history["val_bce"].iloc[0]
    assert history["train_lcp_term"].notna().all() == loss.startswith("lcp")


@pytest.fixture(scope="module")
def doubtful(tmp_path_factory):
    return write_toy_set(tmp_path_factory.mktemp("doubtful"), (240, 60, 200), doubt=0.7)


@pytest.mark.parametrize("seed", [0, 1])
def test_training_with_the_soft_loss_lowers_the_share_of_failed_predictions(
    doubtful, tmp_path, seed
):
    toy, shares = doubtful, {}
    for loss in ("bce", "lcp_soft"):
        weights, *_ = fit(toy, tmp_path / loss, loss=loss, soft_weight=0.3, epochs=8, seed=seed)
        shares[loss] = logic.failed(logits_of(weights, toy, "test")[0] > 0.5).mean()
    assert shares["lcp_soft"] < shares["bce"] - 0.05


def test_the_saved_network_is_that_of_the_best_validation_epoch(small, tmp_path, monkeypatch):
    validate, scores, seen = training._validate, iter([0.2, 0.9, 0.5]), []

    def scripted(logits, *rest):
        seen.append(logits)
        return validate(logits, *rest) | {training.CRITERION: next(scores)}

    monkeypatch.setattr(training, "_validate", scripted)
    weights, history, _ = fit(small, tmp_path, epochs=3)
    saved, _ = logits_of(weights, small, "val")
    assert history["chosen"].tolist() == [0, 1, 0]
    assert [np.allclose(saved, logits, atol=1e-5) for logits in seen] == [False, True, False]
    assert read_tensors(weights)[1]["training"]["epoch"] == 2


def test_the_authors_choice_of_epoch_and_schedule(small, tmp_path, monkeypatch):
    validate, rates = training._validate, []

    def level_loss(classifier, loss, progress, *rest):
        rates.append(progress.optimiser.param_groups[0]["lr"])
        if len(rates) == 14:
            raise KeyboardInterrupt
        return {"train_loss": 1.0}

    def scripted(*arguments):
        scores = {"val_accuracy_compensated": len(rates) == 5, training.CRITERION: len(rates) == 3}
        return validate(*arguments) | {name: float(score) for name, score in scores.items()}

    monkeypatch.setattr(training, "_fit_epoch", level_loss)
    monkeypatch.setattr(training, "_validate", scripted)
    authors = {"epochs": 14, "schedule": "plateau", "epoch_by": "accuracy"}
    with pytest.raises(KeyboardInterrupt):
        fit(small, tmp_path, **authors)
    weights, history, _ = fit(small, tmp_path, **authors)
    # The first epoch is the best, ten are waited out, and the twelfth lowers the rate.
    assert rates == pytest.approx([0.01] * 12 + [0.001] * 3)
    assert history.query("chosen == 1")["epoch"].tolist() == [5]
    assert read_tensors(weights)[1]["training"]["epoch_by"] == "accuracy"


def test_the_test_split_has_no_say_and_the_seed_has(small, tmp_path):
    first, *_ = fit(small, tmp_path / "a")
    for file in Path(small.images).glob("test/*"):
        file.write_bytes(b"")
    assert same_weights(first, fit(small, tmp_path / "b")[0])
    assert not same_weights(first, fit(small, tmp_path / "c", seed=1)[0])


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(small, tmp_path, epochs_run):
    variant = replace(small, epochs=4, batch_size=4)
    python(ROOT, KILLED_IN_EPOCH_3, json.dumps(variant.as_json()), tmp_path, status=-signal.SIGKILL)
    assert not (tmp_path / "weights.safetensors").exists()
    resumed, history, _ = fit(variant, tmp_path)
    assert epochs_run == [3, 4]
    unbroken, expected, _ = fit(variant, tmp_path / "unbroken")
    pd.testing.assert_frame_equal(history, expected, check_exact=True)
    assert same_weights(resumed, unbroken)


def test_a_finished_training_is_not_repeated(small, tmp_path, epochs_run):
    """After an upgrade, Snakemake deletes the weights and starts the job again."""
    weights, history, _ = fit(small, tmp_path)
    content = weights.read_bytes()
    weights.unlink()
    _, again, _ = fit(small, tmp_path)
    assert epochs_run == [1, 2]
    assert weights.read_bytes() == content  # stored beard areas are keyed on its checksum
    pd.testing.assert_frame_equal(again, history, check_exact=True)


STOPPED_AFTER_EPOCH_1 = """
import json, os, sys
from pathlib import Path
from evenface.facial_hair import settings
from evenface.facial_hair.checkpoint import Checkpoint
from tests.facial_hair.toy import fit

save = Checkpoint.save
Checkpoint.save = lambda *arguments: (save(*arguments), os._exit(0))
fit(settings.variants(json.loads(sys.argv[1]))["bce"], Path(sys.argv[2]))
"""


@pytest.mark.parametrize("commit", ["e248609", "6789694"])
def test_a_checkpoint_of_an_earlier_release_resumes(small, tmp_path, epochs_run, commit):
    try:
        release = unpack(tmp_path / "release", commit)
    except OSError as error:
        pytest.skip(f"the git history, with the release {commit}, is not at hand: {error}")
    # Only what a config would state: each release fills in its own defaults.
    given = {key: value for key, value in small.as_json().items() if value != DEFAULTS.get(key)}
    python(release, STOPPED_AFTER_EPOCH_1, json.dumps(given), tmp_path)
    weights, history, _ = fit(small, tmp_path)
    assert history["epoch"].tolist() == [1, 2]
    # It keeps that release's confidence and format, on a further run too, until asked otherwise.
    assert read_tensors(weights)[1]["version"] == 1
    assert load_classifier(fit(small, tmp_path)[0], "cpu").record.temperature is None
    assert load_classifier(fit(small, tmp_path, confidence="fitted")[0], "cpu").record.temperature
    assert epochs_run == [2]


@pytest.mark.parametrize("change", ["settings", "photo"])
def test_a_checkpoint_of_another_run_is_not_used(small, tmp_path, monkeypatch, epochs_run, change):
    save = Checkpoint.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Checkpoint, "save", save_and_stop)
        fit(small, tmp_path)
    if change == "photo":
        first, second, *_ = Path(small.images).glob("train/*")
        first.write_bytes(second.read_bytes())
    fit(small, tmp_path, **({"learning_rate": 0.02} if change == "settings" else {}))
    assert epochs_run == [1, 1, 2]


def test_absent_and_unreadable_photos_are_counted(small, tmp_path):
    folder = Path(small.images)
    for name in ("train/000000.png", "train/000001.png", "val/000012.png"):
        (folder / name).unlink()
    (folder / "train/000002.png").write_bytes(b"no photo")
    *_, counts = fit(small, tmp_path)
    assert counts.pivot(index="split", columns="metric", values="value").to_dict("index") == {
        "train": {"listed": 12, "absent": 2, "unreadable": 1, "used": 9},
        "val": {"listed": 4, "absent": 1, "unreadable": 0, "used": 3},
    }


def test_mixed_precision_stays_near_float32(small, tmp_path):
    full = fit(small, tmp_path / "a", epochs=1)[1]["train_loss"][0]
    mixed = fit(small, tmp_path / "b", epochs=1, precision="mixed")[1]["train_loss"][0]
    assert 0 < abs(mixed - full) < 0.02


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_classifier_trained_on_cuda_serves_on_the_cpu(toy, tmp_path):
    variant, weights = replace(toy, epochs=12), tmp_path / "weights.safetensors"
    training.train(variant, labels.read_labels(variant), weights, tmp_path, device="cuda")
    logits, truth = logits_of(weights, variant, "test")
    assert (logic.likeliest(logits) == truth).mean() > 0.95


def test_pretrained_weights_in_weights_dir_are_the_starting_point(small, tmp_path):
    start = timm.create_model("test_resnet").state_dict()
    save_file(start, tmp_path / "test_resnet.safetensors")
    weights, *_ = fit(small, tmp_path, pretrained=True, learning_rate=1e-9)
    assert torch.allclose(
        read_tensors(weights)[0]["conv1.0.weight"], start["conv1.0.weight"], 0, 1e-6
    )


def test_the_hub_is_not_asked_about_weights_that_it_has_given(small, tmp_path, monkeypatch):
    hub = timm.get_pretrained_cfg("test_resnet").hf_hub_id
    cached = tmp_path / "hub" / f"models--{hub.replace('/', '--')}"
    for folder in "refs", "snapshots/abc":
        (cached / folder).mkdir(parents=True)
    (cached / "refs/main").write_text("abc")
    start = timm.create_model("test_resnet").state_dict()
    save_file(start, cached / "snapshots/abc/model.safetensors")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("timm.models._hub.hf_hub_download", lambda *_, **__: pytest.fail("asked"))
    network = training.starting_point(replace(small, pretrained=True), tmp_path)
    assert torch.equal(network.state_dict()["conv1.0.weight"], start["conv1.0.weight"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"backbone": "resnet_50"}, "Did you mean 'resnet50'"),
        ({"backbone": "resnet18.nothing"}, "'resnet18.nothing' is unknown"),
        ({"learning_rate": 1e30}, "lower `learning_rate`"),
    ],
)
def test_a_run_that_cannot_work_says_why(small, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        fit(small, tmp_path, **changes)
