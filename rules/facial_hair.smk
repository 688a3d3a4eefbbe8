# From labelled photos, such as FH37K's, to a classifier, and from that to FMR by beard area.


rule paint:
    """Paint beards onto the demo's portraits, in place of a real training set."""
    output:
        folder=directory(f"{RESULTS}/work/painted"),
    params:
        step=step("paint"),
    log:
        f"{LOGS}/paint.log",
    benchmark:
        f"{BENCHMARKS}/paint.tsv"
    resources:
        **needs("paint"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule train:
    """Train one variant of the classifier on its `images` and `annotations`."""
    input:
        painted=optional(rules.paint.output.folder, where=lambda job: job.variant.demo),
    output:
        weights=f"{VARIANT}/weights.safetensors",
        history=f"{VARIANT}/history.csv",
        counts=f"{VARIANT}/work/photos.csv",
    params:
        step=step("train"),
        variant=setting(job_settings.training_settings),
        digests=setting(job_settings.training_digests),
        first_weights=user_file(job_settings.first_weights),
        checkpoints=store(f"{VARIANT}/store"),
        device=setting("device"),
        seed=setting("seed"),
        weights_dir=setting("weights_dir"),
    log:
        f"{LOGS}/train/{{variant}}.log",
    benchmark:
        f"{BENCHMARKS}/train/{{variant}}.tsv"
    threads: up_to(job_settings.classifier_threads, "train")
    resources:
        **needs("train"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule evaluate_classifier:
    """Measure its accuracy and logical consistency on the test photos."""
    input:
        painted=optional(rules.paint.output.folder, where=lambda job: job.variant.demo),
        weights=rules.train.output.weights,
        counts=rules.train.output.counts,
    output:
        metrics=f"{VARIANT}/metrics.csv",
    params:
        step=step("evaluate_classifier"),
        variant=setting(lambda job: job.variant.as_json()),
        digests=setting(lambda job: PLAN.split_digests[job["variant"]]),
        device=setting("device"),
    log:
        f"{LOGS}/evaluate_classifier/{{variant}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate_classifier/{{variant}}.tsv"
    threads: up_to(job_settings.classifier_threads, "evaluate_classifier")
    resources:
        **needs("evaluate_classifier"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule score_beards:
    """Classify the beard area of each face of one shard."""
    input:
        landmarks=rules.detect.output.landmarks,
        made=optional(rules.make_photos.output.folder, where=has_made_photos),
        trained=per_job(trained_classifier),
    output:
        areas=f"{DATASET}/work/beards/{{study}}/{{shard}}.parquet",
    params:
        step=step("score_beards"),
        given=user_file(lambda job: job.beard_study.weights),
        store=store(f"{DATASET}/store/beards/{{study}}/{{shard}}"),
        device=setting("device"),
    log:
        f"{LOGS}/score_beards/{{dataset}}/{{study}}/{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/score_beards/{{dataset}}/{{study}}/{{shard}}.tsv"
    threads: up_to(8, "score_beards")
    resources:
        **needs("score_beards"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule beard_areas:
    """Gather each study's areas, from its classifier or the user's table, at its confidence."""
    input:
        labels=prepared(f"{DATASET}/inputs/labels.csv"),
        scored=each(rules.score_beards.output.areas, where=classifies_beards),
    output:
        areas=f"{DATASET}/beard_areas.csv",
        by_study=f"{DATASET}/work/beard_areas.parquet",
    params:
        step=step("beard_areas"),
        studies=setting(job_settings.sources_of_areas),
    log:
        f"{LOGS}/beard_areas/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/beard_areas/{{dataset}}.tsv"
    resources:
        **needs("beard_areas"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule beard_fmr:
    """Count false matches among all pairs of photos, by group and beard area."""
    input:
        labels=prepared(f"{DATASET}/inputs/labels.csv"),
        areas=rules.beard_areas.output.by_study,
        embeddings=f"{STUDY}/embeddings.h5",
    output:
        fmr=f"{STUDY}/beard_fmr.csv",
        further=directory(f"{STUDY}/work/beards"),
    params:
        step=step("beard_fmr"),
        studies=setting(job_settings.beard_studies),
        seed=setting("seed"),
        device=setting(lambda job: job.config.device if PLAN.has_gpu else "cpu"),
    log:
        f"{LOGS}/beard_fmr/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/beard_fmr/{{dataset}}/{{model}}.tsv"
    threads: up_to(8, "beard_fmr")
    resources:
        **needs("beard_fmr"),
    conda:
        # The networks' numpy uses MKL, which takes slower code on AMD's processors than OpenBLAS.
        NETWORKS if PLAN.has_gpu else STATISTICS
    shell:
        RUN_STEP
