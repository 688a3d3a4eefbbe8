# Calibrators: fitted with each fold held out, to be judged, and on all folds, to be deployed.


rule calibrate:
    """Fit a calibrator on all folds but one, and score the listed pairs with it."""
    input:
        scores=rules.score.output.scores,
        embeddings=optional(f"{STUDY}/embeddings.h5", lambda job: job.calibrator.needs_embeddings),
        conditions=optional(
            rules.list_conditions.output.conditions,
            where=lambda job: job.calibrator.reads_conditions and has_detector(job),
        ),
    output:
        calibrator=f"{STUDY}/work/folds/{{calibrator}}/{{fold}}.safetensors",
        logits=f"{STUDY}/work/folds/{{calibrator}}/{{fold}}.npy",
    params:
        step=step("calibrate", imports=job_settings.calibrator_modules),
        **calibrator_params(),
        fold=setting(lambda job: int(job["fold"])),
    log:
        f"{LOGS}/calibrate/{{dataset}}/{{model}}/{{calibrator}}/{{fold}}.log",
    benchmark:
        f"{BENCHMARKS}/calibrate/{{dataset}}/{{model}}/{{calibrator}}/{{fold}}.tsv"
    resources:
        **needs("calibrate"),
    conda:
        calibrator_environment
    shell:
        RUN_STEP


rule fit_by_group:
    """Do the same with a fit of its own for each group, for `per_group_fits`."""
    input:
        scores=rules.score.output.scores,
        embeddings=optional(f"{STUDY}/embeddings.h5", lambda job: job.calibrator.needs_embeddings),
        conditions=optional(
            rules.list_conditions.output.conditions,
            where=lambda job: job.calibrator.reads_conditions and has_detector(job),
        ),
    output:
        logits=f"{STUDY}/work/folds_by_group/{{calibrator}}/{{fold}}.npy",
    params:
        step=step("fit_by_group", module="calibrate", imports=job_settings.calibrator_modules),
        **calibrator_params(),
        fold=setting(lambda job: int(job["fold"])),
    log:
        f"{LOGS}/fit_by_group/{{dataset}}/{{model}}/{{calibrator}}/{{fold}}.log",
    benchmark:
        f"{BENCHMARKS}/fit_by_group/{{dataset}}/{{model}}/{{calibrator}}/{{fold}}.tsv"
    resources:
        **needs("fit_by_group"),
    conda:
        calibrator_environment
    shell:
        RUN_STEP


rule ship:
    """Fit a calibrator on all folds, and save it with thresholds from the held-out fits."""
    input:
        held_out=files(study_of_calibrator),
    output:
        calibrator=f"{STUDY}/calibrators/{{calibrator}}.safetensors",
    params:
        step=step("ship", imports=job_settings.shipping_modules),
        **calibrator_params(),
        study=setting(study_of_calibrator),
        counting=setting(lambda job: job.counting(raw=False)),
        threshold_confidence=setting("threshold_confidence"),
        higher_is_same=setting("higher_is_same"),
        failed_scores=setting("failed_scores"),
        analyses=setting(job_settings.shipping_analyses),
        alignment=setting(job_settings.alignment),
        system=setting(lambda job: job.system),
    # It may fit every fold again, so it starts while the short jobs can fill the other cores.
    priority: 1
    log:
        f"{LOGS}/ship/{{dataset}}/{{model}}/{{calibrator}}.log",
    benchmark:
        f"{BENCHMARKS}/ship/{{dataset}}/{{model}}/{{calibrator}}.tsv"
    resources:
        **needs("ship"),
    conda:
        calibrator_environment
    shell:
        RUN_STEP
