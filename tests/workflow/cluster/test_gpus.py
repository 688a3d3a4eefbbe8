"""Local runs on stand-ins for GPUs, and cards against builds of torch."""

import json
import logging
import subprocess
import sysconfig

import pytest
import torch

from evenface.errors import InputError
from evenface.faces import compute, cuda_build, gpus
from evenface.workflow import resources
from evenface.workflow.job import Job
from evenface.workflow.steps import check_cuda
from evenface.workflow.steps.check_cuda import CheckCuda
from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import command, environment
from tests.workflow.cluster.stand_in_gpus import install, listing
from tests.workflow.cluster.test_resources import STAFF, plan

pytestmark = pytest.mark.slow

DIVIDED = listing(1) + "".join(f"  MIG 3g.20gb Device {n}: (UUID: MIG-{n}c)\n" for n in (0, 1))


@pytest.mark.parametrize(
    ("listed", "allowed", "expected"),
    [
        (listing(2), None, ["GPU-00aa-bb", "GPU-11aa-bb"]),
        (listing(4), "3, 1", ["3", "1"]),
        (listing(4), "2,7,1", ["2"]),
        (listing(4), "GPU-22", ["GPU-22"]),
        (listing(2), "", []),
        (listing(2), "-1", []),
        (DIVIDED, None, ["MIG-0c", "MIG-1c"]),
        ("NVIDIA-SMI has failed because it could not communicate with the driver.", "0", []),
    ],
)
def test_the_gpus_are_those_that_cuda_would_see(monkeypatch, tmp_path, listed, allowed, expected):
    install(monkeypatch, tmp_path, listed)
    if allowed is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)
    assert gpus.visible() == expected


@pytest.mark.parametrize(
    ("count", "device", "asked", "slots", "threads"),
    [
        (0, "auto", None, 0, 8),
        (0, "cuda", None, 1, 8),
        (4, "cpu", None, 0, 8),
        (4, "auto", None, 4, 3),
        (1, "cuda", 2, 2, 6),
    ],
)
def test_jobs_share_the_cores(monkeypatch, tmp_path, count, device, asked, slots, threads):
    install(monkeypatch, tmp_path, listing(count))
    study, local = plan(device=device), resources.LocalGpus()
    local.find(study, 12, asked)
    assert (local.slots, local.threads("embed", Job(study, STAFF), 8)) == (slots, threads)
    assert not local.held_by("audit", Job(study, STAFF))


# Takes the place of the step `embed`. It waits a while for a second job to start beside it.
EMBED = """
import json, os, sys, time, types
from pathlib import Path

def run(job):
    from evenface.faces.compute import choose_device

    folder, began = Path(os.environ["STAND_IN_RECORDS"]), time.time()
    fake = types.SimpleNamespace
    sys.modules["torch"] = fake(cuda=fake(is_available=lambda: True), version=fake(cuda=None))
    sys.modules["torch"].__spec__ = fake()
    (folder / f"{os.getpid()}.began").touch()
    choose_device(job.device)
    patience = began + float(os.environ["STAND_IN_PATIENCE"])
    while len(list(folder.glob("*.began"))) < 2 and time.time() < patience:
        time.sleep(0.02)
    time.sleep(0.3)
    record = [began, time.time(), os.environ["CUDA_VISIBLE_DEVICES"]]
    (folder / f"{os.getpid()}.json").write_text(json.dumps(record))
    job.embeddings.touch()

from dataclasses import make_dataclass
run.__annotations__["job"] = make_dataclass("Embed", [("device", str), ("embeddings", Path)])
"""
SITE = f"""
import sys, types
class Finder:
    def find_spec(name, path, target=None):
        if name == "evenface.workflow.steps.embed":
            from importlib.util import spec_from_loader
            return spec_from_loader(name, Finder)
    def create_module(spec): pass
    def exec_module(module): exec({EMBED!r}, vars(module))
sys.meta_path.insert(0, Finder)
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("gpus"), people=8, photos=3)
    study.config |= {"photos_per_job": 8, "calibrators": []}
    return study


@pytest.mark.parametrize(
    ("device", "allowed", "used"),
    [("auto", "1", {"1"}), ("cuda", None, {"GPU-00aa-bb", "GPU-11aa-bb"})],
    ids=["one GPU", "two GPUs"],
)
def test_a_run_has_a_job_on_each_gpu_and_no_more(
    study, monkeypatch, tmp_path, device, allowed, used
):
    install(monkeypatch, tmp_path, listing(2))
    if allowed:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)
    # Jobs get a PYTHONPATH of the workflow's own, but Python also reads the user's site folder.
    site = tmp_path / sysconfig.get_path("purelib", "posix_user", {"userbase": "."})
    site.mkdir(parents=True)
    (site / "usercustomize.py").write_text(SITE)
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path))
    monkeypatch.setenv("STAND_IN_RECORDS", str(tmp_path))
    monkeypatch.setenv("STAND_IN_PATIENCE", "60" if len(used) == 2 else "1")
    targets = [f"results/staff/one/work/embeddings/{n}-of-3.h5" for n in (1, 2, 3)]
    words = command(study.folder, study.config | {"device": device}, *targets)
    words[words.index("--cores") + 1] = "24"  # enough for all three at once
    done = subprocess.run(words, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    jobs = [json.loads(file.read_text()) for file in tmp_path.glob("*.json")]
    at_once = [[gpu for began, ended, gpu in jobs if began <= now < ended] for now, _, _ in jobs]
    assert len(jobs) == 3
    assert max(map(len, at_once)) == len(used)
    assert all(len(set(busy)) == len(busy) for busy in at_once)
    assert {gpu for _, _, gpu in jobs} == used


# From conda-forge's recipe, and from the table of releases in torch's source.
CONDA_13 = "13.0", "sm_75 sm_80 sm_86 sm_90 sm_100 sm_110 sm_120 compute_120", 91300
CONDA_12 = "12.9", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120", 91300
PIP_12_6 = "12.6", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90", 91002


def pretend_build(monkeypatch, version, kernels, cudnn):
    monkeypatch.setattr(torch.version, "cuda", version)
    monkeypatch.setattr(torch._C, "_cuda_getArchFlags", lambda: kernels, raising=False)
    monkeypatch.setattr(cuda_build, "_cudnn", lambda: cudnn)


@pytest.mark.parametrize(
    ("build", "suits", "not_these"),
    [
        (CONDA_13, [7.5, 8.9, 9.0, 12.1, 13.0], [6.1, 7.0]),
        (CONDA_12, [7.5, 8.0], [6.1, 7.0]),
        (PIP_12_6, [6.1, 7.0, 8.9], [3.7, 10.0, 12.0]),
    ],
)
def test_a_card_is_checked_against_the_build(monkeypatch, build, suits, not_these):
    pretend_build(monkeypatch, *build)
    assert not any(map(cuda_build.fault_with, suits))
    for card in not_these:
        assert ("CUDA 12.6:" if card < 7.5 else "a newer CUDA") in cuda_build.fault_with(card)


@pytest.mark.parametrize(("cuda", "onnx"), [(None, False), (None, True), ("13.0", True)])
def test_each_build_for_the_cpu_gets_its_own_remedy(monkeypatch, cuda, onnx):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(InputError, match="built without CUDA") as caught:
        check_cuda.run(CheckCuda(onnx=onnx, capabilities=""))
    assert "`make prepare` again" in str(caught.value)
    assert ("a CUDA build of torch" in str(caught.value)) == (cuda is None)
    assert ("pip install onnxruntime-gpu" in str(caught.value)) == onnx


def test_a_v100_is_refused_on_the_login_node_and_in_the_job(monkeypatch, tmp_path, caplog):
    pretend_build(monkeypatch, *CONDA_13)
    install(monkeypatch, tmp_path, "")
    with caplog.at_level(logging.WARNING):
        check_cuda.run(CheckCuda(onnx=False, capabilities=""))
    assert "none was checked" in caplog.text
    check_cuda.run(CheckCuda(onnx=False, capabilities="8.0"))
    with pytest.raises(InputError, match=r"capability 7\.0, and this torch .* suits 7\.5, 8\.0"):
        check_cuda.run(CheckCuda(onnx=False, capabilities="8.0,7.0"))
    with pytest.raises(InputError, match=r"is 'V100'\. Give what"):
        check_cuda.run(CheckCuda(onnx=False, capabilities="V100"))
    install(monkeypatch, tmp_path, listing(1), "7.0")
    with pytest.raises(InputError, match=r"capability 7\.0"):
        check_cuda.run(CheckCuda(onnx=False, capabilities=""))

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 0))
    with pytest.raises(InputError, match=r"capability 7\.0"):
        compute.choose_device("cuda")
    assert compute.choose_device("auto") == "cpu"
    assert "The CPU runs, because the GPU has" in caplog.text
