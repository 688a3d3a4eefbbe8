"""A digest of the source that a job runs. Snakemake does not notice edits to imported modules."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^ *(?:from|import) (evenface\S*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
"""Parsing the modules would add half a second to every start."""


@cache
def digest(*modules: str, draws: bool = True) -> str:
    """Return a digest of these modules and of all that they import from the package.

    A name that ends in `/` is a folder of the package that holds other files, such as templates.
    A job that never `draws` does not run what an analysis imports for its sections of the report.
    """
    files = {file for name in modules if name.endswith("/") for file in (PACKAGE / name).iterdir()}
    waiting = [file for name in modules if not name.endswith("/") and (file := _file(name))]
    while waiting:
        if (file := waiting.pop()) not in files and (
            draws or PACKAGE / "report" not in file.parents
        ):
            files.add(file)
            waiting += _imported_by(file)
    return hashlib.sha256(b"".join(map(_sha256, sorted(files)))).hexdigest()[:16]


@cache
def _sha256(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@cache
def _file(module: str) -> Path | None:
    top, *rest = module.split(".")
    place = PACKAGE.joinpath(*rest)
    if rest[:2] == ["workflow", "jobs"]:  # all that a declaration decides is in the settings file
        return None
    candidates = (place / "__init__.py", place.with_suffix(".py")) if top == "evenface" else ()
    return next((file for file in candidates if file.is_file()), None)


@cache
def _imported_by(file: Path) -> list[Path]:
    found = (
        _file(f"{module}.{name}") or _file(module)
        for module, names in IMPORT.findall(re.sub("#.*", "", file.read_text(encoding="utf-8")))
        for name in re.findall(r"(\w+)(?: as \w+)?", names) or ["__init__"]
    )
    return [file for file in found if file]
