"""Write the photos of a data set that does not hold them as files."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from evenface.data.settings import DatasetSettings
from evenface.util.files import replacing_folder


@dataclass(kw_only=True)
class MakePhotos:
    """The inputs, outputs and params of its rule."""

    folder: Path
    module: str
    dataset: dict[str, Any]


def run(job: MakePhotos) -> None:
    """Fill the folder."""
    with replacing_folder(job.folder) as scratch:
        import_module(job.module).make_photos(DatasetSettings.of(job.dataset), scratch)
