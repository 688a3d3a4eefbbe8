# From photos to the landmarks and conditions of their faces.


rule make_photos:
    """Write the photos of a data set that does not hold them as files."""
    output:
        folder=directory(f"{DATASET}/work/photos"),
    params:
        step=step("make_photos", imports=lambda job: [job.format.made_by]),
        module=setting(lambda job: job.format.made_by),
        dataset=setting(job_settings.packed_dataset),
    log:
        f"{LOGS}/make_photos/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/make_photos/{{dataset}}.tsv"
    resources:
        **needs("make_photos"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule detect:
    """Find the face in each photo of one shard, and measure its conditions."""
    input:
        photos=prepared(f"{DATASET}/inputs/photos/{{shard}}.csv"),
        made=optional(rules.make_photos.output.folder, where=has_made_photos),
        receipt=per_job(weights_receipt),
    output:
        landmarks=f"{DATASET}/work/landmarks/{{shard}}.parquet",
        conditions=f"{DATASET}/work/conditions/{{shard}}.parquet",
    params:
        step=step("detect", imports=job_settings.network_modules),
        **network_params(),
        store=store(f"{DATASET}/store/{{shard}}"),
        conditions_store=store(f"{DATASET}/store/conditions/{{shard}}"),
        device=setting("device"),
        crop_template=setting("crop_template"),
        face=setting("face"),
    log:
        f"{LOGS}/detect/{{dataset}}/{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/detect/{{dataset}}/{{shard}}.tsv"
    threads: up_to(8, "detect")
    resources:
        **needs("detect"),
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule list_faces:
    """Join each photo's labels, landmarks and further columns."""
    input:
        labels=prepared(f"{INPUTS}/labels.csv"),
        columns=prepared(f"{INPUTS}/columns.csv"),
        landmarks=each(rules.detect.output.landmarks),
        embedded=optional(f"{STUDY}/work/embedded_photos.parquet", where=calls_embed),
    output:
        faces=f"{DATA}/faces.csv",
    params:
        step=step("list_faces"),
        store=store(f"{DATA}/store"),
    log:
        f"{LOGS}/list_faces/{{data}}.log",
    benchmark:
        f"{BENCHMARKS}/list_faces/{{data}}.tsv"
    resources:
        **needs("list_faces"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule list_conditions:
    """Gather the pose, size, sharpness and lighting of every face."""
    input:
        shards=each(rules.detect.output.conditions),
    output:
        conditions=f"{DATASET}/conditions.csv",
    params:
        step=step("list_conditions"),
    log:
        f"{LOGS}/list_conditions/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/list_conditions/{{dataset}}.tsv"
    resources:
        **needs("list_conditions"),
    conda:
        STATISTICS
    shell:
        RUN_STEP
