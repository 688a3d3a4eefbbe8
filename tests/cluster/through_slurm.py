"""`make test-slurm`: a study on two real SLURM nodes, whose config only `SLURM_CONF` names."""

import subprocess
from contextlib import contextmanager

import psutil
import pytest
import torch
import yaml

from tests.cluster.two_nodes import NODES, stop, two_nodes, wait_for
from tests.reruns.study import Study, assert_same_results
from tests.workflow.runs import EMBEDDINGS, ROOT, simulate_people

SUBMITTER = ROOT / ".conda" / "slurm" / "bin"
COMMANDS = {
    "prepare": ["prepare", "--cores", "1", "--until", "prepare"],
    "slurm": [f"--profile={ROOT}/profiles/slurm"],
    "run": ["--cores", "all"],
}
QUICK = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
"""Only the pace of polling differs from a user's command."""
PARTITIONS = {"short": {"max_gpu": 0, "max_threads": 8}, "gpu": {"max_gpu": 1, "max_threads": 8}}


@pytest.fixture
def cluster():
    with two_nodes() as running:
        yield running


@contextmanager
def start(target, cluster, study, *arguments):
    """Yield the running command of `make <target>`, whose output goes to `<target>.txt`."""
    config = study.folder / f"{target}.yaml"
    config.write_text(yaml.safe_dump(study.config, sort_keys=False))
    words = [SUBMITTER / "snakemake", *COMMANDS[target], *arguments, "--use-conda"]
    words += ["--configfile", config, "--directory", study.folder]
    words += ["--conda-prefix", ROOT / ".snakemake" / "conda"]
    variables = cluster.environment | {"PATH": f"{SUBMITTER}:{cluster.environment['PATH']}"}
    with (study.folder / f"{target}.txt").open("w") as terminal:
        run = subprocess.Popen(words, cwd=ROOT, env=variables, stdout=terminal, stderr=terminal)
        try:
            yield run
        finally:
            stop(run)


def finish(target, cluster, study, *arguments, fails=False):
    with start(target, cluster, study, *arguments) as run:
        run.wait(1800)
    printed = (study.folder / f"{target}.txt").read_text()
    assert (run.returncode != 0) == fails, printed[-6000:]
    return printed


def jobs_of(cluster, rule):
    return [job for job in cluster.jobs() if job["rule"].startswith(f"rule_{rule}")]


def test_a_study_gives_the_local_results_though_a_job_is_cancelled(cluster, tmp_path):
    for daemon in cluster.daemons:
        listening = psutil.Process(daemon.pid).net_connections()
        assert {socket.laddr.ip for socket in listening} <= {"127.0.0.1"}
    study = Study(tmp_path)
    study.config |= {"photos_per_job": 32, "device": "auto"}
    finish("prepare", cluster, study)
    assert (study.results / "work" / "weights" / "one.json").exists()
    assert not cluster.jobs()
    assert not (study.results / "staff" / "work").exists()

    with start("slurm", cluster, study, *QUICK) as run:
        log = study.results / "logs" / "embed" / "staff" / "one" / "1-of-2.log"
        wait_for(lambda: log.exists() or run.poll() is not None, "a job to cancel", 900)
        for job in jobs_of(cluster, "embed"):
            if job["rule"].endswith("1-of-2"):
                cluster.ask("scancel", job["id"])
        run.wait(1800)
    printed = (tmp_path / "slurm.txt").read_text()
    assert run.returncode == 0, printed[-6000:]
    assert "the networks run on CPUs" in printed
    assert "SLURM status is: 'CANCELLED'" in printed

    first, second = (job for job in jobs_of(cluster, "embed") if job["rule"].endswith("1-of-2"))
    assert (first["state"], second["state"]) == ("CANCELLED", "COMPLETED")
    assert int(second["memory"].rstrip("M")) == 2 * int(first["memory"].rstrip("M"))
    assert (first["time"], second["time"]) == ("11:00", "22:00")
    assert len(jobs_of(cluster, "detect")) == 2
    assert len(jobs_of(cluster, "folds")) == 1
    assert not jobs_of(cluster, "calibrate")
    assert {job["state"] for job in cluster.jobs() if job != first} == {"COMPLETED"}
    assert {job["node"] for job in cluster.jobs()} == set(NODES)
    assert not any("gpu" in job["tres"] for job in cluster.jobs())

    study.config |= {"results_dir": "local", "device": "cpu"}
    finish("run", cluster, study)
    assert_same_results(study.results, tmp_path / "local")


def test_only_networks_get_the_gpu_and_they_do_not_fall_back_to_the_cpu(cluster, tmp_path):
    study = Study(tmp_path)
    study.config["device"] = "cuda"
    if torch.version.cuda:
        pytest.skip("this machine has CUDA, and the test needs a cluster whose GPU is a pretence")
    printed = finish("prepare", cluster, study, fails=True)
    assert "has torch and ONNX Runtime built without CUDA" in printed
    partitions = tmp_path / "partitions.yaml"
    partitions.write_text(yaml.safe_dump({"partitions": PARTITIONS}))
    simulate_people(tmp_path, ["a", "b"], people=12)
    study.config["datasets"]["archive"] = EMBEDDINGS | {"calibrators": ["ftc"], "folds": 3}
    targets = "embeddings", "results/archive/external/calibrators/ftc.safetensors"
    arguments = *targets, *QUICK, "--retries", "0", "--slurm-partition-config", partitions
    printed = finish("slurm", cluster, study, *arguments, fails=True)
    on_gpus = [job for job in cluster.jobs() if "gpu" in job["tres"]]
    assert printed.count("but torch finds no GPU") == len(on_gpus) == 2
    assert all(job in on_gpus for job in jobs_of(cluster, "embed") + jobs_of(cluster, "folds"))
    assert {(job["partition"], job["tres"][-5:]) for job in on_gpus} == {("gpu", "gpu:1")}
    assert [job["partition"] for job in jobs_of(cluster, "detect")] == ["short"]
