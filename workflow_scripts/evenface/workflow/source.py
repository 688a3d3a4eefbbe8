"""A digest of the source that a job runs. Snakemake does not notice edits to imported modules."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


@cache
def digest(*modules: str) -> str:
    """Return a digest of these modules and of all that they import from the package.

    A name that ends in `/` is a folder of the package that holds other files, such as templates.
    """
    files = {file for name in modules if name.endswith("/") for file in (PACKAGE / name).iterdir()}
    waiting = [file for name in modules if not name.endswith("/") and (file := _file(name))]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _imported_by(file)
    content = hashlib.sha256()
    for file in sorted(files):
        content.update(hashlib.sha256(file.read_bytes()).digest())
    return content.hexdigest()[:16]


def _file(module: str) -> Path | None:
    top, *rest = module.split(".")
    place = PACKAGE.joinpath(*rest)
    if rest[:2] == ["workflow", "jobs"]:  # all that a declaration decides is in the settings file
        return None
    candidates = (place / "__init__.py", place.with_suffix(".py")) if top == "evenface" else ()
    return next((file for file in candidates if file.is_file()), None)


@cache
def _imported_by(file: Path) -> list[Path]:
    found: list[Path | None] = []
    for node in _statements(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            found += [_file(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            module = node.module
            found += [_file(f"{module}.{alias.name}") or _file(module) for alias in node.names]
    return [file for file in found if file]


def _statements(node: ast.AST) -> list[ast.AST]:
    """Return all nested statements. Walking expressions too would slow every start."""
    blocks = (
        getattr(node, part, ()) for part in ("body", "orelse", "handlers", "finalbody", "cases")
    )
    return [node, *(inner for block in blocks for child in block for inner in _statements(child))]
