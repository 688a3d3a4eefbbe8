# The analyses: error rates, the papers' metrics, label errors, search, and so on. Each is a folder
# of workflow_scripts/evenface/analyses/, which names its rule, what it reads, and its tables.
# A standalone analysis, such as the beard study, has a plain rule beside those of its inputs.

for analysis in registry().values():
    name, modules = analysis.rule, [analysis.module_name("compute")]
    job_path = "{dataset}" if analysis.scope == "dataset" else "{dataset}/{model}"
    part = f"{STUDY}/work/{name}s/{{method}}"

    if analysis.scope in ("model", "dataset"):

        rule:
            """Write an analysis's tables for one model, or across the models of a data set."""
            name:
                name
            input:
                study=files(studies_of(analysis)),
            output:
                tables=tables_of(analysis),
            params:
                step=step(name, module="analyse", imports=modules),
                **analysis_params(analysis),
            # It covers every calibrator, so would else be left to run on its own at the end.
            priority: int("calibrators" in analysis.reads)
            log:
                f"{LOGS}/{name}/{job_path}.log",
            benchmark:
                f"{BENCHMARKS}/{name}/{job_path}.tsv"
            resources:
                **needs(name),
            conda:
                STATISTICS
            shell:
                RUN_STEP

    elif analysis.scope == "log":

        rule:
            """Write an analysis's tables for the log of a deployed system."""
            name:
                name
            input:
                attempts=prepared(f"{DATASET}/inputs/attempts.parquet"),
            output:
                tables=tables_of(analysis),
            params:
                step=step(name, module="analyse_log", imports=modules),
                **analysis_params(analysis, counts=False),
            log:
                f"{LOGS}/{name}/{{dataset}}.log",
            benchmark:
                f"{BENCHMARKS}/{name}/{{dataset}}.tsv"
            resources:
                **needs(name),
            conda:
                STATISTICS
            shell:
                RUN_STEP

    elif analysis.scope == "method":

        rule:
            """Run an analysis on one method: the raw score, or a calibrator's held-out scores."""
            name:
                name
            input:
                study=files(studies_of(analysis)),
            output:
                part=directory(part),
            params:
                step=step(name, module="analyse", imports=modules),
                **analysis_params(analysis),
            log:
                f"{LOGS}/{name}/{job_path}/{{method}}.log",
            benchmark:
                f"{BENCHMARKS}/{name}/{job_path}/{{method}}.tsv"
            resources:
                **needs(name),
            conda:
                STATISTICS
            shell:
                RUN_STEP

        rule:
            """Stack the methods' parts into the analysis's tables."""
            name:
                f"gather_{name}s"
            input:
                parts=each(part),
            output:
                tables=tables_of(analysis),
            params:
                step=step(f"gather_{name}s", module="analyse", imports=modules),
                **analysis_params(analysis, counts=False),
            log:
                f"{LOGS}/gather_{name}s/{job_path}.log",
            benchmark:
                f"{BENCHMARKS}/gather_{name}s/{job_path}.tsv"
            resources:
                **needs(f"gather_{name}s"),
            conda:
                STATISTICS
            shell:
                RUN_STEP
