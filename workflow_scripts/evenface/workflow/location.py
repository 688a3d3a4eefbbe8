"""Where things lie: the Snakefile and its companions, the config to run, and libraries' caches."""

import os
import sys
from pathlib import Path

from evenface.errors import InputError
from evenface.util.files import user_path

_PACKAGE = Path(__file__).parents[1]
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
FALLBACK_CACHE = Path(".snakemake", "cache")
OWN_CONFIG = Path("config.yaml")
NO_DEMO = "EVENFACE_NO_DEMO"
"""`evenface run` sets this environment variable, since it runs the demo only by name."""


def default_config(demo: Path) -> Path:
    """Return the working directory's config, or the demo's for plain Snakemake far from any."""
    if os.path.lexists(OWN_CONFIG):
        return OWN_CONFIG
    nearby = sorted(
        file.name
        for file in Path().iterdir()
        if {".yaml", ".yml"} & {*map(str.lower, file.suffixes)}
    )
    if nearby or NO_DEMO in os.environ:
        choose = f"Name a config with --configfile, such as {', '.join(nearby[:5])}"
        raise InputError(
            f"There is no {OWN_CONFIG} in {Path.cwd()}. "
            f"{choose if nearby else '`evenface init DATA` writes one for your data'}. "
            "`evenface run --demo` runs the demo."
        )
    print(f"evenface: there is no {OWN_CONFIG} here, so this is the demo.", file=sys.stderr)
    return demo


def keep_caches_writable() -> None:
    """Point Snakemake and matplotlib to the working directory if they cannot write elsewhere."""
    if not _writable("XDG_CACHE_HOME", "~/.cache"):
        os.environ["XDG_CACHE_HOME"] = str(FALLBACK_CACHE.absolute())
    if not _writable("XDG_CONFIG_HOME", "~/.config"):
        os.environ.setdefault("MPLCONFIGDIR", str(FALLBACK_CACHE.absolute() / "matplotlib"))


def _writable(variable: str, default: str) -> bool:
    folder = user_path(os.environ.get(variable) or default)
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    return folder.is_absolute() and nearest.is_dir() and os.access(nearest, os.W_OK)
