# From labels to pairs of photos in folds, and their raw scores.


rule make_pairs:
    """Split the people into folds and draw their pairs, or take the data set's own list."""
    input:
        labels=prepared(f"{INPUTS}/labels.csv"),
        listed=files(listed_pairs),
        statuses=files(photo_statuses),
    output:
        pairs=f"{DATA}/pairs.csv",
        accounts=f"{DATA}/pair_counts.csv",
        photos=f"{DATA}/work/photos.parquet",
    params:
        step=step("make_pairs"),
        has_list=setting(lambda job: job.dataset.listed or calls_compare(job)),
        folds=setting("folds"),
        max_genuine_per_identity=setting("max_genuine_per_identity"),
        impostors=setting("impostors"),
        seed=setting("seed"),
    log:
        f"{LOGS}/make_pairs/{{data}}.log",
    benchmark:
        f"{BENCHMARKS}/make_pairs/{{data}}.tsv"
    resources:
        **needs("make_pairs"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule score:
    """Give each pair its cosine, or the score that came with it."""
    input:
        pairs=per_job(lambda job: job.path(rules.make_pairs.output.pairs)),
        embeddings=optional(f"{STUDY}/embeddings.h5", where=has_vectors),
    output:
        scores=f"{STUDY}/work/scores.parquet",
    params:
        step=step("score"),
        higher_is_same=setting("higher_is_same"),
        confirm=confirmed("at_chance"),
    log:
        f"{LOGS}/score/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/score/{{dataset}}/{{model}}.tsv"
    resources:
        **needs("score"),
    conda:
        STATISTICS
    shell:
        RUN_STEP


rule check_thresholds:
    """Stop if a threshold does not fit the cosines. It stands apart, so a new one refits nothing."""
    input:
        scores=rules.score.output.scores,
    output:
        checked=f"{STUDY}/work/thresholds_checked.txt",
    params:
        step=step("check_thresholds"),
        thresholds=setting("thresholds"),
        confirm=confirmed("odd_threshold"),
    priority: 1
    log:
        f"{LOGS}/check_thresholds/{{dataset}}/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/check_thresholds/{{dataset}}/{{model}}.tsv"
    resources:
        **needs("check_thresholds"),
    conda:
        STATISTICS
    shell:
        RUN_STEP
