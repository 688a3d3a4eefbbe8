"""Each command that the manual shows, in a block or in a sentence, is one that its program takes.

Many need a GPU, a cluster, outside data or hours, so they are parsed and not run.
"""

import argparse
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from snakemake.cli import get_argument_parser

from benchmarks.__main__ import names as benchmarks
from benchmarks.simulations.__main__ import TRIALS
from evenface.__main__ import parser
from tests.end_to_end.runs import ROOT
from tests.end_to_end.test_manual import FENCED, PAGES, prose


def lines_of(page):
    for language, text in FENCED.findall(page.read_text()):
        if language in ("sh", "bash", "console"):
            yield from text.replace("\\\n", "").splitlines()
    yield from re.findall(r"`([^`]+)`", prose(page))


def commands(start):
    """Return those that start so, without any variables that are set before them."""
    lines = (re.sub(r"^(\w+=\S+ )+", "", line) for page in PAGES for line in lines_of(page))
    found = {
        shlex.join(shlex.split(line, comments=True)) for line in lines if re.match(start, line)
    }
    assert found
    return sorted(found)


@pytest.fixture(scope="module")
def check_snakemake():
    theirs = get_argument_parser()

    def check(words):
        asked = theirs.parse_args(words)
        studies = [file for file in asked.configfile or () if str(file).startswith("studies/")]
        assert all((ROOT / file).is_file() for file in studies)
        rules = re.findall(r"^rule (\w+):", (ROOT / "Snakefile").read_text(), re.M)
        assert set(asked.targets or ()) <= set(rules)

    return check


@pytest.mark.parametrize("command", commands(r"evenface (?!score$)"))
def test_evenface(command, check_snakemake):
    _, *words = shlex.split(command)
    if words[0] == "run":
        check_snakemake([word for word in words[1:] if word not in ("--demo", "--slurm")])
    else:
        parser().parse_args(words)


@pytest.mark.parametrize("command", commands("snakemake "))
def test_snakemake(command, check_snakemake):
    check_snakemake(shlex.split(command)[1:])


@pytest.mark.parametrize("command", commands("make "))
def test_make(command, check_snakemake):
    dry = [*shlex.split(command), "--dry-run", "TOOL=conda"]
    alone = {"PATH": os.environ["PATH"]}  # not as a part of the `make test` that runs this
    printed = subprocess.check_output(dry, cwd=ROOT, env=alone, text=True)
    for arguments in re.findall(r" snakemake (.*)", printed):
        check_snakemake(shlex.split(arguments))


def test_the_extras_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    shown = {extra for page in PAGES for extra in re.findall(r'"\.\[(\w+)\]"', page.read_text())}
    assert shown == extras.keys()


def test_the_evidence_names_only_simulations_that_exist():
    tables = re.findall(r"\| Name \|\n((?:\|.*\n)+)", (ROOT / "docs" / "evidence.md").read_text())
    names = set(re.findall(r"`(\w+)`(?=(?:, `\w+`)* \|$)", "".join(tables), re.M))
    assert "support" in names
    assert names <= TRIALS.keys()


class Parsed(Exception):
    """Ends a script once it has read its arguments."""


def test_simulations():
    page = (
        (ROOT / "docs" / "evidence.md").read_text().split("## Intervals")[1].split("## Photos")[0]
    )
    cells = " ".join(re.findall(r"\| ([^|\n]*) \|$", page, re.M))
    assert set() < set(re.findall(r"`(\w+)`", cells)) <= TRIALS.keys()


@pytest.mark.parametrize("command", commands(r"(python -m )?(benchmarks[. ]|tests\.)(?!.* NAME)"))
def test_benchmarks(command, monkeypatch):
    module, *words = shlex.split(re.sub(r"\bN\b", "1", command.removeprefix("python -m ")))
    if module == "benchmarks":
        assert {word for word in words if word.isidentifier()} <= set(benchmarks())
        return
    file = find_spec(module).origin.replace("__init__", "__main__")
    source, parse = Path(file).read_text(), argparse.ArgumentParser.parse_args
    assert '__name__ == "__main__"' in source
    if "parse_args()" not in source:
        assert len(words) == source.count("sys.argv[")
        return

    def parse_and_end(self):
        parse(self)
        raise Parsed

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_end)
    monkeypatch.setattr(sys, "argv", [module, *words])
    with pytest.raises(Parsed):
        runpy.run_path(file, run_name="__main__")
