"""Every group's error rates on VoxCeleb1-H's 550,894 real scores, beside bt4vt.

Each side is a fresh Python on one thread, timed by its processor time from start to end. It reads
the same two files and measures by gender, by nationality and by both. bt4vt gives each group's
DET curve, equal error rate and detection cost. Ours gives its whole audit, with intervals.

EVENFACE_BENCH_BT4VT names a Python with `pip install bt4vt==1.0.1 "pandas<3" "setuptools<80"`.
The scores are those that come with that package.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks import SOURCE, NotMeasured, Ratio, compare, seconds_of_children

PEER = "EVENFACE_BENCH_BT4VT"
SCORES, PEOPLE = "resnetse34v2_H-eval_scores.csv", "vox1_meta.csv"
THEIRS = "import sys, bt4vt; bt4vt.core.SpeakerBiasTest(*sys.argv[1:]).run_tests()"
OURS = """
import sys, evenface
result = evenface.measure(
    sys.argv[1],
    people=sys.argv[2],
    identity_pattern="^([^/]+)/",
    columns={
        "path_a": "ref_file", "path_b": "com_file", "score": "sc", "same": "lab",
        "identity": "VoxCeleb1 ID",
    },
    group_by=["nationality", "gender"],
    report_by=["nationality", "gender"],
    calibrators=[],
)
everyone = result.operating_points.query("group == 'all'").iloc[0]
assert everyone["genuine"] + everyone["impostors"] == 550_894
"""


def _printed(python: str, program: str, *arguments: Path) -> str:
    variables = os.environ | {
        "PYTHONPATH": SOURCE,
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }
    command = [python, "-W", "ignore", "-c", program, *map(str, arguments)]
    return subprocess.check_output(command, env=variables, text=True).strip()


def run() -> Iterator[Ratio]:
    if not (python := os.environ.get(PEER)):
        raise NotMeasured(f"{PEER} names no Python that has bt4vt")
    data = Path(_printed(python, "import bt4vt; print(bt4vt.__path__[0])"), "data")
    with TemporaryDirectory() as folder:
        settings = yaml.safe_load((data / "config.yaml").read_text()) | {
            "speaker_metadata_file": str(data / PEOPLE),
            "results_dir": folder,
            "dataset_evaluation": False,
        }
        (config := Path(folder, "config.yaml")).write_text(yaml.safe_dump(settings))
        yield compare(
            "Every group's rates on VoxCeleb1-H",
            "bt4vt, which gives no intervals",
            partial(_printed, sys.executable, OURS, data / SCORES, data / PEOPLE),
            partial(_printed, python, THEIRS, data / SCORES, config),
            target=2,
            rounds=7,
            warm_up=False,
            clock=seconds_of_children,
        )
