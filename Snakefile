"""evenface: from face photos to a report on whom a verification model fails.

Each job is declared in a module of workflow_scripts/evenface/workflow/jobs/:

    faces        fetch_weights, make_photos, detect, list_faces, list_conditions, embed,
                 gather_embeddings, import_embeddings, list_system_faces
    calibration  make_pairs, make_system_pairs, score, calibrate, fit_by_group, ship
    analyses     one for each module of analyses/: audit, gather_audits, label_errors, evaluate,
                 compare_models
    facial_hair  paint, train, evaluate_classifier, score_beards, beard_areas, beard_fmr
    report       face_sheets, exhibits, classifier_exhibits, write_report, gate
    explore      explore
    passing_on   list_pseudonyms
    prepare      fetch_backbone, check_cuda

A declaration names its stage, and the targets below ask for the outputs of whole stages.
"""

from importlib.util import find_spec

from snakemake.exceptions import WorkflowError
from snakemake.utils import min_version

min_version("9.27")
if not find_spec("numpy"):
    raise WorkflowError("evenface needs numpy beside Snakemake. Install it there, or use `make run`.")


include: "rules/common.smk"
include: "rules/resources.smk"
include: "rules/jobs.smk"


rule all:
    default_target: True
    input:
        outputs_of(*REPORTED, "report"),


rule faces:
    input:
        outputs_of("faces"),


rule embeddings:
    input:
        outputs_of("faces", "embeddings"),


rule calibration:
    input:
        outputs_of("faces", "calibration"),


rule facial_hair:
    input:
        outputs_of("classifiers", "beards"),


rule prepare:
    input:
        outputs_of("prepare"),
