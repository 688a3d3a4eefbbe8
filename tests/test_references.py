"""The manual's references hold exactly the product's keys, defaults, columns and Python names."""

import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path, PurePath
from pkgutil import resolve_name

import pytest
import yaml

import evenface
from evenface.api import Measurement
from evenface.calibrators.storage import FORMAT_VERSION
from evenface.callers.settings import SCHEMAS as CALLED_MODELS
from evenface.config.load import schema
from evenface.util.names import RESULTS_VERSION
from evenface.util.schema import Schema

DOCS = Path(__file__).parents[1] / "docs"
RUN = schema()["properties"]
DATASET = RUN["datasets"]["additionalProperties"]["properties"]
FACIAL_HAIR = RUN["facial_hair"]["properties"]
KEYS = {
    "The run": RUN,
    # The schema's default for `population` holds for lists alone, as the page says in words.
    "A data set": DATASET | {"population": {}},
    "`search`": DATASET["search"]["properties"],
    "`report`": RUN["report"]["properties"],
    "`gate`": RUN["gate"]["properties"],
    "`models`": RUN["models"]["additionalProperties"]["properties"]
    | {key: rule for kind in CALLED_MODELS.values() for key, rule in kind["properties"].items()},
    "`custom_calibrators`": RUN["custom_calibrators"]["additionalProperties"]["properties"],
    "A beard study": FACIAL_HAIR["studies"]["additionalProperties"]["properties"],
    "`facial_hair.train`": FACIAL_HAIR["train"]["properties"],
}


def rows(page, heading):
    """The cells of each row of a section's tables, but for their headers."""
    section = (DOCS / page).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = re.findall(r"^\| (.*) \|\n(?!\|-)", section + "\n", re.M)
    return [line.split(" | ") for line in lines]


def spans(cell):
    return re.findall(r"`([^`]+)`", cell)


def documented_defaults(cell):
    parts = (span.partition(": ") for span in spans(cell))
    return {key: yaml.safe_load(default) for key, _, default in parts}


def defaults(keys):
    """Each key's default, or None if it has none or an empty one."""
    values = {key: rule.get("default") for key, rule in keys.items()}
    return {key: None if value in ([], {}) else value for key, value in values.items()}


@pytest.mark.parametrize("heading", KEYS)
def test_config_keys_and_defaults(heading):
    cells = " ".join(row[0] for row in rows("config.md", heading))
    assert documented_defaults(cells) == defaults(KEYS[heading])


def test_calibrator_settings_and_defaults():
    documented = defaultdict(dict)
    for methods, settings in rows("calibrators.md", "Settings"):
        for method in spans(methods):
            documented[method] |= documented_defaults(settings)
    methods = RUN["calibrator_settings"]["properties"]
    settings = {name: defaults(rule["properties"]) for name, rule in methods.items()}
    assert documented == {name: values for name, values in settings.items() if values}
    listed = {name for row in rows("calibrators.md", "The methods") for name in spans(row[0])}
    assert listed == methods.keys()


def declared_tables():
    """Each schema in the package, but for those of the workflow's own files."""
    package = Path(evenface.__file__).parent
    for file in package.rglob("*.py"):
        if b"Schema(" in file.read_bytes():
            name = ".".join(file.relative_to(package.parent).with_suffix("").parts)
            for value in vars(import_module(name.removesuffix(".__init__"))).values():
                if isinstance(value, Schema) and PurePath(value.file).parts[0] != "work":
                    yield value


def test_tables_and_columns():
    listed, shared = rows("files.md", "Tables"), defaultdict(str)
    for name, cell, _ in listed:
        if name.startswith("**"):
            shared[name] += cell

    def columns(cell):
        names = set(spans(cell))
        for name in re.findall(r"`(\w+)`±", cell):
            names |= {f"{name}_low", f"{name}_high"}
        return names.union(*(columns(shared[name]) for name in re.findall(r"\*\*\w+\*\*", cell)))

    documented = {
        (file, name) for files, cell, _ in listed for file in spans(files) for name in columns(cell)
    }
    assert documented == {(table.file, name) for table in declared_tables() for name in table.names}


def test_format_versions():
    versions = {
        name: int(re.match(r"\d+", cell)[0]) for name, cell in rows("files.md", "Format versions")
    }
    assert versions["Result tables"] == RESULTS_VERSION
    assert versions["Calibrator files"] == FORMAT_VERSION


def test_python_names():
    listed = {spans(place)[0]: spans(names) for place, names in rows("files.md", "Python names")}
    for place, names in listed.items():
        assert [name for name in names if not hasattr(resolve_name(place), name)] == [], place
    methods = {name for name in vars(Measurement) if not name.startswith("_")}
    assert set(listed["evenface.api.Measurement"]) == methods
    assert set(listed["evenface.calibrators"]) == set(evenface.calibrators.__all__)
