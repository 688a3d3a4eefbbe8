"""How often the intervals of a search cover, and its saved thresholds hold, on simulated people.

`python -m benchmarks.search_coverage [intervals | thresholds] [--studies N]`
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evenface.analyses import shipping_settings
from evenface.faces.embeddings_file import Embeddings
from evenface.pipeline import shipping
from evenface.pipeline.fitting import Fit
from evenface.study import pair_list
from evenface.study.settings import Counting
from evenface.study.study import Study
from tests.analyses.search.simulated import Kind, Population, coverage, fpirs_of_saved

SETTINGS = {
    "300 people, no group differs": (Kind((0.4,) * 3, (1 / 3,) * 3), 300, [30, 250], 0.05),
    "400 people, one group crowded": (Kind(), 400, [30, 399], 0.02),
    "400 people, 2 to 18 photos": (Kind(photos=(2, 18)), 400, [30, 200], 0.02),
    "200 people, a few like many": (Kind(common=0.4), 200, [10, 100], 0.05),
}


def intervals(studies: int) -> None:
    for name, (kind, *study) in SETTINGS.items():
        found, named = coverage(kind, Population(kind, 18_000), studies, *study)
        print(f"\n{name}\n{found.groupby('rate').agg(['min', 'max']).round(3)}")
        print(f"Studies that name a group: {named.to_dict()}", flush=True)


def ship(name, table, vectors, search, path) -> None:
    """Save a calibrator as a study of three folds does, without the rest of the audit."""
    paired = pair_list.generated(table.assign(status="ok"), 3, 0, 200, "within_group")
    embeddings = Embeddings.of(table["path"].tolist(), vectors, {})
    listed = pair_list.scored(paired.pairs, embeddings, True)
    keys = {"settings": {}, "device": "cpu", "seed": 0, "target_fmr": []}
    fit = Fit(name=name, roles=False, cosine=True, **keys)
    pairs = fit.pairs(listed, embeddings, None)
    fits, logits = zip(*(fit.without(fold, pairs, listed) for fold in (1, 2, 3)), strict=True)
    logits = {name: np.stack(logits)}
    parts = {"photos": paired.photos, "embeddings": embeddings, "fits": {name: fits}}
    study = Study(listed, logits=logits, counting=Counting([0.01], "balanced"), **parts)
    analyses = shipping_settings({"search": search})
    shipping.ship(fit, study, path, model={}, confidence=0.95, failed_scores=(), analyses=analyses)


def thresholds(studies: int) -> None:
    kind, target, sizes = Kind(), 0.05, [50, 400]
    population, names = Population(kind, 5000, kept=0.03), ["beta", "ac_linear"]
    search = {"gallery_sizes": sizes, "target_fpir": [target]}
    found: dict[tuple[str, int], list[float]] = {(n, size): [] for n in names for size in sizes}
    with TemporaryDirectory() as folder:
        for seed in range(studies):
            table, vectors = kind.draw(seed, 480)
            for name in names:
                ship(name, table, vectors, search, Path(folder, name))
                for size, fpir in fpirs_of_saved(Path(folder, name), population).items():
                    found[name, size].append(fpir / target)
    for (name, size), own in found.items():
        held = own and f"{sum(x <= 1 for x in own)} of {len(own)} hold ({np.median(own):.2f})"
        print(f"{name}, gallery of {size}: {held or 'all withheld'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["intervals", "thresholds"])
    parser.add_argument("--studies", type=int)
    asked = parser.parse_args()
    if asked.part != "thresholds":
        intervals(asked.studies or 400)
    if asked.part != "intervals":
        thresholds(asked.studies or 100)
