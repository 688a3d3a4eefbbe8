"""Running the real workflow in a folder of its own, in the active environment."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from tests.end_to_end import forked

ROOT = Path(__file__).parents[2]


def command(folder, config=None, *arguments, root=ROOT):
    """Return Snakemake's command line. Without a config it runs the demo."""
    words = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
    words += ["--snakefile", root / "Snakefile", "--directory", folder]
    if config is not None:
        file = Path(folder) / "study.yaml"
        file.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        words += ["--configfile", file]
    return list(map(str, words))


def environment():
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def snakemake(folder, config=None, *arguments, fails=False, root=ROOT, **options):
    """Run it, and return all that it printed. The `options` are those of `forked.run`."""
    words = command(folder, config, *arguments, root=root)[3:]
    status, printed = forked.run(words, environment(), **options)
    assert (status != 0) == fails, printed[-6000:]
    return printed


def planned(folder, config=None, *arguments, root=ROOT):
    """Return the number of jobs of each rule that a run would start."""
    printed = snakemake(folder, config, *arguments, "--dry-run", root=root)
    jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", printed, re.M)}
    assert jobs or "Nothing to be done" in printed, printed
    return {rule: count for rule, count in jobs.items() if rule not in ("total", "all")}


def read(file):
    """Read a CSV result, keeping names such as `007` and `NA` as they are."""
    text = dict.fromkeys(("group", "identity", "identity_a", "identity_b", "beard_area"), str)
    return pd.read_csv(
        file, dtype=text, keep_default_na=False, na_values=[""], float_precision="round_trip"
    )


def simulate_people(folder, groups, people=24, photos=6, dimensions=16, seed=0):
    """Write simulated embeddings and their table, and return both. Later groups look more alike."""
    rng = np.random.default_rng(seed)
    rows, vectors = [], []
    for index, group in enumerate(groups):
        centre = rng.normal(size=dimensions) * 0.5 * index
        for person in range(people):
            name, face = f"{index}{person:03d}", centre + rng.normal(size=dimensions)
            for shot in range(photos):
                rows.append((f"{name}/{shot}.jpg", name, group))
                vectors.append(face + rng.normal(size=dimensions) * 0.7)
    table = pd.DataFrame(rows, columns=["path", "identity", "group"])
    table.to_csv(folder / "people.csv", index=False)
    np.save(folder / "vectors.npy", np.array(vectors, np.float32))
    return table, np.array(vectors, np.float32)


EMBEDDINGS = {"format": "embeddings", "table": "people.csv", "embeddings": "vectors.npy"}
