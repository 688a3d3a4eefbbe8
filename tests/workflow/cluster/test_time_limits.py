"""No submission asks for more time than docs/running.md says, whatever the study's size."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import ROOT

pytestmark = pytest.mark.slow

PROFILE = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())


def submissions(folder, photos, pairs, device):
    study = Study(folder, people=40, photos=2)
    study.config |= {"device": device, "calibrators": ["beta", "faircal", "ftc"]}
    study.dataset |= {"folds": 10, "per_group_fits": ["faircal"]}
    (folder / "study.yaml").write_text(yaml.safe_dump(study.config))
    # The SLURM plug-in is not installed here, and a dry run needs none of its settings.
    general = {k: v for k, v in PROFILE.items() if not k.startswith(("slurm", "executor"))}
    (folder / "config.yaml").write_text(yaml.safe_dump(general))
    words = [
        sys.executable,
        "-m",
        "tests.workflow.cluster.submissions",
        str(photos),
        str(pairs),
        "-n",
    ]
    words += ["--profile", folder, "--directory", folder, "--configfile", folder / "study.yaml"]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.partition("REQUESTS")[2].splitlines()[0])


@pytest.mark.parametrize(
    ("photos", "pairs", "device", "grouped"),
    [(1_300_000, 5_000_000, "cpu", set()), (50_000, 300_000, "cuda", {"folds", "report"})],
    ids=["BUPT-Balancedface", "a large study that is still grouped"],
)
def test_no_submission_asks_for_more_than_the_docs_say(tmp_path, photos, pairs, device, grouped):
    promise = r"first attempt asks for at most (\d+) hours, and a retry for at most (\d+)"
    docs = " ".join((ROOT / "docs/running.md").read_text().split())
    first, retry = (60 * int(hours) for hours in re.search(promise, docs).groups())
    asked = submissions(tmp_path, photos, pairs, device)
    assert {len(one["minutes"]) for one in asked} == {1 + PROFILE["retries"]}
    assert max(one["minutes"][0] for one in asked) <= first
    assert max(max(one["minutes"]) for one in asked) <= retry
    groups = [one for one in asked if one["parts"]]
    assert {one["name"] for one in groups} >= grouped
    assert all(one["minutes"][-1] == sum(one["parts"]) for one in groups)  # they take turns
