"""Count false matches by group and beard area, for each beard study of one data set and model."""

from typing import Any

import h5py
import pandas as pd

from evenface.analyses.beards.study import analyse
from evenface.errors import InputError
from evenface.files import replacing_folder
from evenface.steps import tables
from evenface.workflow.jobs.facial_hair import BeardFmr

KEYS = ("groups", "reference_group", "fmr", "min_confidence", "threshold_from")


def run(job: BeardFmr) -> None:
    """Write `beard_fmr.csv`, and the studies' other tables and notes into `further`."""
    photos = tables.read_csv(job.labels).merge(pd.read_parquet(job.areas), on="path")
    shared = {"seed": job.seed, "device": job.device}
    if job.device != "cpu":  # which the statistics environment could not import
        from evenface.faces.compute import choose_device

        shared["device"] = choose_device(job.device)
    results = {}
    with h5py.File(job.embeddings, "r", locking=False) as h5:
        shared["paths"] = h5["paths"].asstr()[:].tolist()
        for name, study in job.studies.items():
            own = photos[photos["study"] == name]
            options: dict[str, Any] = shared | {key: study.get(key) for key in KEYS}
            try:
                results[name] = analyse(h5["embeddings"], own, study=name, **options)
            except InputError as error:
                raise InputError(f"beard study '{name}': {error}") from error
    tables.write(pd.concat(result.fmr for result in results.values()), job.fmr)
    with replacing_folder(job.further) as folder:
        for part in ("counts", "histograms", "thresholds", "spread"):
            stacked = pd.concat(getattr(result, part) for result in results.values())
            tables.write(stacked, folder / f"{part}.csv")
        tables.write_json({name: one.notes for name, one in results.items()}, folder / "notes.json")
