# Figures, tables, the pages and the gate.


rule face_sheets:
    """Crop the faces that the report shows, if it may show any."""
    input:
        labels=prepared(f"{DATASET}/inputs/labels.csv"),
        landmarks=each(rules.detect.output.landmarks),
        made=optional(rules.make_photos.output.folder, where=has_made_photos),
        beard_areas=optional(rules.beard_areas.output.areas, where=has_beard_studies),
        errors=each(*lists_of_faces(), where=has_pairs),
    output:
        folder=directory(f"{DATASET}/work/face_sheets"),
    params:
        step=step("face_sheets"),
        beard_groups=setting(lambda job: [study.groups for study in job.beard_studies.values()]),
        seed=setting("seed"),
    log:
        f"{LOGS}/face_sheets/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/face_sheets/{{dataset}}.tsv"
    resources:
        **needs("face_sheets"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule list_pseudonyms:
    """List who is behind each pseudonym, for the owner of the data alone."""
    input:
        key=files(pseudonym_key),
        results=files(lambda job: [f for f in calibration_results(job) if f.endswith(".csv")]),
    output:
        table=f"{RESULTS}/pseudonyms.csv",
    params:
        step=step("list_pseudonyms"),
        folders=setting(job_settings.folders_of_tables),
    log:
        f"{LOGS}/list_pseudonyms.log",
    benchmark:
        f"{BENCHMARKS}/list_pseudonyms.tsv"
    resources:
        **needs("list_pseudonyms"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule exhibits:
    """Draw the figures and write the tables of one data set and model."""
    input:
        results=files(lambda job: calibration_results(job) + beard_results(job)),
        pseudonyms=files(pseudonym_key),
    output:
        chapters=f"{STUDY}/work/chapters.json",
    params:
        step=step("exhibits", imports=job_settings.drawing_modules),
        figures=folder(f"{STUDY}/figures"),
        tables=folder(f"{STUDY}/tables"),
        judged=setting(has_pairs),
        analyses=setting(lambda job: [analysis.name for analysis in asked_for(job.analysis_keys)]),
        cosine=setting(has_vectors),
        counting=setting(lambda job: job.counting()),
        groups_of_systems=setting(lambda job: PLAN.datasets[job["dataset"]].groups_of_systems),
        standalone=setting(job_settings.standalone_studies),
        format=setting("format"),
        style=setting(lambda job: job.config.report.figure_style),
        names=setting(lambda job: job.config.report.names),
    log:
        f"{LOGS}/exhibits/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/exhibits/{{dataset}}/{{model}}.tsv"
    # Several studies are drawn side by side as it is.
    threads: 4 if len(EVERYTHING.expand(STUDY)) == 1 else 1
    resources:
        **needs("exhibits"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule log_exhibits:
    """Draw the figures and write the tables of a deployed system's log."""
    input:
        results=files(calibration_results),
        pseudonyms=files(pseudonym_key),
    output:
        chapters=f"{DATASET}/work/chapters.json",
    params:
        step=step("log_exhibits", imports=job_settings.drawing_modules),
        figures=folder(f"{DATASET}/figures"),
        tables=folder(f"{DATASET}/tables"),
        analyses=setting(lambda job: [analysis.name for analysis in asked_for(job.analysis_keys)]),
        style=setting(lambda job: job.config.report.figure_style),
        names=setting(lambda job: job.config.report.names),
    log:
        f"{LOGS}/log_exhibits/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/log_exhibits/{{dataset}}.tsv"
    threads: 2
    resources:
        **needs("log_exhibits"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule classifier_exhibits:
    """Draw the figures and write the tables that compare the facial-hair classifiers."""
    input:
        results=files(classifier_results),
        pseudonyms=files(pseudonym_key),
    output:
        chapters=f"{RESULTS}/work/classifiers.json",
    params:
        step=step("classifier_exhibits"),
        figures=folder(f"{RESULTS}/facial_hair/figures"),
        tables=folder(f"{RESULTS}/facial_hair/tables"),
        variants=setting(anonymising.shown_variants),
        style=setting(lambda job: job.config.report.figure_style),
        names=setting(lambda job: job.config.report.names),
    log:
        f"{LOGS}/classifier_exhibits.log",
    benchmark:
        f"{BENCHMARKS}/classifier_exhibits.tsv"
    resources:
        **needs("classifier_exhibits"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule explore:
    """Write the page on which a reader drags the threshold."""
    input:
        results=files(explored_tables),
        # A job is told of a user's own calibrator only if it reads a result of that one alone.
        audits=each(f"{STUDY}/work/audits/{{method}}", where=has_pairs),
        pseudonyms=files(pseudonym_key),
    output:
        page=report(f"{RESULTS}/explore.html", caption="captions/explore.rst", category="Results"),
    params:
        step=step("explore", imports=["report/explorer/templates/"]),
        tables=setting(explored_tables),
        studies=setting(job_settings.explored_studies),
        title=setting(lambda job: job.config.report.title),
        demo=setting(lambda job: PLAN.has_demo),
    log:
        f"{LOGS}/explore.log",
    benchmark:
        f"{BENCHMARKS}/explore.tsv"
    resources:
        **needs("explore"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule write_report:
    """Reach the verdict, and write the report, the brief and the summary."""
    input:
        results=files(reported_results),
        pseudonyms=files(pseudonym_key),
    output:
        page=report(f"{RESULTS}/report.html", caption="captions/report.rst", category="Results"),
        brief=report(f"{RESULTS}/brief.pdf", caption="captions/brief.rst", category="Results"),
        summary=report(
            f"{RESULTS}/summary.json", caption="captions/summary.rst", category="Results"
        ),
        requirements=EVERYTHING.paths(
            f"{RESULTS}/requirements.csv",
            where=lambda job: PLAN.config.gate and PLAN.config.gate.standard,
        ),
        rankings=EVERYTHING.paths(
            f"{DATASET}/ranking.csv",
            where=lambda job: job.dataset.folds and len(job.dataset.models) > 1,
        ),
    params:
        step=step("write_report", imports=job_settings.reporting_modules),
        tables=folder(f"{RESULTS}/tables"),
        plan=setting(lambda job: PLAN.as_json()),
    log:
        f"{LOGS}/write_report.log",
    benchmark:
        f"{BENCHMARKS}/write_report.tsv"
    resources:
        **needs("write_report"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule gate:
    """Fail the run if a limit is broken. It stands apart, as a failed job loses its outputs."""
    localrule: True
    input:
        summary=rules.write_report.output.summary,
    output:
        passed=f"{RESULTS}/work/gate_passed",
    params:
        step=step("gate"),
    log:
        f"{LOGS}/gate.log",
    benchmark:
        f"{BENCHMARKS}/gate.tsv"
    conda:
        STATISTICS
    shell:
        RUN_STEP
