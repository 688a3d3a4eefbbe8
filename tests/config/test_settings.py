"""The schema and the dataclasses of the checked config say the same of each key."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import numpy as np
import pytest

from evenface.analyses import registry
from evenface.config.listing import config_listing
from evenface.config.load import check_config, schema
from evenface.config.settings import BeardStudySettings, Config
from evenface.data.settings import NO_KEYS, DatasetSettings, Roles
from evenface.data.stored_vectors import StoredVectors
from evenface.exhibits.findings import GateSettings
from evenface.facial_hair.settings import Variant
from evenface.report.settings import ReportSettings

RUN = schema()["properties"]
DATASET = RUN["datasets"]["additionalProperties"]["properties"]
FACIAL_HAIR = RUN["facial_hair"]["properties"]
PARTS = {
    Config: RUN,
    ReportSettings: RUN["report"]["properties"],
    GateSettings: {
        key: RUN["gate"]["properties"][key]
        for key in ("calibrator", "judge_on", "standard", "by", "min_people")
    },
    DatasetSettings: DATASET,
    Roles: DATASET["roles"]["properties"],
    BeardStudySettings: FACIAL_HAIR["studies"]["additionalProperties"]["properties"],
    Variant: FACIAL_HAIR["train"]["properties"]["variants"]["additionalProperties"]["properties"],
}
JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    Sequence: "array",
    Mapping: "object",
}


def json_types(hint):
    if isinstance(hint, UnionType):
        return {name for part in get_args(hint) for name in json_types(part)}
    return {"object" if is_dataclass(hint) else JSON_TYPES.get(get_origin(hint) or hint)}


@pytest.mark.parametrize("part", PARTS)
def test_each_key_is_a_field_of_its_type(part):
    hints, keys = (
        get_type_hints(part, localns={"ndarray": np.ndarray, "StoredVectors": StoredVectors}),
        PARTS[part],
    )
    elsewhere = {key for analysis in registry().values() for key in analysis.keys}
    assert keys.keys() - hints.keys() <= ({"calibrators"} if part is Config else elsewhere)
    assert hints.keys() - keys.keys() <= {"as_json", *NO_KEYS, "limits"}
    for key in keys.keys() & hints.keys():
        kinds = keys[key]["type"]
        assert {*([kinds] if isinstance(kinds, str) else kinds)} <= json_types(hints[key]), key


@pytest.mark.parametrize("part", PARTS)
def test_a_default_that_both_state_is_the_same(part):
    only_with_photos = ("detector", "models") if part is DatasetSettings else ()
    for field in fields(part):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        rule = PARTS[part].get(field.name, {})
        if "default" in rule and default is not MISSING and field.name not in only_with_photos:
            assert json.loads(json.dumps(default)) == rule["default"], field.name


def test_a_config_comes_through_json_unchanged():
    roles = {"column": "kind", "enrolment": "card", "probe": "selfie"}
    systems = {"v1": {"pairs": "old.csv"}, "v2": {"pairs": "new.csv", "higher_is_same": False}}
    datasets = {
        "vendor": {"format": "scores", "roles": roles, "systems": systems},
        "staff": {"format": "folders", "images": "photos"},
    }
    config = check_config({"datasets": datasets, "gate": {"max_fmr": 0.1}})
    assert Config.of(json.loads(json.dumps(config.as_json))) == config
    vendor = config.datasets["vendor"]
    assert (vendor.pairs, vendor.detector, vendor.models) == ("old.csv", None, ())
    assert not vendor.under("v2").higher_is_same
    assert vendor.under("v2").roles == Roles(column="kind", enrolment=["card"], probe=["selfie"])


@pytest.mark.parametrize("given", [{}, {"detector": "retinaface_mobilenet"}])
def test_the_listing_can_be_used_as_a_config(given):
    staff = {"format": "folders", "images": "photos"} | given
    config = check_config({"datasets": {"staff": staff}, "report": {"anonymise": False}})
    assert config.datasets["staff"].detector_is_default == (not given)
    listed = config_listing(config)
    assert config_listing(check_config(json.loads(listed))) == listed
