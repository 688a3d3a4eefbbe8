"""What a report was made from: checksums, devices and versions."""

import hashlib
import platform
from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

import evenface
from evenface.datasets.formats import PATH_KEYS
from evenface.faces.embeddings_file import read_model
from evenface.report.exhibits import Cell, Table
from evenface.steps.tables import read_csv
from evenface.workflow.plan import Plan

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "betacal", "matplotlib")


def provenance(plan: Plan) -> Table:
    """Return the table."""
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    facts = [
        ("evenface", f"{evenface.__version__}, on Python {platform.python_version()}"),
        ("Statistics", libraries),
        *((what, f"SHA-256 {checksum}") for what, checksum in _files(plan)),
        *(fact for name in plan.datasets for fact in _of_photos(plan, name)),
    ]
    if plan.config["report"].get("anonymise"):
        facts.append(("Names", "People and photos go by pseudonyms, and paths are withheld"))
    caption = (
        "The checksum of a set of photos is that of their own checksums, as faces.csv lists them, "
        "joined in order. The same inputs and seed give the same tables on the same machine."
    )
    rows = [[Cell.name(what), Cell.name(fact)] for what, fact in facts]
    headings = {"item": "Item", "record": "Record"}
    return Table("provenance", "Inputs, weights and versions", caption, headings, rows, names=2)


def _files(plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield each input's path and checksum. An anonymised report says what it is for instead."""
    uses = {
        own[key]: f"{name}: {key}" + f" of {system}" * bool(system)
        for name, dataset in plan.config["datasets"].items()
        for system, own in [*dataset.get("systems", {}).items(), ("", dataset)]
        for key in filter(own.__contains__, PATH_KEYS)
    }
    anonymise = plan.config["report"].get("anonymise")
    for file, checksum in plan.files.items():
        yield uses.get(file, "A further input") if anonymise else file, checksum


def _of_photos(plan: Plan, name: str) -> Iterator[tuple[str, str]]:
    dataset, folder = plan.datasets[name], plan.results / name
    if dataset.gives != "photos":
        return
    digests = "".join(read_csv(folder / "faces.csv")["sha256"])
    yield f"{name}: photos", f"SHA-256 {hashlib.sha256(digests.encode()).hexdigest()}"
    shard = folder / "work" / "landmarks" / f"{dataset.shards[0]}.parquet"
    records = [pd.read_parquet(shard, columns=["path"]).attrs["detector"]]
    records += [read_model(folder / model / "embeddings.h5") for model in dataset.models]
    for record in records:
        checksum = record["weights_sha256"]
        weights = f", weights with SHA-256 {checksum}" if checksum else ""
        lowered = f" in {record['precision']}" if "precision" in record else ""
        yield f"{name}: {record['name']}", f"Last run on {record['device']}{lowered}{weights}"
    versions = records[-1]["libraries"].items()
    yield f"{name}: networks", ", ".join(f"{library} {number}" for library, number in versions)
