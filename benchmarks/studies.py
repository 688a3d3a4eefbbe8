"""Everyday studies as users run them: `python -m benchmarks.studies [NAME ...]`.

scores      RFW's 24,000 scores with the default settings, beside the release
embeddings  LFW's embeddings with the four default calibrators, beside the release
all_pairs   all pairs of 100,000 simulated embeddings, beside the fastest bare product

Each is timed from nothing to its last result, as `snakemake --cores all --use-conda`. Building the
conda environments and compiling the source are done first, and are timed on neither side.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Ratio, cores
from benchmarks.whole_studies import write_study

ROOT = Path(__file__).parents[1]
RELEASE = "e248609"
DATASETS = {
    "scores": ("scores", {"pairs": "rfw/scores_balanced34.csv"}),
    "embeddings": (
        "embeddings",
        {"table": "lfw/demographic.csv", "embeddings": "lfw/embeddings/w600k_mbf.npy"},
    ),
}
# A user's shell has none of these, and Python writes bytecode unless it is told not to.
UNSET = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "_NUM_THREADS")
VARIABLES = {name: value for name, value in os.environ.items() if not name.endswith(UNSET)}


class Runner:
    """Runs a checkout's workflow on the study in a folder."""

    def __init__(self, prefix: Path, environments: Path) -> None:
        self.environments = environments
        self.variables = VARIABLES | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def snakemake(self, checkout: Path, folder: Path, *words: str) -> tuple[float, float]:
        """Return the seconds that passed, and those that the processors worked."""
        for name in "results", ".snakemake":
            shutil.rmtree(folder / name, ignore_errors=True)
        command = ["snakemake", *words, "--cores", "all", "--use-conda", "--configfile"]
        command += ["study.yaml", "--snakefile", checkout / "Snakefile"]
        command += ["--conda-prefix", self.environments]
        start, worked = time.perf_counter(), _processor_seconds()
        with (log := folder / "terminal.txt").open("w") as file:
            if subprocess.call(command, cwd=folder, env=self.variables, stdout=file, stderr=file):
                sys.exit(f"The workflow failed. See {log}.")
        return time.perf_counter() - start, _processor_seconds() - worked

    def prepare(self, checkout: Path, folder: Path, *target: str) -> None:
        self.snakemake(checkout, folder, *target, "--conda-create-envs-only")
        compileall.compile_dir(checkout / "workflow_scripts", quiet=1)


def _processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def checked_out(folder: Path) -> Path:
    """Return the release's files, from git."""
    if not (release := folder / RELEASE).is_dir():
        archive = folder / f"{RELEASE}.tar"
        subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, release, filter="data")
    return release


def beside_release(name: str, runner: Runner, asked: argparse.Namespace) -> Iterator[Ratio]:
    kind, files = DATASETS[name]
    dataset = {"format": kind} | {key: str(asked.data / file) for key, file in files.items()}
    sides = [(ROOT, asked.folder / name), (checked_out(asked.folder), asked.folder / f"{name}-old")]
    for checkout, folder in sides:
        folder.mkdir(exist_ok=True)
        (folder / "study.yaml").write_text(json.dumps({"datasets": {name: dataset}}))
        runner.prepare(checkout, folder)
    times: tuple[list, list] = [], []
    for number in range(asked.rounds):
        for side in (0, 1) if number % 2 else (1, 0):
            times[side].append(runner.snakemake(*sides[side]))
    if asked.rounds:
        ours, theirs = ([*map(list, zip(*own, strict=True))] for own in times)
        yield Ratio(f"The {name} study", RELEASE, ours[0], theirs[0], target=2)
        yield Ratio("Its processor time", RELEASE, ours[1], theirs[1])


def all_pairs(runner: Runner, asked: argparse.Namespace) -> Iterator[Ratio]:
    folder = asked.folder / "all_pairs"
    folder.mkdir(exist_ok=True)
    target, photos = write_study("beards", folder)
    runner.prepare(ROOT, folder, target)
    pairs, ours, theirs, names = photos * (photos - 1) // 2, [], [], set()
    # This Python has the networks' MKL and torch, and the statistics environment has OpenBLAS.
    pythons = sys.executable, max(runner.environments.glob("*/bin/python"), key=os.path.getctime)
    for _ in range(asked.rounds):
        rates = {}
        for python in pythons:
            command = [python, ROOT / "benchmarks" / "bare_products.py"]
            rates |= json.loads(subprocess.check_output(command, env=VARIABLES))
        for name, rate in rates.items():
            print(f"A bare product by {name}: {rate:.3g} a second", flush=True)
        names.add(fastest := max(rates, key=rates.get))
        theirs.append(pairs / rates[fastest])
        ours.append(runner.snakemake(ROOT, folder, target)[0])
    if asked.rounds:
        beside = f"the fastest bare product ({'; '.join(sorted(names))})"
        yield Ratio(f"All pairs of {photos:,} embeddings", beside, ours, theirs, 0.5, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", nargs="*", help="the default is all three")
    parser.add_argument("--rounds", type=int, default=1, help="0 only builds the environments")
    for option, default, meaning in (
        ("--data", ROOT.parent / "shared" / "data", "the folder that holds rfw/ and lfw/"),
        ("--folder", ROOT / "build" / "studies", "for the release, environments and results"),
        ("--runner", ROOT / ".conda" / "snakemake", "an environment with Snakemake and conda"),
    ):
        parser.add_argument(option, type=lambda p: Path(p).resolve(), default=default, help=meaning)
    asked, known = parser.parse_args(), [*DATASETS, "all_pairs"]
    if unknown := set(asked.name) - set(known):
        parser.error(f"no study is named {', '.join(unknown)}; choose from {', '.join(known)}")
    asked.folder.mkdir(parents=True, exist_ok=True)
    runner = Runner(asked.runner, asked.folder / "envs")
    print(f"Cores: {cores()}.", flush=True)
    for name in asked.name or known:
        found = (
            beside_release(name, runner, asked) if name in DATASETS else all_pairs(runner, asked)
        )
        for ratio in found:
            print(ratio, flush=True)


if __name__ == "__main__":
    main()
