"""The share of the possible rate of calls that is kept, with the workers' start and the store."""

import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import Ratio
from evenface.callers.answers import opened
from evenface.callers.calling import answers_to
from evenface.callers.settings import CalledModel

SECONDS, WORKERS, CALLS, ROUNDS = 0.02, 16, 10_000, 3
VENDOR = f"import time\ndef compare(a, b):\n    time.sleep({SECONDS})\n    return 0.5\n"


def run() -> Iterator[Ratio]:
    with TemporaryDirectory() as name:
        folder, seconds = Path(name), []
        (folder / "vendor.py").write_text(VENDOR)
        files = [folder / f"{number}.jpg" for number in range(200)]
        for file in files:
            file.write_text(file.name)
        for version in range(ROUNDS):
            model = CalledModel(
                name="vendor",
                kind="compare",
                function=f"{folder / 'vendor.py'}:compare",
                version=str(version),
                workers=WORKERS,
            )
            start = time.perf_counter()
            photos, answers = opened(model, [*map(str, files)], folder / "store")
            answers_to([*combinations(photos, 2)][:CALLS], model, answers)
            seconds.append(time.perf_counter() - start)
    possible = [CALLS * SECONDS / WORKERS] * ROUNDS
    work = f"Calls of {SECONDS * 1000:g} ms in {WORKERS} workers"
    yield Ratio(work, "the possible rate", seconds, possible, target=0.8, items=CALLS)
