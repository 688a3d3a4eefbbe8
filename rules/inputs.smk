# Which jobs there are, and the inputs that take more than a pattern to name. Each function is of a
# `Job`, and ranges over the wildcards that the job leaves open.

# Conditions


def has_photos(job):
    return job.dataset.gives == "photos"


def has_detector(job):
    return PLAN.datasets[job["dataset"]].detector is not None


def calls_embed(job):
    return job.called is not None and job.called.kind == "embed"


def calls_compare(job):
    return job.called is not None and job.called.kind == "compare"


def has_vectors(job):
    return job.dataset.gives in ("photos", "embeddings")


def is_log(job):
    return job.dataset.attempts > 0


def has_pairs(job):
    return job.dataset.folds > 0


def has_cosine_thresholds(job):
    return has_pairs(job) and has_vectors(job) and bool(job.settings.thresholds)


def has_made_photos(job):
    return job.dataset.made


def has_beard_studies(job):
    return bool(job.dataset.beard_studies)


def has_exhibits(job):
    return has_pairs(job) or has_beard_studies(job)


def has_faces_shown(job):
    return PLAN.config.shows_faces(job["dataset"])


def is_analysed(analysis):
    def wanted(job):
        enough_models = len(job.dataset.models) > 1 or analysis.scope != "dataset"
        has_data = has_pairs(job) or is_log(job)
        return has_data and enough_models and analysis.runs_on(job.analysis_keys)

    return wanted


# The results of each stage, which the targets ask for


def prepared_results(job):
    return [
        *job.paths(*rules.fetch_weights.output, *rules.fetch_backbone.output),
        *job.paths(*rules.check_cuda.output, where=job_settings.needs_cuda),
    ]


def face_results(job):
    return [
        *job.paths(*rules.list_faces.output, where=has_vectors),
        *job.paths(*rules.list_conditions.output, where=has_detector),
    ]


def embedding_results(job):
    return job.paths(f"{STUDY}/embeddings.h5", where=has_vectors)


def calibration_results(job):
    outputs = *rules.make_pairs.output, *rules.score.output, *rules.ship.output
    paths = job.paths(*outputs, where=has_pairs)
    for analysis in registry().values():
        if analysis.scope != "dataset" or "model" not in job.wildcards:
            paths += job.paths(*tables_of(analysis), where=is_analysed(analysis))
    return paths


def classifier_results(job):
    return job.paths(*rules.train.output, *rules.evaluate_classifier.output)


def beard_results(job):
    return job.paths(*rules.beard_areas.output, *rules.beard_fmr.output, where=has_beard_studies)


def reported_results(job):
    stages = face_results, embedding_results, calibration_results, classifier_results, beard_results
    return [
        *(path for stage in stages for path in stage(job)),
        *job.paths(*rules.check_thresholds.output, where=has_cosine_thresholds),
        *job.paths(*rules.face_sheets.output, where=has_faces_shown),
        *job.paths(*rules.exhibits.output, where=has_exhibits),
        *job.paths(*rules.log_exhibits.output, where=is_log),
        *job.paths(*rules.classifier_exhibits.output, where=lambda job: PLAN.variants),
        *job.paths(*rules.explore.output, where=lambda job: PLAN.studies()),
        *job.paths(*rules.list_pseudonyms.output, where=lambda job: PLAN.config.report.anonymised),
    ]


def report_results(job):
    gate = job.paths(*rules.gate.output, where=lambda job: PLAN.config.gate)
    return [*reported_results(job), *job.paths(*rules.write_report.output), *gate]


# Doubts


def confirmed(stop):
    """The data set's `confirm`, cut down to the stop that a job raises on cosines."""
    return setting(lambda job: [stop] if has_vectors(job) and stop in job.settings.confirm else [])


# Networks


def weights_receipt(job):
    """A detector of `none` has no weights."""
    network = job_settings.network_name(job)
    return f"{RESULTS}/work/weights/{network}.json" if network in PLAN.networks() else []


def network_params():
    """What a step needs to find a detector's or a model's record and weights."""
    return {
        "name": setting(job_settings.network_name),
        "own_models": setting(job_settings.own_models),
        "weights_dir": setting("weights_dir"),
        "prefer_packaged": setting(job_settings.only_for_demos),
    }


# Called models


def photo_lists(job):
    return Job(PLAN, {"dataset": job["dataset"]}).paths(f"{DATASET}/inputs/photos/{{shard}}.csv")


def photo_statuses(job):
    """Which photos gave a face: to our detector, or to a model that finds faces itself."""
    if job.called:
        return [job.path((rules.call_embed if calls_embed(job) else rules.call_compare).output.statuses)]
    return job.paths(rules.detect.output.landmarks)


def listed_pairs(job):
    return job.path(rules.call_compare.output.scored if calls_compare(job) else f"{INPUTS}/pairs.csv")


# Calibrators


def calibrator_params():
    """What a step needs to build a calibrator that is yet to be fitted."""
    return {
        "name": setting(lambda job: job["calibrator"]),
        "settings": setting(lambda job: job.config.calibrator_settings[job["calibrator"]]),
        "device": setting(
            lambda job: job.config.device if job.calibrator.needs_torch else "cpu"
        ),
        "roles": setting(lambda job: job.settings.roles is not None),
        "cosine": setting(has_vectors),
        "hold_out": setting("hold_out"),
        "seed": setting("seed"),
        "target_fmr": setting(
            lambda job: job.config.target_fmr if job.calibrator.reads_targets else []
        ),
    }


def calibrator_environment(wildcards):
    return NETWORKS if Job.of(PLAN, wildcards).calibrator.needs_torch else STATISTICS


# Analyses


def tables_of(analysis):
    place = DATASET if analysis.scope in ("dataset", "log") else STUDY
    return [f"{place}/{file}" for file in analysis.files.values()]


def study_files(job, reads, method=None):
    """The files of those parts of a study that a job `reads`. With a `method`, its fits alone."""

    def of_folds(pattern, calibrators):
        wanted = (name for name in calibrators if method in (None, name))
        return {
            name: [*map(Path, job.paths(pattern.replace("{calibrator}", name)))] for name in wanted
        }

    columns = job_settings.columns_read(job, reads, method)
    patterns = {"listed": rules.score.output.scores}
    if "photos" in reads:
        patterns["photos"] = rules.make_pairs.output.photos
        patterns["accounts"] = rules.make_pairs.output.accounts
        if has_vectors(job):
            patterns["embeddings"] = f"{STUDY}/embeddings.h5"
    if "all_listed" in reads:
        patterns["all_listed"] = rules.make_pairs.output.pairs
    if "audit" in reads:
        patterns["audit"] = f"{STUDY}/work/audits/{RAW}"
    if columns.of_the_user:
        patterns["columns"] = f"{INPUTS}/breakdowns.csv"
    if columns.conditions and has_detector(job):
        patterns["photo_conditions"] = rules.list_conditions.output.conditions
    if columns.beard_area and has_beard_studies(job):
        patterns["beard_areas"] = f"{DATASET}/beard_areas.csv"
    parts = {name: Path(job.path(pattern)) for name, pattern in patterns.items()}
    if "calibrators" in reads:
        parts["logits"] = of_folds(rules.calibrate.output.logits, job.dataset.calibrators)
        if "photos" in reads:
            parts["fits"] = of_folds(rules.calibrate.output.calibrator, job.dataset.calibrators)
        if method is None:
            by_group = rules.fit_by_group.output.logits
            parts["group_logits"] = of_folds(by_group, job.dataset.per_group_fits)
    return parts


def study_of_calibrator(job):
    return study_files(job, ("photos", "calibrators"), job["calibrator"])


def studies_of(analysis):
    """For each model of a job of the analysis, its `study_files`."""
    return lambda job: {
        one["model"]: study_files(one, analysis.reads, job.wildcards.get("method"))
        for one in job.expand("{model}")
    }


def analysis_params(analysis, counts=True):
    """What a step needs to run an analysis or, if it `counts` nothing, to gather its tables."""
    params = {
        "analysis": setting(lambda job: analysis.name),
        "settings": setting(lambda job: analysis.settings_in(job.analysis_keys)),
    }
    if counts:
        params["studies"] = setting(studies_of(analysis))
        params["counting"] = setting(lambda job: job_settings.counting(job, analysis))
        params["breakdown_settings"] = setting(lambda job: job_settings.breakdown_settings(job, analysis))
        params["higher_is_same"] = setting("higher_is_same")
    return params


# Facial hair


def classifies_beards(job):
    """Studies with one classifier share the first one's scores. Others have the user's table."""
    is_first = job.dataset.beard_studies[job["study"]] == job["study"]
    return is_first and not job.beard_study.beard_areas


def trained_classifier(job):
    variant = job.beard_study.classifier
    return rules.train.output.weights.format(variant=variant) if variant else []


# The report


def pseudonym_key(job):
    key = anonymising.key_file(job)
    return f"{RESULTS}/{key}" if key else []


def lists_of_faces():
    """The analyses' tables of pairs whose faces a report may show."""
    return [f"{STUDY}/{schema.file}" for schema in schemas().values() if schema.face_sheets]


def explored_tables(job):
    names = "metrics.csv", "operating_points.csv", "gaps.csv", "work/error_curves.parquet"
    return [
        {Path(name).stem: Path(RESULTS, dataset, model, name) for name in names}
        for dataset, model in PLAN.studies()
    ]
