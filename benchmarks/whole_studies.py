"""Time whole studies of simulated embeddings: `python -m benchmarks.whole_studies NAME FOLDER`.

grid      the Adaptive Calibration paper's DemogPairs grid, from embeddings to the report
low_fmr   1e8 held-out impostor pairs through beta and ac_linear
beards    all pairs of 100,000 embeddings, by beard area
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulated import people

PAPERS_NINE = [
    *("beta", "oracle", "gst", "demonorm", "fsn", "faircal", "frappe", "ac_linear", "ac_mlp")
]
BEARDS = {"dataset": "simulated", "reference_group": "0", "beard_areas": "people.csv"}
STUDIES = {
    "grid": ((6, 600, 18), "all", {"calibrators": PAPERS_NINE}, {}),
    "low_fmr": (
        (2, 16000, 4),
        "calibration",
        {"calibrators": ["beta", "ac_linear"], "target_fmr": [1e-5, 1e-2]},
        {"evaluation_impostors": "all"},
    ),
    "beards": (
        (1, 10000, 10),
        "facial_hair",
        {"calibrators": [], "facial_hair": {"studies": {"all": BEARDS}}},
        {},
    ),
}


def write_study(name: str, folder: Path) -> tuple[str, int]:
    """Write its data and `study.yaml`, and return its target and its number of photos."""
    shape, target, top, own = STUDIES[name]
    table, vectors = people(*shape)
    table["beard_area"] = np.random.default_rng(0).choice(["CS", "CA", "S2S"], len(table))
    table.to_csv(folder / "people.csv", index=False)
    np.save(folder / "vectors.npy", vectors)
    dataset = {"format": "embeddings", "table": "people.csv", "embeddings": "vectors.npy", **own}
    (folder / "study.yaml").write_text(json.dumps({**top, "datasets": {"simulated": dataset}}))
    return target, len(table)


def main(name: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    target, _ = write_study(name, folder)
    command = [sys.executable, "-m", "snakemake", target, "--cores", "all", "--quiet", "all"]
    command += ["--snakefile", str(Path(__file__).parents[1] / "Snakefile")]
    start = time.perf_counter()
    subprocess.run([*command, "--configfile", "study.yaml"], cwd=folder, check=True)
    print(f"{name}: {time.perf_counter() - start:.0f} s in all. By rule:")
    records = folder / "results" / "benchmarks"
    jobs = pd.concat(
        pd.read_csv(file, sep="\t").assign(rule=file.relative_to(records).parts[0])
        for file in records.rglob("*.tsv")
    )
    print(jobs.groupby("rule").agg(jobs=("s", "size"), s=("s", "sum"), MB=("max_rss", "max")))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
