"""The `evenface` command."""

import argparse
import logging
import sys
from importlib import import_module
from pathlib import Path

from evenface.errors import without_traceback
from evenface.util.version import __version__


def parser() -> argparse.ArgumentParser:
    """Return the parser. `run` is listed for the help alone: Snakemake reads its arguments."""
    top = argparse.ArgumentParser("evenface", description="Audit a face-verification model.")
    top.add_argument("--version", action="version", version=f"evenface {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="write a config for your data, or the demo's")
    init.add_argument(
        "file",
        nargs="?",
        default="config.yaml",
        help="a table of scores or photos, a folder of photos, or a name for the demo's config",
    )
    init.add_argument("others", nargs="*", type=Path, help="further systems' tables of scores")
    init.add_argument("--output", type=Path, help="the config to write, in place of config.yaml")
    init.add_argument("--images", type=Path, help="the folder where the table's paths start")
    init.add_argument("--embeddings", type=Path, help="a file with a vector for each of its rows")
    init.add_argument("--impostor", type=Path, help="impostor scores, if `file` has genuine ones")
    init.add_argument("--labels", type=Path, help="a file that says which pairs show one person")
    init.add_argument("--people", type=Path, help="a table with a row for each identity")
    init.add_argument(
        "--matrix", type=Path, help="the scores of the table's rows against each other"
    )
    init.add_argument(
        "--columns", nargs="+", action="extend", metavar="OURS=YOURS", help="such as score=sim"
    )
    init.add_argument("--group-by", nargs="*", metavar="COLUMN", help="what makes the groups")
    init.add_argument("--header", nargs="+", metavar="NAME", help="for a file that has none")
    init.add_argument(
        "--set",
        dest="keys",
        nargs="+",
        action="extend",
        metavar="KEY=VALUE",
        help="a key of the data set, such as failed_scores=-1",
    )

    run = commands.add_parser(
        "run",
        help="run ./config.yaml, or the demo with --demo",
        description="Run a config, and write results/report.html. Only what has changed since the "
        "last run is computed.",
        epilog="Any further arguments go to Snakemake.",
    )
    run.add_argument(
        "target",
        nargs="?",
        help="stop early, at faces, embeddings, calibration or facial_hair; it goes first",
    )
    run.add_argument("--configfile", metavar="FILE", help="the config, in place of config.yaml")
    run.add_argument("--config", nargs="+", metavar="KEY=VALUE", help="overrule keys of the config")
    run.add_argument("-d", "--directory", metavar="FOLDER", help="where the config's paths start")
    run.add_argument("-c", "--cores", metavar="N", help="use at most so many; the default is all")
    for *flags, text in (
        ("-n", "--dry-run", "check the data and list the jobs, but run none"),
        ("-k", "--keep-going", "if a job fails, carry on with the others"),
        ("--demo", "run the demo, which needs no data of yours"),
        ("--slurm", "submit the jobs to a cluster"),
        ("--use-conda", "run the jobs in conda environments, which are built here"),
        ("--snakemake-help", "list all of Snakemake's options"),
    ):
        run.add_argument(*flags, action="store_true", help=text)

    score = commands.add_parser("score", help="apply a saved calibrator, and print CSV")
    score.add_argument("calibrator", type=Path, help="a file from a study's calibrators/ folder")
    score.add_argument("photos", nargs="*", metavar="PHOTO", help="two photos")
    score.add_argument(
        "--pairs",
        type=Path,
        help="in their place, a table of path_a and path_b, or of score; group_a and group_b if "
        "the calibrator needs them",
    )
    score.add_argument("--images", type=Path, default=Path(), help="where relative paths start")
    score.add_argument("--fmr", type=float, help="decide at the threshold saved for this target")
    score.add_argument("--prior", type=float, help="the share of genuine pairs in your traffic")
    score.add_argument("--group", help="everyone's group, if the calibrator needs it")
    score.add_argument(
        "--calibrator-class", metavar="FILE.py:CLASS", help="the class of a custom calibrator"
    )
    score.add_argument("--weights", type=Path, help="the file of your own model")
    score.add_argument("--weights-dir", type=Path, default=Path("weights"))
    score.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")

    check = commands.add_parser("check-gpu", help="compare the GPU's results with the CPU's")
    check.add_argument("names", nargs="*", metavar="NAME", help="only these rows, such as a model")
    check.add_argument("--weights-dir", type=Path, default=Path("weights"))
    return top


def main() -> None:
    """Run a command. What users can mend ends it with a message, and no traceback."""
    logging.basicConfig(format="%(message)s")
    if sys.argv[1:2] == ["run"] and {"-h", "--help"}.isdisjoint(sys.argv):
        options = {"command": "run", "arguments": sys.argv[2:]}
    else:
        options = vars(parser().parse_args())
    command = str(options.pop("command"))
    extra = "statistics" if command == "init" else "networks"
    with without_traceback(f"running `{command}`", f"Install evenface with its `{extra}` extra."):
        import_module(f"evenface.cli.{command.replace('-', '_')}").run(**options)


if __name__ == "__main__":
    main()
