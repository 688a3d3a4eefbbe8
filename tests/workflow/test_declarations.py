"""A job's declaration, the dataclass that its step takes, and the Snakefile agree."""

import json
import re
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from typing import get_type_hints

import pytest

from evenface.workflow.context import wildcards_in
from evenface.workflow.declare import Job
from evenface.workflow.schedule import RULES
from tests.workflow.runs import ROOT, environment


@pytest.mark.parametrize("name", RULES)
def test_a_rule_fills_every_field_that_its_step_takes(name):
    rule = RULES[name]
    taken = get_type_hints(import_module(f"evenface.steps.{rule.step or name}").run)["job"]
    own = {field.name for field in fields(taken)} - {field.name for field in fields(Job)}
    optional = {field.name for field in fields(taken) if field.default in (None, True)}
    assert own - optional <= rule.sources.keys() <= own
    assert len({tuple(wildcards_in(pattern)) for pattern in rule.outputs}) == 1


def test_the_snakefile_lists_every_rule():
    contents = (ROOT / "Snakefile").read_text().split('"""')[1]
    declared_by_hand = {name for name, rule in RULES.items() if rule.step != "analyse"}
    assert declared_by_hand <= set(re.findall(r"\w+", contents))


def test_the_workflow_loads_without_the_libraries_of_its_jobs():
    code = "import evenface.workflow.start, json, sys; print(json.dumps([*sys.modules]))"
    path = {"PYTHONPATH": str(ROOT / "workflow_scripts")}
    loaded = json.loads(
        subprocess.check_output([sys.executable, "-c", code], env=environment() | path)
    )
    assert not {"pandas", "scipy", "sklearn", "torch"} & {*loaded}
