"""Everyday studies as users run them: `python -m benchmarks.studies [NAME ...]`.

scores      RFW's 24,000 scores with `beta`, beside the release
embeddings  LFW's embeddings with four calibrators, beside the release
systems     twenty systems of RFW's scores, each with simulated noise, beside two
all_pairs   all pairs of 100,000 simulated embeddings, beside the fastest bare product

Each is timed from nothing to its last result, as `snakemake --cores all --use-conda`. Building the
conda environments and compiling the source are done first, and are timed on neither side.

`--data` holds rfw/scores_balanced34.csv, rfw/scores_with_identities.csv, lfw/demographic.csv and
lfw/embeddings/w600k_mbf.npy.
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

import numpy as np
import pandas as pd

from benchmarks import Ratio, cores
from benchmarks.whole_studies import write_study

ROOT = Path(__file__).parents[1]
TARGETS = {"6789694": 1.5, "e248609": 2}
"""The speed to reach, as a multiple of each release's."""
DATASETS = {
    "scores": ("scores", {"pairs": "rfw/scores_balanced34.csv"}),
    "embeddings": (
        "embeddings",
        {"table": "lfw/demographic.csv", "embeddings": "lfw/embeddings/w600k_mbf.npy"},
    ),
}
CALIBRATORS = {"scores": ["beta"], "embeddings": ["beta", "faircal", "ac_mlp", "ac_linear"]}
"""The release's defaults. Both sides are given them, whatever today's defaults are."""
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


def checked_out(folder: Path, commit: str) -> Path:
    """Return the release's files, from git."""
    if not (release := folder / commit).is_dir():
        archive = folder / f"{commit}.tar"
        subprocess.run(["git", "archive", "--output", archive, commit], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, release, filter="data")
    return release


def beside_release(name: str, runner: Runner, asked: argparse.Namespace) -> Iterator[Ratio]:
    kind, files = DATASETS[name]
    dataset = {"format": kind} | {key: str(asked.data / file) for key, file in files.items()}
    config = {"calibrators": CALIBRATORS[name], "datasets": {name: dataset}}
    release = checked_out(asked.folder, asked.release)
    sides = [(ROOT, asked.folder / name), (release, asked.folder / f"{name}-old")]
    for checkout, folder in sides:
        folder.mkdir(exist_ok=True)
        (folder / "study.yaml").write_text(json.dumps(config))
        runner.prepare(checkout, folder)
    times: tuple[list, list] = [], []
    for number in range(asked.rounds):
        for side in (0, 1) if number % 2 else (1, 0):
            times[side].append(runner.snakemake(*sides[side]))
    if asked.rounds:
        ours, theirs = ([*map(list, zip(*own, strict=True))] for own in times)
        yield Ratio(f"The {name} study", asked.release, ours[0], theirs[0], TARGETS[asked.release])
        yield Ratio("Its processor time", asked.release, ours[1], theirs[1])


def systems(runner: Runner, asked: argparse.Namespace) -> Iterator[Ratio]:
    folder, rng = asked.folder / "systems", np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    table = pd.read_csv(asked.data / "rfw" / "scores_with_identities.csv")
    for number in range(20):
        noisy = table["score"] + rng.normal(0, 0.01 + 0.002 * number, len(table))
        table.assign(score=noisy).to_csv(folder / f"v{number}.csv", index=False)
    times: dict[int, list[float]] = {2: [], 20: []}
    for count, seconds in times.items():
        each = {f"v{number}": {"pairs": f"v{number}.csv"} for number in range(count)}
        config = {"datasets": {"rfw": {"format": "scores", "systems": each}}}
        (folder / "study.yaml").write_text(json.dumps(config))
        runner.prepare(ROOT, folder)
        seconds += [runner.snakemake(ROOT, folder)[0] for _ in range(asked.rounds)]
    if asked.rounds:
        twelve = [12 * seconds for seconds in times[2]]
        yield Ratio("Twenty systems", "twelve times the time of two", times[20], twelve, 1)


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
    parser.add_argument("name", nargs="*", help="the default is all four")
    parser.add_argument("--rounds", type=int, default=1, help="0 only builds the environments")
    parser.add_argument("--release", choices=TARGETS, default="6789694", help="to compare with")
    for option, default, meaning in (
        ("--data", ROOT.parent / "shared" / "data", "the folder that holds rfw/ and lfw/"),
        ("--folder", ROOT / "build" / "studies", "for the release, environments and results"),
        ("--runner", ROOT / ".conda" / "snakemake", "an environment with Snakemake and conda"),
    ):
        parser.add_argument(option, type=lambda p: Path(p).resolve(), default=default, help=meaning)
    others = {"systems": systems, "all_pairs": all_pairs}
    asked, known = parser.parse_args(), [*DATASETS, *others]
    if unknown := set(asked.name) - set(known):
        parser.error(f"no study is named {', '.join(unknown)}; choose from {', '.join(known)}")
    asked.folder.mkdir(parents=True, exist_ok=True)
    runner = Runner(asked.runner, asked.folder / "envs")
    print(f"Cores: {cores()}.", flush=True)
    for name in asked.name or known:
        found = (
            beside_release(name, runner, asked) if name in DATASETS else others[name](runner, asked)
        )
        for ratio in found:
            print(ratio, flush=True)


if __name__ == "__main__":
    main()
