# From landmarks, or from a user's own array, to `embeddings.h5`.


rule embed:
    """Align the faces of one shard, and run the model on them."""
    input:
        landmarks=rules.detect.output.landmarks,
        made=optional(rules.make_photos.output.folder, where=has_made_photos),
        receipt=f"{RESULTS}/work/weights/{{model}}.json",
    output:
        embeddings=f"{STUDY}/work/embeddings/{{shard}}.h5",
    params:
        step=step("embed", imports=job_settings.network_modules),
        **network_params(),
        store=store(f"{STUDY}/store/{{shard}}"),
        device=setting("device"),
    log:
        f"{LOGS}/embed/{{dataset}}/{{model}}/{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/embed/{{dataset}}/{{model}}/{{shard}}.tsv"
    threads: up_to(8, "embed")
    resources:
        **needs("embed"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule gather_embeddings:
    """Put the shards' vectors into one file."""
    input:
        shards=each(rules.embed.output.embeddings),
    output:
        embeddings=f"{STUDY}/embeddings.h5",
    wildcard_constraints:
        dataset=one_of("dataset", where=has_photos),
        model=one_of("model", where=has_photos),
    params:
        step=step("gather_embeddings"),
        store=store(f"{STUDY}/store"),
        check_folders=setting(
            lambda job: job.settings.format == "folders"
            and not job.settings.identity_pattern
            and "group_folders" not in job.settings.confirm
        ),
    log:
        f"{LOGS}/gather_embeddings/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/gather_embeddings/{{dataset}}/{{model}}.tsv"
    resources:
        **needs("gather_embeddings"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule import_embeddings:
    """Take in the vectors that a user's own model has made."""
    input:
        labels=prepared(f"{INPUTS}/labels.csv"),
    output:
        embeddings=f"{STUDY}/embeddings.h5",
    wildcard_constraints:
        dataset=one_of("dataset", where=lambda job: job.format.gives == "embeddings"),
    params:
        step=step("import_embeddings"),
        name=setting(lambda job: job["model"]),
        file=user_file("embeddings"),
    log:
        f"{LOGS}/import_embeddings/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/import_embeddings/{{dataset}}/{{model}}.tsv"
    resources:
        **needs("import_embeddings"),
    conda:
        STATISTICS
    shell:
        RUN_STEP
