from pathlib import Path

import jsonschema
import pytest
import yaml

from evenface.config.parse import typed
from evenface.errors import InputError
from evenface.facial_hair import settings
from tests.end_to_end.runs import ROOT

FILES = {"images": "photos", "annotations": "a.csv", "partition": "p.csv"}


def variants(given):
    train = typed(given, settings.SCHEMA)
    jsonschema.validate(train, settings.SCHEMA)
    return settings.variants(train, Path("painted"))


def test_the_default_is_every_loss_in_the_papers_setting():
    found = variants(FILES)
    assert [variant.loss for variant in found.values()] == list(settings.LOSSES)
    paper = {"backbone": "resnet50", "size": 224, "batch_size": 256, "learning_rate": 0.001}
    assert paper.items() <= found["lcp"].as_json().items()


def test_a_variant_overrides_only_what_it_names():
    own = {"lcp": {}, "scratch": {"loss": "bce", "pretrained": "no"}}
    found = variants(FILES | {"epochs": "7", "variants": own})
    assert [(v.loss, v.pretrained, v.epochs) for v in found.values()] == [
        ("lcp", True, 7),
        ("bce", False, 7),
    ]


def test_weights_need_no_loss():
    assert variants(FILES | {"weights": "w.safetensors"})["given"].weights == "w.safetensors"


def test_the_demo_reads_the_painted_set():
    found = variants(yaml.safe_load((ROOT / "config.yaml").read_text())["facial_hair"]["train"])
    assert found["lcp_soft"].partition == "painted/label_partition.csv"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"images": "photos"}, "needs `annotations`"),
        (FILES | {"demo": True}, "both `demo` and `annotations`"),
        (FILES | {"variants": {"focl": {}}}, "needs a `loss`. Did you mean 'focal'"),
    ],
)
def test_bad_settings_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        variants(given)
