# What needs the internet, and so runs on the login node of a cluster.


rule fetch_weights:
    """Find or download a network's weights, and note their checksum."""
    localrule: True
    output:
        receipt=f"{RESULTS}/work/weights/{{network}}.json",
    params:
        step=step("fetch_weights"),
        **network_params(),
        checksum=setting(job_settings.weights_checksum),
    log:
        f"{LOGS}/fetch_weights/{{network}}.log",
    benchmark:
        f"{BENCHMARKS}/fetch_weights/{{network}}.tsv"
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule fetch_backbone:
    """Download the pretrained weights that a facial-hair classifier starts from."""
    localrule: True
    output:
        marker=temp(touch(f"{RESULTS}/work/prepared/backbones/{{backbone}}")),
    params:
        step=step("fetch_backbone"),
        backbone=setting(lambda job: job["backbone"]),
        weights_dir=setting("weights_dir"),
    log:
        f"{LOGS}/fetch_backbone/{{backbone}}.log",
    benchmark:
        f"{BENCHMARKS}/fetch_backbone/{{backbone}}.tsv"
    conda:
        NETWORKS
    shell:
        RUN_STEP


rule check_cuda:
    """Check that the networks' environment could use the cluster's GPUs."""
    localrule: True
    output:
        marker=temp(touch(f"{RESULTS}/work/prepared/cuda")),
    params:
        step=step("check_cuda"),
        onnx=setting(job_settings.runs_onnx),
        capabilities=setting(job_settings.gpu_capabilities),
    log:
        f"{LOGS}/check_cuda.log",
    benchmark:
        f"{BENCHMARKS}/check_cuda.tsv"
    conda:
        NETWORKS
    shell:
        RUN_STEP
