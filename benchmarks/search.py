"""100,000 probes against 10,000 people of 512 dimensions: `python -m benchmarks search --cores 2`.

The search is timed as the job `identification` runs it, beside the float64 matrix product that it
cannot do without. Then comes one whole call of `evenface.measure`, which adds the one-to-one audit
of all 110,000 photos.
"""

import time

import numpy as np
import pandas as pd

import evenface
from benchmarks import compare, peak_gigabytes
from benchmarks.simulated import people
from evenface.analyses.search import SearchSettings, identification
from evenface.faces.embeddings_file import Embeddings
from evenface.study.study import Study

SEARCH = {"gallery_sizes": [100, 1000, 9999], "target_fpir": [0.001, 0.01], "ranks": [1, 10]}


def run():
    table, vectors = people(4, 10_000, 11)
    searches = []

    def search() -> None:
        embeddings = Embeddings.of(table["path"].tolist(), vectors, {})
        photos = table.assign(status="ok", fold=1)
        study = Study(pd.DataFrame(), photos=photos, embeddings=embeddings)
        found = identification.run(study, SearchSettings(SEARCH), "raw")
        searches.append(found["identification"]["searches"].max())

    def products() -> None:
        gallery = vectors[::11].astype(float)
        for probes in np.array_split(vectors[:100_000], 240):
            probes.astype(float) @ gallery.T

    timed = compare("The search", "its product", search, products, rounds=1, warm_up=False)
    yield timed
    yield f"{searches[0]:,} searches: {timed.ours[0]:.0f} s and {peak_gigabytes():.2f} GB"
    start = time.perf_counter()
    evenface.measure(table, vectors, calibrators=[], search=SEARCH)
    yield (
        f"With the whole audit: {time.perf_counter() - start:.0f} s and {peak_gigabytes():.2f} GB; "
        "the targets are 90 s and 2 GB"
    )
