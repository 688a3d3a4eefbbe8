# Models that can only be called. The function runs in the user's own Python, whatever the job's
# environment is. Its answers are stored by `version`, so its file is no input.


rule call_embed:
    """Ask a user's `embed` for the vector of each photo."""
    input:
        labels=prepared(f"{DATASET}/inputs/labels.csv"),
        photos=files(photo_lists),
        made=optional(rules.make_photos.output.folder, where=has_made_photos),
    output:
        embeddings=f"{STUDY}/embeddings.h5",
        statuses=f"{STUDY}/work/embedded_photos.parquet",
    wildcard_constraints:
        dataset=one_of("dataset", where=calls_embed),
        model=one_of("model", where=calls_embed),
    params:
        step=step("call_embed"),
        model=setting(job_settings.called_model),
        store=store(f"{STUDY}/store/answers"),
        confirm=setting("confirm"),
    log:
        f"{LOGS}/call_embed/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/call_embed/{{dataset}}/{{model}}.tsv"
    threads: up_to(job_settings.calling_threads, "call_embed")
    resources:
        **needs("call_embed"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule call_compare:
    """Choose pairs within `max_calls`, and ask a user's `compare` for their scores."""
    input:
        labels=prepared(f"{DATASET}/inputs/labels.csv"),
        listed=prepared(f"{DATASET}/inputs/pairs.csv"),
        photos=files(photo_lists),
        made=optional(rules.make_photos.output.folder, where=has_made_photos),
    output:
        scored=f"{STUDY}/work/compared_pairs.csv",
        statuses=f"{STUDY}/work/compared_photos.parquet",
    params:
        step=step("call_compare"),
        model=setting(job_settings.called_model),
        store=store(f"{STUDY}/store/answers"),
        settings=setting(job_settings.matcher_settings),
        seed=setting("seed"),
    log:
        f"{LOGS}/call_compare/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/call_compare/{{dataset}}/{{model}}.tsv"
    threads: up_to(job_settings.calling_threads, "call_compare")
    resources:
        **needs("call_compare"),
    conda:
        STATISTICS
    shell:
        RUN_STEP
