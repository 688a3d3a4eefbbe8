"""evenface: from face photos, embeddings or scores to a report on whom a system fails.

Each rule runs one module of workflow_scripts/evenface/workflow/steps/, which receives the rule's inputs,
outputs and params by name. rules/common.smk explains the few helpers that the rules use.
"""

from importlib.util import find_spec

from snakemake.exceptions import WorkflowError
from snakemake.utils import min_version

min_version("9.27")
if not find_spec("numpy"):
    raise WorkflowError(
        "evenface needs numpy beside Snakemake. Install it there, or use `make run`."
    )


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/inputs.smk"
include: "rules/prepare.smk"
include: "rules/faces.smk"
include: "rules/embeddings.smk"
include: "rules/callers.smk"
include: "rules/pairs.smk"
include: "rules/calibration.smk"
include: "rules/analyses.smk"
include: "rules/facial_hair.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        report_results(EVERYTHING),


rule faces:
    input:
        face_results(EVERYTHING),


rule embeddings:
    input:
        face_results(EVERYTHING),
        embedding_results(EVERYTHING),


rule calibration:
    input:
        face_results(EVERYTHING),
        calibration_results(EVERYTHING),


rule facial_hair:
    input:
        classifier_results(EVERYTHING),
        beard_results(EVERYTHING),


rule prepare:
    input:
        prepared_results(EVERYTHING),


SESSION.schedule(rules, report_results(EVERYTHING) + prepared_results(EVERYTHING))


onstart:
    SESSION.start_jobs()


onsuccess:
    SESSION.end(succeeded=True)


onerror:
    SESSION.end(succeeded=False)
