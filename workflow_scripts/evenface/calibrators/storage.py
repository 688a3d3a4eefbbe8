"""Fitted calibrators as safetensors files. Loading one runs no code from it."""

import hashlib
import json
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Arrays, Calibrator
from evenface.errors import InputError
from evenface.files import replacing

FORMAT = "evenface-calibrator"
FORMAT_VERSION = 2
_OWN_KEYS = ("format", "format_version", "name", "settings", "seed", "notes", "sha256")


def save(calibrator: Calibrator, path: Path | str, metadata: dict[str, str] | None = None) -> None:
    """Write a fitted calibrator. `metadata` comes back as the loaded one's `.metadata`."""
    metadata = {**calibrator.metadata, **(metadata or {})}
    if taken := sorted(set(metadata) & set(_OWN_KEYS)):
        raise ValueError(f"The format keeps these metadata keys for itself: {', '.join(taken)}.")
    arrays = calibrator.arrays()
    header = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "name": calibrator.name,
        "settings": json.dumps(calibrator.settings),
        "seed": str(calibrator.seed),
        "notes": json.dumps(calibrator.notes()),
        **metadata,
    }
    header["sha256"] = _digest(header, arrays)
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(serialise(arrays, header))


def load(path: Path | str) -> Calibrator:
    """Read a calibrator that `save` wrote."""
    if not Path(path).is_file():
        raise InputError(f"There is no calibrator file at {path}. Check the path.")
    try:
        with safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            _check_format(path, header)
            names = file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, OSError) as error:
        raise _damaged(path, str(error)) from error
    if header.pop("sha256", None) != _digest(header, arrays):
        raise _damaged(path, "its content does not match its checksum")
    calibrator = create(header["name"], json.loads(header["settings"]), int(header["seed"]))
    calibrator.metadata = {key: value for key, value in header.items() if key not in _OWN_KEYS}
    return calibrator.restore(arrays, json.loads(header["notes"]))


def _check_format(path: Path | str, header: dict[str, str]) -> None:
    if header.get("format") != FORMAT:
        raise InputError(
            f"{path} is not an evenface calibrator. Choose a file from a study's "
            "'calibrators' folder."
        )
    version = header.get("format_version", "")
    if not version.isdecimal():
        raise _damaged(path, "it has no format version")
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this evenface reads up to "
            f"{FORMAT_VERSION}. Upgrade evenface."
        )


def _damaged(path: Path | str, reason: str) -> InputError:
    return InputError(
        f"The calibrator file {path} is damaged ({reason}). Copy it again, or rerun its study."
    )


def _digest(header: dict[str, str], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
