from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from evenface.facial_hair import labels, metrics
from evenface.facial_hair.augmentation import jittered
from evenface.facial_hair.confidence import area_probabilities, fit_temperature
from evenface.facial_hair.losses import Loss
from evenface.facial_hair.photos import read_batch
from evenface.facial_hair.settings import LOSSES, Variant
from evenface.facial_hair.training import train
from evenface.facial_hair.weights_file import load_classifier, read_tensors
from tests.facial_hair.toy import SIDE, fit


def drawn(temperature, photos):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3 * temperature, (photos, 22))
    truth = np.zeros(logits.shape, bool)
    truth[:, :4] = rng.multinomial(1, softmax(logits[:, :4] / temperature, axis=1))
    return logits, truth


@pytest.mark.parametrize("temperature", [0.5, 3])
def test_the_fitted_confidence_is_the_share_that_is_right(temperature):
    logits, truth = drawn(temperature, 20_000)
    fitted = fit_temperature(logits[:5000], truth[:5000])
    assert fitted == pytest.approx(temperature, rel=0.06)
    rows = metrics.tidy(metrics.area_rows(area_probabilities(logits, fitted), truth))
    values = rows.query("attribute == 'all'").set_index("metric")["value"]
    assert values["kept_right"] == pytest.approx(values["kept_confidence"], abs=0.01)
    assert values["likeliest_right"] == pytest.approx(values["mean_confidence"], abs=0.015)


def test_a_few_right_photos_do_not_make_it_certain():
    truth = np.eye(22, dtype=bool)[[0, 1, 2, 0]]
    logits = np.where(truth, 2.0, -2.0)
    assert area_probabilities(logits, fit_temperature(logits, truth)).max() < 0.9


def test_without_a_temperature_it_is_the_sigmoid():
    logits, _ = drawn(1, 5)
    assert np.array_equal(area_probabilities(logits, None), expit(logits[:, :3]))


@pytest.mark.parametrize("loss", LOSSES[:-1])
def test_an_unknown_label_has_no_gradient(loss):
    logits, truth = torch.randn(3, 22, requires_grad=True), torch.zeros(3, 22)
    truth[0, 4:] = torch.nan
    Loss(Variant(loss=loss), np.full(22, 0.3))(logits, truth)[0].backward()
    assert torch.equal(logits.grad == 0, truth.isnan())


def test_jitter_moves_a_mark_a_little():
    pixels = np.zeros((50, 100, 100, 3), np.uint8)
    pixels[:, 68:73, 48:53] = 200
    moved = jittered(pixels, np.random.default_rng(0))
    distances = [np.hypot(*(np.argwhere(photo[..., 0] > 80).mean(0) - (70, 50))) for photo in moved]
    assert np.mean(distances) > 2
    assert max(distances) < 12


@pytest.mark.slow
def test_the_weights_hold_crop_mirror_and_the_validation_splits_temperature(small, tmp_path):
    crop = [0, 0.1, 1, 0.9]
    variant = replace(small, crop=crop, mirror=True, jitter=True, schedule="one_cycle")
    photos = labels.read_labels(variant)
    added = [replace(photo, split="train_beardless") for photo in labels.present(photos, "train")]
    weights = tmp_path / "weights.safetensors"
    _, counts = train(variant, photos + added[:3], weights, tmp_path / "state")
    assert counts.query("metric == 'used'")["value"].tolist() == [12, 3, 4]
    classifier, validation = load_classifier(weights, "cpu"), labels.present(photos, "val")
    assert (read_tensors(weights)[1]["version"], classifier.record.crop) == (2, crop)
    pixels, _ = read_batch([photo.file for photo in validation], SIDE, crop)
    logits = classifier.logits(pixels)
    assert np.allclose(logits, classifier.logits(pixels[:, :, ::-1]), atol=1e-5)
    assert classifier.record.temperature == fit_temperature(
        logits, metrics.label_matrix(validation)
    )
    assert read_tensors(fit(small, tmp_path, confidence="raw")[0])[1]["version"] == 1
