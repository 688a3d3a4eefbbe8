"""How often the intervals of a search cover, and its saved thresholds hold."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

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
CALIBRATORS = {name: name for name in ("beta", "ac_linear")}


def intervals(setting: tuple, studies: int, seed: int = 0) -> pd.Series:
    """Return each rate's least and greatest coverage and width, and how often a group is named."""
    kind, *study = setting
    rates, named = coverage(kind, Population(kind, 18_000), studies, *study, first_seed=seed)
    return pd.concat([rates.groupby("rate").agg(["min", "max"]).stack([0, 1]), named])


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


def thresholds(calibrator: str, studies: int, seed: int = 0) -> pd.DataFrame:
    """Return for each size of gallery the thresholds saved, those that hold, and FPIR / target."""
    kind, target, sizes = Kind(), 0.05, [50, 400]
    population, rows = Population(kind, 5000, kept=0.03), []
    search = {"gallery_sizes": sizes, "target_fpir": [target]}
    with TemporaryDirectory() as folder:
        for number in range(seed, seed + studies):
            ship(calibrator, *kind.draw(number, 480), search, Path(folder, calibrator))
            rows.append(fpirs_of_saved(Path(folder, calibrator), population))
    ratios = pd.DataFrame(rows, columns=sizes, dtype=float) / target
    return pd.DataFrame(
        {"saved": ratios.count(), "hold": (ratios <= 1).sum(), "median": ratios.median()}
    )
