"""100,000 probes against 10,000 people of 512 dimensions: `python -m benchmarks search --cores 2`.

The first figure is one whole call of `evenface.measure`, with its 1:1 audit. The ratio sets the
search alone beside the float64 matrix product that it cannot do without.
"""

import time

import numpy as np

from benchmarks import compare, peak_gigabytes
from benchmarks.simulated import people

SEARCH = {"gallery_sizes": [100, 1000, 9999], "target_fpir": [0.001, 0.01], "ranks": [1, 10]}


def run():
    table, vectors = people(4, 10_000, 11)
    start, cpu = time.perf_counter(), time.process_time()
    import evenface
    from evenface.analyses import identification

    result = evenface.measure(table, vectors, calibrators=[], search=SEARCH)
    yield (
        f"{result.identification['searches'].max():,} searches, with the whole audit: "
        f"{time.perf_counter() - start:.0f} s ({time.process_time() - cpu:.0f} s of CPU) and "
        f"{peak_gigabytes():.2f} GB; the targets are 120 s and 2 GB"
    )

    def products() -> None:
        gallery = vectors[::11].astype(float)
        for probes in np.array_split(vectors[:100_000], 240):
            probes.astype(float) @ gallery.T

    def search() -> None:
        identification.run(result.study, identification.Settings(SEARCH), "raw")

    yield compare("The search alone", "its product", search, products, rounds=1, warm_up=False)
