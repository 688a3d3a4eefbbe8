"""A stop where the default detector would discard the faces that an earlier default found."""

from pathlib import Path

from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.faces.records import NO_DETECTOR
from evenface.workflow.checksums import recall

EARLIER_DEFAULT = "retinaface"


def check_stored_detector(settings: DatasetSettings, results: Path, name: str) -> None:
    """Ask which detector to use where the default would discard the earlier default's work."""
    detector = settings.detector
    if not settings.detector_is_default or detector == NO_DETECTOR:
        return
    jobs = (results / "work" / "settings" / name).rglob("detect.json")
    last = recall(max(jobs, key=lambda file: file.stat().st_mtime_ns, default=results))
    used = last.get("settings", last).get("name", EARLIER_DEFAULT)  # the first release's are flat
    if used == EARLIER_DEFAULT and any((results / name).glob("store/*-of-*/v*/*.npz")):
        raise InputError(
            f"{results / name} may hold faces found by `{used}`, the default detector of "
            f"earlier releases. The default is now `{detector}`. Add `detector: {used}` to the "
            f"data set to keep that work, or `detector: {detector}` to find and embed every face "
            "again."
        )
