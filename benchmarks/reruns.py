"""What a re-run costs beside the first run, through Snakemake, in the active environment.

    python -m benchmarks.reruns IMAGES TABLE                      the table's photos
    python -m benchmarks.reruns IMAGES TABLE --photos 4000 40000  so many copies of them
    python -m benchmarks.reruns --plan 1300000                    a dry run over empty files
    python -m benchmarks.reruns --scores 3000000                  nothing to do on simulated scores

TABLE has the columns path, identity and group, and names JPEG files. Each copy ends in other
bytes, so it is a new photo to the workflow.
"""

import argparse
import csv
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks import cores

ROOT = Path(__file__).parents[1]
ROUNDS = 3

# Stands in for `python` in each job, and notes the step's CPU time and peak memory.
METER = """\
import os, sys
child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ)
_, status, used = os.wait4(child, 0)
with open("steps.txt", "a") as file:
    print(sys.argv[5], used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=file)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    printed: str

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of CPU"


def median(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median(cost[at] for cost in costs) for at in range(3)), "")


def snakemake(folder: Path, *arguments: object, snakefile: Path = ROOT / "Snakefile") -> Cost:
    command = [sys.executable, "-m", "snakemake", *map(str, arguments), "--cores", str(cores())]
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, "--snakefile", snakefile],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        printed = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(printed)
    seconds = time.perf_counter() - start
    return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, printed)


def print_nothing_changed(folder: Path, run: Callable[[], Cost]) -> None:
    (folder / "bare.smk").write_text("rule all:\n    input: []\n")
    turns = [(run(), snakemake(folder, "-n", snakefile=folder / "bare.smk")) for _ in range(ROUNDS)]
    assert all("Nothing to be done" in ours.printed for ours, _ in turns)
    ours, bare = (median(list(side)) for side in zip(*turns, strict=True))
    print(f"  Nothing changed: {ours}, {ours.megabytes:.0f} MB")
    print(f"  Snakemake with an empty workflow: {bare}, {bare.megabytes:.0f} MB")
    print(f"  Ratio of their times: {ours.wall / bare.wall:.2f}")


def write_study(folder: Path, settings: argparse.Namespace, rows: list[list[str]]) -> None:
    with (folder / "photos.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["path", "identity", "group"], *rows])
    dataset = {"format": "table", "images": "photos", "table": "photos.csv"}
    dataset |= {"detector": settings.detector, "models": [settings.model]}
    config = {"weights_dir": str(settings.weights_dir.resolve()), "datasets": {"study": dataset}}
    (folder / "study.yaml").write_text(json.dumps(config))


def measure_reruns(folder: Path, settings: argparse.Namespace, count: int | None) -> None:
    with settings.table.open(newline="") as file:
        originals = list(csv.DictReader(file))
    count, rows = count or len(originals), []

    def grow(to: int) -> None:
        for number in range(len(rows), to):
            copy, at = divmod(number, len(originals))
            photo = originals[at]
            rows.append([f"{copy}/{photo['path']}", f"{photo['identity']} {copy}", photo["group"]])
            file = folder / "photos" / rows[-1][0]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes((settings.images / photo["path"]).read_bytes() + b"%d" % copy)
        write_study(folder, settings, rows)

    def embed() -> Cost:
        (folder / "steps.txt").write_text("")
        return snakemake(folder, "embeddings", "--configfile", "study.yaml")

    def print_steps() -> None:
        for step, seconds, peak in map(str.split, (folder / "steps.txt").read_text().splitlines()):
            print(f"    {step}: {float(seconds):.1f} s of CPU, {float(peak):.0f} MB")

    (folder / "bin").mkdir()
    meter = shlex.join([sys.executable, "-S", "-c", METER])
    (folder / "bin" / "python").write_text(f'#!/bin/sh\nexec {meter} "$@"\n')
    (folder / "bin" / "python").chmod(0o700)
    grow(count)
    first = embed()
    print(f"{count:,} photos, first run: {first}")
    print_steps()
    print_nothing_changed(folder, embed)
    more = []
    for _ in range(ROUNDS):
        grow(len(rows) + round(count / 100))
        more.append(embed())
    again = median(more)
    print(
        f"  1% more photos: {again}; {again.wall / first.wall:.1%} of the first run's time, "
        f"{again.cpu / first.cpu:.1%} of its CPU time"
    )
    print_steps()


def measure_plan(folder: Path, settings: argparse.Namespace) -> None:
    """Eight groups and 46 photos of each person, which is about BUPT-Balancedface's shape."""
    rows = [[f"{n // 46}/{n}.jpg", f"{n // 46}", f"g{n // 46 % 8}"] for n in range(settings.plan)]
    for path, *_ in rows:
        file = folder / "photos" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    write_study(folder, settings, rows)
    cost = snakemake(folder, "--dry-run", "--configfile", "study.yaml")
    jobs = re.findall(r"^total +(\d+)$", cost.printed, re.M)[0]
    print(f"{len(rows):,} photos, dry run: {cost}, {cost.megabytes:,.0f} MB; {jobs} jobs")


def measure_scores(folder: Path, count: int, target: str) -> None:
    """Four groups, ten folds, and a tenth of the pairs genuine."""
    rng = np.random.default_rng(0)
    with (folder / "scores.csv").open("w") as file:
        file.write("identity_a,identity_b,group,same,fold,score\n")
        for n in range(count):
            person, same = n // 100, int(n % 10 == 0)
            other = person + 40 * (n % 100) * (1 - same)
            score = rng.normal(0.1 + 0.5 * same, 0.1)
            file.write(
                f"p{person},p{other},g{person % 4},{same},{person // 4 % 10 + 1},{score:.6f}\n"
            )
    config = {"resamples": 100, "datasets": {"study": {"format": "scores", "pairs": "scores.csv"}}}
    (folder / "study.yaml").write_text(json.dumps(config))

    def run(*options: str) -> Cost:
        return snakemake(folder, target, *options, "--configfile", "study.yaml")

    print(f"{count:,} scores, first run: {run()}", flush=True)
    print_nothing_changed(folder, run)
    before = (folder / "scores.csv").stat()
    with (folder / "scores.csv").open("r+b") as file:
        file.seek(-2, os.SEEK_END)
        other_digit = bytes([file.read(1)[0] ^ 1])
        file.seek(-2, os.SEEK_END)
        file.write(other_digit)
    os.utime(folder / "scores.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    edited = run("--dry-run")
    assert "make_pairs" in edited.printed
    print(
        f"  One digit changed, size and date kept: noticed in {edited}, {edited.megabytes:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", type=Path, nargs="?")
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--photos", type=int, nargs="+", default=[None])
    parser.add_argument("--plan", type=int)
    parser.add_argument("--scores", type=int)
    parser.add_argument("--target", default="all", help="of the runs on scores")
    parser.add_argument("--detector", default="retinaface_mobilenet")
    parser.add_argument("--model", default="dlib_resnet")
    parser.add_argument("--weights-dir", type=Path, default=Path("weights"))
    settings = parser.parse_args()
    if not (settings.table or settings.plan or settings.scores):
        parser.error("give IMAGES and TABLE, --plan or --scores")
    print(f"Cores: {cores()}. {settings.detector} and {settings.model}.")
    for count in settings.photos if settings.table else ():
        with TemporaryDirectory() as folder:
            measure_reruns(Path(folder), settings, count)
    if settings.plan:
        with TemporaryDirectory() as folder:
            measure_plan(Path(folder), settings)
    if settings.scores:
        with TemporaryDirectory() as folder:
            measure_scores(Path(folder), settings.scores, settings.target)


if __name__ == "__main__":
    main()
