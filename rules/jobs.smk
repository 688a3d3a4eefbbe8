# A rule for each declaration, and what happens before and after a run's jobs.

for declared in RULES.values():

    rule:
        name:
            declared.name
        localrule: declared.local
        input:
            declared_inputs(declared),
        output:
            declared_outputs(declared),
        wildcard_constraints:
            **planned_wildcards(declared),
        params:
            job=step_and_settings(declared),
        log:
            record_file(declared, "logs", ".log"),
        benchmark:
            record_file(declared, "benchmarks", ".tsv")
        threads: per_job(partial(GPUS.threads, declared))
        resources:
            **needs(declared),
        conda:
            per_job(declared.environment, lambda name: str(ROOT / "envs" / f"{name}.yaml"))
        shell:
            "step {log:q} {params.job:q} {threads}"


PROGRESS = Progress(workflow, PLAN, logger)


onstart:
    GPUS.offer()
    logger.addHandler(Failures(workflow.non_local_exec, PROGRESS.shows))
    if workflow.non_local_exec:
        before_submitting()
    elif workflow.is_main_process:
        fork_jobs(workflow, SCHEDULE)


onsuccess:
    SCHEDULE.end()
    PROGRESS.end(succeeded=True)


onerror:
    SCHEDULE.end()
    PROGRESS.end(succeeded=False)
