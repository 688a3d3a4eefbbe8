"""`evenface init`: write the demo's commented config, or one that fits the user's data."""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from evenface.data.table_files import COMPRESSED, TABLES
from evenface.errors import InputError
from evenface.util.files import write_if_changed
from evenface.util.progress import progress
from evenface.workflow.location import OWN_CONFIG, WORKFLOW
from evenface.workflow.ownership import free_folder


def run(file: Path | str, output: Path | None = None, **options: Any) -> None:
    """Write a config, and never over a file. `file` is the data, or the name for the demo's."""
    path, asked = Path(file), {key: value for key, value in options.items() if value is not None}
    if not asked.get("others"):
        asked.pop("others", None)
    is_config = path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()
    if path.exists() and not is_config:
        _for_data(path, output or OWN_CONFIG, asked)
    elif not is_config and (
        asked or output or path.suffix.lower() in (*TABLES, *COMPRESSED) or str(file)[-1:] == "/"
    ):
        raise InputError(f"{file} does not exist. Check its path.")
    elif asked or (output and path != OWN_CONFIG):
        raise InputError("Those options describe your data. Name them first: evenface init DATA")
    else:
        _check_free(path := output or path, "evenface init FILE")
        text = (WORKFLOW / "config.yaml").read_text(encoding="utf-8")
        write_if_changed(
            path, text.replace("results_dir: results", f"results_dir: {free_folder()}")
        )
        print(f"Wrote {path}. It runs the demo until you enter your data: {_command(path)}")


def _for_data(data: Path, config: Path, asked: dict[str, Any]) -> None:
    from evenface.cli.survey import Asked, survey  # the demo's config needs no YAML library

    _check_free(config, "--output FILE")
    columns = dict(word.partition("=")[::2] for word in asked.pop("columns", ()))
    if not all(columns.values()):
        raise InputError("--columns takes our name and then yours, as in: --columns score=sim")
    keys = dict(word.partition("=")[::2] for word in asked.pop("keys", ()))
    if not all(keys.values()):
        raise InputError("--set takes a key and its value, as in: --set failed_scores=-1")
    files = [data, *asked.pop("others", ())]
    if data.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz", ".7z", ".rar")):
        raise InputError(f"{data} is an archive. Unpack it, and name its folder or its table.")
    try:
        given = Asked(columns, {key: _value(keys[key]) for key in keys}, **asked)
        with progress(f"Checking {data.name}"):
            draft = survey(files, given)
    except InputError as error:
        # The readers' remedies are keys of a config, and there is none yet.
        remedies = re.findall(r"`(\w+): ([^`]+)`", str(error))
        options = (f"--set {shlex.quote(f'{key}={value}')}" for key, value in remedies)
        if advice := " or ".join(dict.fromkeys(options)):
            raise InputError(
                f"{error}\nNo config was written. To give `init` such a key, add {advice}"
            ) from error
        raise
    if (folder := free_folder()) != "results":
        draft.of_run["results_dir"] = folder
        draft.reasons["results_dir"] = "The folder `results` is in use."
        draft.facts.append(f"The folder `results` is in use, so the results go into `{folder}`.")
    write_if_changed(config, draft.text())
    said = f"{draft.account()}Wrote {config}. Run it from this folder: {_command(config)}"
    print(said.encode(encoding := sys.stdout.encoding, "backslashreplace").decode(encoding))


def _value(text: str) -> Any:
    """Return a value of --set as YAML reads it. What is no YAML stays text."""
    import yaml

    with suppress(yaml.YAMLError):
        return yaml.safe_load(text)
    return text


def _check_free(config: Path, remedy: str) -> None:
    if os.path.lexists(config):
        raise InputError(f"{config} exists, and is left as it is. Name another: {remedy}")


def _command(config: Path) -> str:
    if config == OWN_CONFIG:
        return "evenface run"
    return f"evenface run --configfile {shlex.quote(str(config))}"
