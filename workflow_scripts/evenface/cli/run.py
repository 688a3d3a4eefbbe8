"""`evenface run`: start Snakemake, in this environment if it has all that the workflow needs."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from evenface.callers.environment import note_user_environment
from evenface.errors import InputError
from evenface.util import extras
from evenface.workflow.location import NO_DEMO, WORKFLOW, keep_caches_writable

SNAKEMAKE = """
import signal
if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
from snakemake.cli import main
main()
"""
"""`python -m snakemake`, but Ctrl-C gives no traceback while it loads."""


def run(arguments: list[str]) -> None:
    """Become Snakemake. `--slurm` and `--demo` are ours; all else is Snakemake's own."""
    note_user_environment()
    keep_caches_writable()
    slurm = "--slurm" in arguments
    words = [word for word in arguments if word not in ("--slurm", "--demo")]
    if "--demo" in arguments:
        if any(word.startswith("--configfile") for word in words):
            raise InputError("`--demo` runs the demo's config. Leave out `--configfile`.")
        words += ["--configfile", str(WORKFLOW / "config.yaml")]
    _check_config_files(words)
    os.environ[NO_DEMO] = "1"
    options = ["--profile", str(WORKFLOW / "profiles" / "slurm")] if slurm else ["--cores", "all"]
    python = Path(sys.executable)
    if not extras.has(extras.WORKFLOW if "--use-conda" in words else extras.STATISTICS):
        python = _runner(["snakemake.yaml", "slurm.yaml"] if slurm else ["snakemake.yaml"])
        options.append("--use-conda")
    if "--snakemake-help" in words:
        words = ["--help"]
    # Jobs call `python`, and --use-conda calls `conda`.
    os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    options += ["--snakefile", str(WORKFLOW / "Snakefile")]
    os.execv(python, [str(python), "-P", "-c", SNAKEMAKE, *options, *words])


def _check_config_files(words: list[str]) -> None:
    """Refuse a file that is no YAML. Snakemake would, before the workflow could withdraw a pass."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[])
    parser.add_argument("--directory", "-d", nargs="?")
    parser.add_argument("--dry-run", "--dryrun", "-n", action="count")
    try:
        asked = parser.parse_known_args(words)[0]
    except argparse.ArgumentError:  # such as `-np`, which is for Snakemake to read
        return
    if not (asked.configfile and find_spec("yaml") and find_spec("jsonschema")):
        return
    from evenface.config.parse import read_yaml
    from evenface.workflow.stale_verdict import after_refusal

    files = [Path(name).absolute() for name in asked.configfile]
    try:
        for name in asked.configfile:
            if not Path(name).exists():
                raise InputError(f"There is no config {name}. A target goes before --configfile.")
            read_yaml(Path(name))
    except InputError:
        if not asked.dry_run:
            os.chdir(asked.directory or ".")
            after_refusal(files, {})
        raise


def _runner(names: list[str]) -> Path:
    """Return the Python of an environment with Snakemake and conda, built under ./.conda."""
    files = [WORKFLOW / "envs" / name for name in names]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
    prefix = Path(".conda", f"snakemake-{digest}").absolute()
    if not (prefix / ".ready").exists():
        tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if tool is None:
            raise InputError(
                "The workflow's libraries are not installed. Install evenface with the extra "
                "`statistics`, or `workflow` for photos. Or put micromamba, mamba or conda on the "
                "PATH to have them set up here."
            )
        print(f"Setting up Snakemake in {prefix}.", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        _conda(tool, "create", prefix, files[0])
        (prefix / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
        for file in files[1:]:
            _conda(prefix / "bin" / "conda", "update", prefix, file)
        (prefix / ".ready").touch()
    return prefix / "bin" / "python"


def _conda(tool: str | Path, action: str, prefix: Path, file: Path) -> None:
    yes = dict.fromkeys(("CONDA_ALWAYS_YES", "MAMBA_ALWAYS_YES"), "true")
    command = [tool, "env", action, "--quiet", "--prefix", prefix, "--file", file]
    if subprocess.run(list(map(str, command)), env=os.environ | yes).returncode:
        raise InputError(f"{tool} could not build the environment of {file}. Its message is above.")
