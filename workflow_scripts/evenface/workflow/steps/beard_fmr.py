"""Count false matches by group and beard area, for each beard study of one data set and model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import pandas as pd

from evenface.analyses.beards import BEARDS
from evenface.analyses.beards.study import analyse
from evenface.errors import about
from evenface.util.files import replacing_folder
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class BeardFmr:
    """The inputs, outputs and params of its rule."""

    labels: Path
    areas: Path
    embeddings: Path
    fmr: Path
    further: Path
    studies: dict[str, dict[str, Any]]
    seed: int
    device: str


def run(job: BeardFmr) -> None:
    """Write `beard_fmr.csv`, and the studies' other tables and notes into `further`."""
    photos = tables.read_csv(job.labels).merge(pd.read_parquet(job.areas), on="path")
    device = job.device
    if device != "cpu":  # the statistics environment could not import this
        from evenface.faces.compute import choose_device

        device = choose_device(device)
    parts = []
    with h5py.File(job.embeddings, "r", locking=False) as h5:
        shared: dict[str, Any] = {"seed": job.seed, "device": device}
        shared["paths"] = h5["paths"].asstr()[:].tolist()
        for name, study in job.studies.items():
            studied, settings = photos[photos["study"] == name], BEARDS.settings_in(study)
            with about(f"beard study '{name}'"):
                result = analyse(h5["embeddings"], studied, study=name, **shared, **settings)
            parts.append(result.tables(name))
    stacked = {name: pd.concat(part[name] for part in parts) for name in BEARDS.files}
    tables.write(stacked.pop(job.fmr.stem), job.fmr)
    with replacing_folder(job.further) as folder:
        for name, table in stacked.items():
            tables.write(table, folder / f"{name}.csv")
