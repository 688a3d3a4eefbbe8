"""`make test-slurm`: a study on two real SLURM nodes, whose config only `SLURM_CONF` names."""

import shutil
import subprocess
import venv
from contextlib import contextmanager

import psutil
import pytest
import torch
import yaml

from tests.callers.vendors import simulate, write_photos, write_vendor
from tests.end_to_end.reruns.study import Study, assert_same_results
from tests.end_to_end.runs import EMBEDDINGS, ROOT, simulate_people
from tests.workflow.cluster.two_nodes import NODES, stop, two_nodes, wait_for

SUBMITTER = ROOT / ".conda" / "slurm" / "bin"
COMMANDS = {
    "prepare": ["prepare", "--cores", "1", "--until", "prepare"],
    "slurm": [f"--profile={ROOT}/profiles/slurm"],
    "run": ["--cores", "all"],
}
QUICK = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
"""Only the pace of polling differs from a user's command."""
PARTITIONS = {"short": {"max_gpu": 0, "max_threads": 8}, "gpu": {"max_gpu": 1, "max_threads": 8}}
WHERE_IT_RUNS = """
import sys
with open("workers.log", "a") as log:
    node, token = os.environ["SLURMD_NODENAME"], os.environ["VENDOR_TOKEN"]
    print(sys.executable, node, token[::-1], sep="\\t", file=log)
"""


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
    (tmp_path / "local/work").mkdir(parents=True)
    for name in "run.lock", "jobs.lock", "pseudonym_key.json":  # so that the pseudonyms agree too
        shutil.copy(study.results / "work" / name, tmp_path / "local/work")
    finish("run", cluster, study)
    assert_same_results(study.results, tmp_path / "local")


def test_called_models_get_the_users_python_and_variables_on_a_node(cluster, tmp_path):
    secret = cluster.environment["VENDOR_TOKEN"] = "s3cr3t-t0ken"
    cluster.environment.pop("PYTHONPATH", None)
    study, (table, vectors) = Study(tmp_path), simulate()
    table.to_csv(tmp_path / "people.csv", index=False)
    write_photos(tmp_path / "vectors", vectors)
    write_vendor(tmp_path)
    venv.create(tmp_path / "venv", symlinks=True)
    with (tmp_path / "sdk" / "vendor.py").open("a") as source:
        source.write(WHERE_IT_RUNS)
    vendor = {"compare": "sdk/vendor.py:compare", "python": "venv/bin/python", "max_calls": 400}
    study.config["models"] = {
        "vendor": vendor | {"version": "1", "higher_is_same": False, "failed_scores": [-1]},
        "ours": {"embed": "sdk/vendor.py:embed", "version": "1"},
    }
    dataset = {"format": "table", "images": "vectors", "table": "people.csv", "folds": 2}
    study.config["datasets"] = {"trial": dataset | {"models": ["vendor", "ours"]}}
    targets = "results/trial/vendor/pairs.csv", "results/trial/ours/embeddings.h5"
    finish("slurm", cluster, study, *targets, *QUICK, "--retries", "0")

    assert [job["state"] for job in jobs_of(cluster, "call_")] == ["COMPLETED"] * 2
    assert len((tmp_path / "calls.log").read_text().splitlines()) == 400 + len(table)
    workers = [line.split("\t") for line in (tmp_path / "workers.log").read_text().splitlines()]
    default = shutil.which("python3", path=cluster.environment["PATH"])
    assert {python for python, *_ in workers} == {str(tmp_path / "venv/bin/python"), default}
    assert all(node in NODES and token == secret[::-1] for _, node, token in workers)
    written = [file for file in tmp_path.rglob("*") if file.is_file() and not file.is_symlink()]
    assert not [file for file in written if secret.encode() in file.read_bytes()]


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
