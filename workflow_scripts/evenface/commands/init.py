"""`evenface init`: write the demo's commented config, or one that fits the user's data."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from evenface.commands.run import OWN_CONFIG
from evenface.commands.workflow_files import WORKFLOW
from evenface.errors import InputError
from evenface.files import write_if_changed

TABLES = (".csv", ".tsv", ".xlsx")


def run(file: Path | str, output: Path | None = None, **options: Any) -> None:
    """Write a config, and never over a file. `file` is the data, or the name for the demo's."""
    path, asked = Path(file), {key: value for key, value in options.items() if value is not None}
    is_config = path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()
    if path.exists() and not is_config:
        _for_data(path, output or OWN_CONFIG, asked)
    elif not is_config and (
        asked or output or path.suffix.lower() in TABLES or str(file)[-1:] == "/"
    ):
        raise InputError(f"{file} does not exist. Check its path.")
    elif asked or (output and path != OWN_CONFIG):
        raise InputError("Those options describe your data. Name them first: evenface init DATA")
    else:
        _check_free(path := output or path, "evenface init FILE")
        write_if_changed(path, (WORKFLOW / "config.yaml").read_text(encoding="utf-8"))
        print(f"Wrote {path}. It runs the demo until you enter your data: {_command(path)}")


def _for_data(data: Path, config: Path, asked: dict[str, Any]) -> None:
    from evenface.commands.survey import Asked, survey  # the demo's config needs no YAML library

    _check_free(config, "--output FILE")
    columns = dict(one.partition("=")[::2] for one in asked.pop("columns", ()))
    if not all(columns.values()):
        raise InputError("--columns takes our name and then yours, as in: --columns score=sim")
    draft = survey(data, Asked(columns, **asked))
    write_if_changed(config, draft.text())
    said = f"{draft.account()}Wrote {config}. Run it from this folder: {_command(config)}"
    print(said.encode(encoding := sys.stdout.encoding, "backslashreplace").decode(encoding))


def _check_free(config: Path, remedy: str) -> None:
    if os.path.lexists(config):
        raise InputError(f"{config} exists, and is left as it is. Name another: {remedy}")


def _command(config: Path) -> str:
    return "evenface run" + f" --configfile {shlex.quote(str(config))}" * (config != OWN_CONFIG)
