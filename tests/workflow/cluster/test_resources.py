"""What jobs ask of a cluster. `through_slurm.py` submits them to a real one."""

import logging
import os
from dataclasses import replace

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from evenface.config.load import check_config
from evenface.errors import InputError
from evenface.faces import gpus
from evenface.faces.networks import onnx
from evenface.faces.user_models import record
from evenface.facial_hair.settings import Variant
from evenface.workflow import resources
from evenface.workflow.job import Job
from evenface.workflow.plan import DatasetPlan, Plan
from evenface.workflow.terminal import Failures
from tests.end_to_end.reruns.study import Study, scheduled

VARIANT = Variant(size=224, batch_size=256, epochs=2)
STAFF = {"dataset": "staff", "model": "one"}


def plan(photos=10_000, device="cpu", shards=1, detector="retinaface"):
    staff = DatasetPlan("photos", ["one"], ["beta"], [], photos, 10 * photos, 10, listed=False)
    staff.detector, staff.shards = detector, [f"{n + 1}-of-{shards}" for n in range(shards)]
    config = check_config(
        {"device": device, "datasets": {"staff": {"format": "folders", "images": "photos"}}}
    )
    facial_hair = replace(config.facial_hair, variants={"lcp": VARIANT})
    return Plan(replace(config, facial_hair=facial_hair), {"staff": staff})


def needs(study, rule, wildcards, attempt=1):
    return resources.needs(rule, Job(study, wildcards), attempt)


JOBS = [
    ("detect", {"dataset": "staff", "shard": "1-of-1"}, True),
    ("embed", STAFF | {"shard": "1-of-1"}, True),
    ("score_beards", {"dataset": "staff", "shard": "1-of-1"}, True),
    ("beard_fmr", STAFF, True),
    ("calibrate", STAFF | {"calibrator": "ftc"}, True),
    ("calibrate", STAFF | {"calibrator": "ac_mlp"}, False),
    ("ship", STAFF | {"calibrator": "beta"}, False),
    ("gather_embeddings", STAFF, False),
    ("evaluate", STAFF, False),
    ("audit", STAFF, False),
    ("write_report", {}, False),
]


@pytest.mark.parametrize(("rule", "wildcards", "gpu"), JOBS)
def test_needs_follow_the_size_and_the_attempt(rule, wildcards, gpu):
    small, large = (needs(plan(n), rule, wildcards) for n in (1000, 100_000))
    again = needs(plan(1000), rule, wildcards, attempt=3)
    for name, growth in ("mem_mb", 4), ("runtime", 2):
        assert 0 < small[name] < large[name]
        assert again[name] == growth * small[name]
    for device in ("cpu", "auto", "cuda"):
        asked = needs(plan(device=device), rule, wildcards)["gpu"]
        assert asked == (gpu and device == "cuda")


@pytest.mark.parametrize(
    ("device", "seen", "environment", "given"),
    [
        ("cpu", False, "statistics", "cpu"),
        ("auto", False, "statistics", "cpu"),
        ("auto", True, "networks", "auto"),
        ("cuda", False, "networks", "cuda"),
    ],
)
def test_all_pairs_take_the_networks_environment_only_for_a_gpu(
    tmp_path, monkeypatch, device, seen, environment, given
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gpus, "visible", lambda: ["0"] if seen else [])
    study = Study(tmp_path, people=8, photos=2)
    (tmp_path / "hair.safetensors").touch()
    men = {"dataset": "staff", "reference_group": "a", "weights": "hair.safetensors"}
    run = scheduled(study.config | {"device": device, "facial_hair": {"studies": {"men": men}}})
    job = run.writers["staff/one/beard_fmr.csv"]
    assert job.environment.endswith(f"{environment}.yaml")
    assert job.settings["device"] == given


def test_a_shard_asks_for_its_share():
    whole, split = plan(50_000), plan(1_300_000, shards=26)
    assert needs(whole, *JOBS[1][:2]) == needs(split, *JOBS[1][:2])


def test_jobs_that_run_no_network_get_no_gpu():
    study = plan(device="cuda", detector="none")
    study.variants["given"] = replace(VARIANT, weights="theirs.pth")
    assert not needs(study, *JOBS[0][:2])["gpu"]
    assert not needs(study, "train", {"variant": "given"})["gpu"]
    assert needs(study, "train", {"variant": "lcp"})["gpu"]


def test_training_takes_its_epochs_but_fits_a_partition():
    study = plan()
    study.variants.update({f"{n}": replace(VARIANT, epochs=n) for n in (4, 5000)})
    two, four, many = (
        needs(study, "train", {"variant": name})["runtime"] for name in study.variants
    )
    assert two < four < many == 12 * 60


@pytest.mark.parametrize("device", ["cpu", "auto", "cuda"])
def test_cuda_builds_are_chosen_and_a_cpu_run_is_announced(monkeypatch, capsys, device):
    monkeypatch.setattr(os, "environ", {"EVENFACE_CUDA": "12.9"})
    resources.choose_builds(plan(device=device))
    resources.before_submitting(plan(device=device))
    assert os.environ.get("CONDA_OVERRIDE_CUDA") == ("12.9" if device == "cuda" else None)
    assert ("run on CPUs" in capsys.readouterr().err) == (device == "auto")


def test_an_onnx_model_does_not_leave_a_jobs_gpu_idle(tmp_path, monkeypatch):
    model = record("one", Study(tmp_path, people=1).config["models"]["one"])
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    with pytest.raises(InputError, match=r"^This ONNX Runtime cannot use the GPU"):
        onnx.load(model, tmp_path / "one.onnx", "cuda")


def test_a_failed_group_shows_the_causes_in_its_log(tmp_path, capsys):
    causes = ["evenface: Too few pairs.", "ValueError: a bug", "slurmstepd-n1: error: TIME LIMIT"]
    log = tmp_path / "7.log"
    log.write_text("\n".join(["Building DAG of jobs...", *causes, "WorkflowError:", causes[0]]))
    event = {"event": LogEvent.GROUP_ERROR, "groupid": "folds", "aux_logs": [str(log)]}
    Failures(on_cluster=True).handle(logging.makeLogRecord(event))
    lines = ["evenface: a job of the group folds failed.", *causes, f"Log: {log}\n"]
    assert capsys.readouterr().err == "\n    ".join(lines)
