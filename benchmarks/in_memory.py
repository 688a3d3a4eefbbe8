"""Time and memory of one call of `evenface.measure` with `beta`: `python -m benchmarks.in_memory`.

It takes a table and its embeddings, or simulates `--photos` of 512 dimensions in four groups, ten
to a person. The time includes evenface's imports.
"""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks import peak_gigabytes
from benchmarks.simulated import people


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="TABLE EMBEDDINGS", help="a CSV and a .npy")
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--group-by", nargs="+", default=["group"])
    parser.add_argument("--evaluation-impostors", default="auto")
    options = vars(parser.parse_args())
    files, photos = options.pop("files"), options.pop("photos")
    data = (pd.read_csv(files[0]), np.load(files[1])) if files else people(4, photos // 10, 10)

    start = time.perf_counter()
    import evenface

    result = evenface.measure(*data, calibrators=["beta"], **options)
    seconds = time.perf_counter() - start
    everyone = result.operating_points.query("group == 'all'").groupby("calibrator", sort=False)
    print(everyone[["genuine", "impostors", "impostors_available"]].first())
    print(f"{seconds:.1f} s and {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
