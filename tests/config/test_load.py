import re

import pytest

from evenface.config.load import load_config
from evenface.errors import InputError

STAFF = "datasets:\n  staff: {format: folders, images: photos}\n"
TRAIN = "facial_hair: {train: {demo: true, loss: bce, variants: {%s}}}"
OURS = "{weights: a.onnx, size: 112, template: arcface, channels: rgb, mean: 127.5, std: 127.5}"


@pytest.fixture
def load(tmp_path):
    def load(text, **overrides):
        (tmp_path / "study.yaml").write_text(text)
        return load_config([tmp_path / "study.yaml"], overrides)

    return load


def test_defaults_are_filled_in(load):
    config = load(STAFF)
    assert config.target_fmr == [0.001, 0.01]
    assert config.report.anonymised
    staff = config.datasets["staff"]
    assert (staff.detector, staff.folds) == ("retinaface_mobilenet", 10)
    assert staff.calibrators == ["beta", "faircal", "ac_mlp", "ac_linear", "level"]


@pytest.mark.parametrize(
    ("keys", "population"),
    [
        ("format: folders, images: a", "people"),
        ("format: embeddings, table: a, embeddings: b", "people"),
        ("format: cfp, images: a, protocol: all_photos", "people"),
        ("format: folders, images: a, population: pairs", "pairs"),
        ("format: table, images: a, table: b, pairs: c", "pairs"),
        ("format: scores, pairs: a", "pairs"),
        ("format: cfp, images: a", "pairs"),
        ("format: rfw, images: a", "pairs"),
    ],
)
def test_groups_weigh_by_their_people_unless_the_pairs_are_listed(load, keys, population):
    assert load(f"datasets: {{d: {{{keys}}}}}").datasets["d"].population == population


def test_values_mean_what_users_typed(load):
    config = load(
        "target_fmr: 1e-4\ndevice: CPU\nreport: {title: No, show_faces: Yes}\n"
        "datasets:\n  007: {format: folders, images: 2024, detector: None, calibrators: []}\n"
    )
    assert (config.target_fmr, config.device) == ([0.0001], "cpu")
    assert (config.report.title, config.report.show_faces) == ("No", True)
    own = config.datasets["007"]
    assert (own.images, own.detector, own.calibrators) == ("2024", "none", [])


def test_scores_run_beta_alone_unless_calibrators_are_listed(load):
    vendor = "datasets:\n  vendor: {format: scores, pairs: scores.csv}\n"
    assert load(vendor).datasets["vendor"].calibrators == ["beta"]
    assert load(f"calibrators: platt\n{vendor}").datasets["vendor"].calibrators == ["platt"]


def test_the_command_line_comes_last(load):
    assert load(f"seed: 3\n{STAFF}", seed=4).seed == 4


def test_null_in_a_later_file_drops_a_data_set(tmp_path):
    (tmp_path / "a.yaml").write_text(STAFF + "  vendor: {format: scores, pairs: s.csv}\n")
    (tmp_path / "b.yaml").write_text("datasets: {staff: null}")
    assert [*load_config([tmp_path / "a.yaml", tmp_path / "b.yaml"]).datasets] == ["vendor"]


def test_a_users_own_model_can_be_named(load):
    config = load(f"models: {{ours: {OURS}}}\n{STAFF.replace('photos', 'photos, models: ours')}")
    assert config.datasets["staff"].models == ["ours"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to do"),
        ("- a list", "must hold keys and values"),
        (f"calibraters: [beta]\n{STAFF}", "Did you mean 'calibrators'"),
        (f"calibrators: [fairkal]\n{STAFF}", "Did you mean 'faircal'"),
        (f"calibrator_settings: {{faircal: {{cluster: 5}}}}\n{STAFF}", "Did you mean 'clusters'"),
        (f"precision: bfloat16\n{STAFF}", "every model runs in float32. Remove it"),
        (f"target_fmr: [5]\n{STAFF}", "target_fmr"),
        (f"seed: 1\nseed: 2\n{STAFF}", "line 2: the key 'seed' is given twice"),
        (STAFF.replace("staff", "../up"), "cannot name a folder"),
        (STAFF.replace("staff", "Logs"), "cannot name a folder"),
        (STAFF + "  staf: null", "no earlier config file has it"),
        ("datasets: {d: {format: scores, pairs: s, models: [v1]}}", "name each under `systems`"),
        ("datasets: {d: {format: scores, genuine: g}}", "both `genuine` and `impostor`"),
        (TRAIN % "a/b: {}", "cannot name a folder"),
        (TRAIN % "a: {}, A: {}", "differ only in case"),
        (STAFF.replace("folders", "table"), "needs `table`"),
        (STAFF.replace("photos", "photos, table: a.csv"), "takes no `table`"),
        (f"models: {{dlib_resnet: {OURS}}}\n{STAFF}", "uses that name itself"),
        (
            STAFF + "facial_hair: {studies: {men: {dataset: staff, reference_group: a}}}",
            "exactly one of: classifier, weights, beard_areas",
        ),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(text)


def test_a_no_break_space_is_named(load):
    with pytest.raises(InputError, match="no-break spaces"):
        load("seed:\N{NO-BREAK SPACE}1\n" + STAFF)
