"""Fitted calibrators as safetensors files. Loading one runs no code from it."""

import hashlib
import json
import warnings
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from evenface.calibrators.catalogue import CALIBRATORS, create
from evenface.calibrators.contract import HOLDS_FACES, Arrays, Calibrator
from evenface.calibrators.custom import checked_class, guarded
from evenface.calibrators.user_code import file_of, import_class
from evenface.errors import InputError
from evenface.util.files import replacing, sha256

FORMAT = "evenface-calibrator"
FORMAT_VERSION = 4
_CUSTOM = "custom_class"
_NOTICE = "biometric_data"
_OWN_KEYS = (
    *("format", "format_version", "name", "settings", "seed", "notes", "sha256"),
    *(HOLDS_FACES, _NOTICE, _CUSTOM),
)


def save(calibrator: Calibrator, path: Path | str, metadata: dict[str, str] | None = None) -> None:
    """Write a fitted calibrator. `metadata` comes back as the loaded one's `.metadata`."""
    metadata = {**calibrator.metadata, **(metadata or {})}
    if taken := sorted(set(metadata) & set(_OWN_KEYS)):
        raise ValueError(f"The format keeps these metadata keys for itself: {', '.join(taken)}.")
    arrays = {
        key: array for key, array in calibrator.arrays().items() if key not in calibrator.unsaved
    }
    header = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "name": calibrator.name,
        "settings": json.dumps(calibrator.settings),
        "seed": str(calibrator.seed),
        "notes": json.dumps(calibrator.notes()),
        HOLDS_FACES: json.dumps(calibrator.holds_faces()),
        **metadata,
    }
    if calibrator.holds_faces():
        header[_NOTICE] = "This file holds face templates. Store and share it as you would photos."
    if calibrator.name not in CALIBRATORS:
        header[_CUSTOM] = json.dumps(_described(type(calibrator)))
    header["sha256"] = _digest(header, arrays)
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(serialise(arrays, header))


def load(path: Path | str, calibrator_class: type | str | None = None) -> Calibrator:
    """Read a calibrator that `save` wrote.

    One that is not built in takes its class, or the class's place, such as `my_methods.py:Mine`.
    """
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
    name, settings, seed = header["name"], json.loads(header["settings"]), int(header["seed"])
    if _CUSTOM in header:
        kind = _custom_class(path, header, calibrator_class)
        # The class need not declare every setting that it was fitted with, then or now.
        declared = kind.entry.settings if kind.entry.label or kind.entry.settings else settings
        calibrator = kind(name, {key: settings[key] for key in settings if key in declared}, seed)
        calibrator.settings |= settings
    else:
        calibrator = create(name, settings, seed)
    calibrator.metadata = {key: value for key, value in header.items() if key not in _OWN_KEYS}
    return calibrator.restore(arrays, json.loads(header["notes"]))


def _described(kind: type) -> dict[str, str | None]:
    """Return enough to recognise a class by, and nothing to find it by."""
    file = file_of(kind)
    return {"name": kind.__name__, "source_sha256": sha256(file) if file else None}


def _custom_class(path: Path | str, header: dict[str, str], given: Any) -> type[Calibrator]:
    fitted = json.loads(header[_CUSTOM])
    if given is None:
        raise InputError(
            f"{path} was fitted by the custom class {fitted['name']!r}, and loading a file never "
            "imports code. Pass the class as calibrator_class=, or give `evenface score` "
            "--calibrator-class FILE.py:CLASS."
        )
    kind = guarded(import_class(given), header["name"]) if isinstance(given, str) else given
    now = _described(checked_class(kind))
    if now["name"] != fitted["name"]:
        raise InputError(
            f"{path} was fitted by the class {fitted['name']!r}, not {now['name']!r}. Pass that."
        )
    if len({now["source_sha256"], fitted["source_sha256"]} - {None}) > 1:
        warnings.warn(
            f"{file_of(kind)} has changed since {path} was fitted. If `_logits` now gives other "
            "values, the saved thresholds do not hold: run the study again.",
            stacklevel=2,
        )
    return kind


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
