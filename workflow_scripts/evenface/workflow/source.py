"""A digest of the source that a job runs. Snakemake does not notice edits to imported modules."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^ *(?:from|import) (evenface\S*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
"""Parsing the modules would add half a second to every start."""
FONT_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("$XDG_DATA_HOME/fonts", "/Library/Fonts", "~/Library/Fonts"),
)
"""Where users install fonts. The Snakefile runs without matplotlib, and so cannot ask it."""


@cache
def digest(*modules: str) -> str:
    """Return a digest of these modules and of all that they import from the package.

    A name that ends in `/` is a folder of the package that holds other files, such as templates.
    A job that draws figures runs again when a font is installed or removed.
    """
    files = {file for name in modules if name.endswith("/") for file in (PACKAGE / name).iterdir()}
    waiting = [file for name in modules if not name.endswith("/") and (file := _file(name))]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _imported_by(file)
    fonts = _font_names() if PACKAGE / "exhibits" / "style.py" in files else b""
    return hashlib.sha256(b"".join(map(_sha256, sorted(files))) + fonts).hexdigest()[:16]


def _font_names() -> bytes:
    folders = (os.path.expandvars(os.path.expanduser(one)) for one in FONT_FOLDERS)  # noqa: PTH111
    names = {name for folder in folders for *_, files in os.walk(folder) for name in files}
    fonts = (name for name in names if name.lower().endswith((".ttf", ".otf", ".ttc")))
    return os.fsencode("/".join(sorted(fonts)))


@cache
def _sha256(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@cache
def _file(module: str) -> Path | None:
    top, *rest = module.split(".")
    place = PACKAGE.joinpath(*rest)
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
