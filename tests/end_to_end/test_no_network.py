"""evenface contacts nobody. strace watches every process, in a network that has no way out.

EVENFACE_TEST_PIP_PYTHON names a Python whose ONNX Runtime is PyPI's, which has telemetry. That of
an environment with `pip install ".[workflow]"` will do, and `.ci/run` makes a smaller one.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import ROOT
from tests.faces.samples import face, scene

UNSHARE = ["unshare", "--map-root-user", "--net"]
STRACE = "strace -f -qq --seccomp-bpf -e signal=none -e trace=connect,sendto,sendmsg,sendmmsg"

LISTENER = """
import socket, subprocess
with socket.create_server(("127.0.0.1", 4321)) as server:
    subprocess.run(["bash", "-c", "echo hello > /dev/tcp/127.0.0.1/4321"], check=True)
    assert server.accept()[0].recv(5) == b"hello"
"""
UNGUARDED = """
import pathlib, time, onnxruntime
for _ in range(600):  # it first reports after about ten seconds
    if "AF_INET" not in pathlib.Path("trace").read_text():
        time.sleep(0.1)
"""
LIBRARIES = """
import torch  # conda's must bring its C++ library before a wheel loads the system's older one
import evenface.workflow.steps.check_cuda, evenface.cli.check_gpu
import evenface.workflow.steps.fetch_backbone, evenface.faces.detectors.retinaface_resnet
from evenface.faces.networks import deepface_zoo
from evenface.faces.records import MODELS
deepface_zoo.builder(MODELS["ghostfacenet"])
"""


@pytest.fixture
def traced(tmp_path):
    """Runs Python once for each list of arguments, and returns the calls that name an address."""
    if not all(map(shutil.which, ("unshare", "ip", "strace"))):
        pytest.skip("unshare, ip and strace are not all on the PATH")
    if subprocess.run([*UNSHARE, *STRACE.split(), "true"], capture_output=True).returncode:
        pytest.skip("this user may not make a network namespace, or trace in one")
    (home := tmp_path / "home").mkdir()
    # Nothing else is inherited: ONNX Runtime keeps quiet where it sees the variables of a CI run.
    variables = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home}
    variables |= {"PYTHONPATH": ROOT / "workflow_scripts", "OMP_WAIT_POLICY": "passive"}

    def run(python, *calls):
        script = " && ".join(shlex.join(map(str, [python, *call])) for call in calls)
        script = f"ip link set lo up && {STRACE} -o trace sh -c {shlex.quote(script)}"
        done = subprocess.run(
            [*UNSHARE, "sh", "-c", script], cwd=tmp_path, env=variables, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()[-4000:]
        return [line for line in (tmp_path / "trace").read_text().split("\n") if "AF_INET" in line]

    return run


@pytest.fixture
def pip_python():
    if not (python := os.environ.get("EVENFACE_TEST_PIP_PYTHON")):
        pytest.skip("EVENFACE_TEST_PIP_PYTHON names no Python that has PyPI's ONNX Runtime")
    return python


def test_the_trace_sees_a_native_child_process_connect(traced):
    [call] = traced(sys.executable, ["-c", LISTENER])
    assert "htons(4321)" in call


def test_the_trace_sees_onnx_runtime_report_without_evenface(traced, pip_python, tmp_path):
    assert traced(pip_python, ["-c", UNGUARDED])
    assert list(tmp_path.rglob("deviceid"))


class Portraits(Study):
    def write_photo(self, path):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        scene((160, 160), (face(self.taken), (80, 80))).save(self.file(path))


def test_a_photo_study_and_its_calibrator_contact_nobody(traced, pip_python, tmp_path):
    detector = Path(os.environ.get("EVENFACE_TEST_WEIGHTS", ""), "retinaface_mobilenet.onnx")
    if not detector.is_file():
        pytest.skip("EVENFACE_TEST_WEIGHTS names no folder that holds retinaface_mobilenet.onnx")
    (tmp_path / "weights").mkdir()
    shutil.copy(detector, tmp_path / "weights")
    study = Portraits(tmp_path, people=12, photos=3)
    study.dataset |= {"detector": "retinaface_mobilenet", "confirm": ["at_chance"]}  # a toy model
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(study.config))
    saved = "results/staff/one/calibrators/beta.safetensors"
    photos = [study.file(path) for path in study.rows][:2]
    calls = traced(
        pip_python,
        ["-m", "evenface", "run"],
        ["-m", "evenface", "score", saved, *photos, "--weights", "one.onnx"],
        ["-c", LIBRARIES],
    )
    assert (study.results / "report.html").is_file()
    assert calls == []
    assert not list(tmp_path.rglob("deviceid"))  # which even a job too short to report would leave
