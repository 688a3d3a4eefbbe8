"""What the steps share that call a user's function."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.callers.answers import PhotoFile
from evenface.data.records import Dataset, Photo
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class Calls:
    """The inputs, outputs and params that both rules have."""

    labels: Path
    photos: list[Path]
    made: Path | None
    statuses: Path
    model: dict[str, Any]
    """The fields of its `CalledModel`."""
    store: Path

    def dataset(self) -> Dataset:
        """Return the photos with their labels and files."""
        labels = tables.read_csv(self.labels)
        files = pd.concat(map(tables.read_csv, self.photos)).set_index("path")["file"].to_dict()
        if self.made:
            files = {path: str(self.made.absolute() / path) for path in files}
        columns = labels["path"], labels["identity"], labels["group"], labels["path"].map(files)
        roles = labels["role"].tolist() if "role" in labels else None
        return Dataset([*map(Photo, *columns)], roles=roles)

    def write_statuses(
        self, dataset: Dataset, photos: list[PhotoFile], statuses: list[str] | str
    ) -> None:
        """Write what stands in for the landmarks of a model that finds faces itself."""
        table = {"path": dataset.labels()["path"], "sha256": [photo.digest for photo in photos]}
        tables.write(pd.DataFrame(table).assign(status=statuses), self.statuses)
