"""evenface: from face photos to a report on whom a verification model fails."""

from importlib.util import find_spec

from snakemake.exceptions import WorkflowError
from snakemake.utils import min_version

min_version("9.27")
if not find_spec("numpy"):
    raise WorkflowError("evenface needs numpy beside Snakemake. Install it there, or use `make run`.")


include: "rules/common.smk"
include: "rules/resources.smk"
include: "rules/targets.smk"
include: "rules/faces.smk"
include: "rules/embeddings.smk"
include: "rules/calibration.smk"
include: "rules/audit.smk"
include: "rules/facial_hair.smk"
include: "rules/report.smk"
include: "rules/prepare.smk"


rule all:
    default_target: True
    input:
        f"{RESULTS}/report.html",
        all_faces(),
        all_embeddings(),
        all_calibration(),
        all_facial_hair(),
        all_exhibits(),
        gate_if_set(),


rule faces:
    input:
        all_faces(),


rule embeddings:
    input:
        all_faces(),
        all_embeddings(),


rule calibration:
    input:
        all_faces(),
        all_calibration(),


rule facial_hair:
    input:
        all_facial_hair(),
