# The schema of evenface's config, and the home of its defaults. Each key is also a field of
# `Config` or of one of its parts, and tests/config/test_settings.py holds the two together.
# The parts for calibrators, users' models and training are added from their own packages,
# and the keys that each format takes are in the table of formats.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  results_dir: {type: string, minLength: 1, default: results}
  weights_dir: {type: string, minLength: 1, default: weights}
  device: {type: string, enum: [auto, cpu, cuda], default: auto}
  seed: {type: integer, minimum: 0, maximum: 4294967295, default: 0}
  calibrators:
    type: array
    items: {type: string}
    uniqueItems: true
    default: [beta, faircal, ac_mlp, ac_linear, level]
  calibrator_settings: {type: object, additionalProperties: false, default: {}}
  target_fmr:
    type: array
    items: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
    minItems: 1
    uniqueItems: true
    default: [0.001, 0.01]
  resamples: {type: integer, minimum: 100, maximum: 100000, default: 1000}
  threshold_confidence: {type: number, exclusiveMinimum: 0.5, exclusiveMaximum: 1, default: 0.95}
  photos_per_job: {type: integer, minimum: 1, default: 50000}
  models: {type: object, default: {}}
  report:
    type: object
    additionalProperties: false
    default: {}
    properties:
      title: {type: string, default: Face verification audit}
      system: {type: string, minLength: 1}
      population: {type: string, minLength: 1}
      tester: {type: string, minLength: 1}
      # The defaults of these two depend on each other and on the data set: see `ReportSettings`.
      show_faces: {type: boolean}
      anonymise: {type: boolean}
      name_columns: {type: array, items: {type: string, minLength: 1}, uniqueItems: true}
      figure_width: {type: number, minimum: 3, maximum: 20}
      font: {type: string, minLength: 1}
      font_size: {type: number, minimum: 4, maximum: 20}
      names: {type: object, additionalProperties: {type: string, minLength: 1}}
  gate:
    type: object
    additionalProperties: false
    properties:
      max_fmr_ratio: {type: number, minimum: 1}
      max_fnmr_ratio: {type: number, minimum: 1}
      max_fmr_over_everyone: {type: number, minimum: 1}
      max_fnmr_over_everyone: {type: number, minimum: 1}
      max_fmr: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      max_fnmr: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      calibrator: {type: string, default: raw}
      judge_on: {type: string, enum: [estimate, lower_limit, upper_limit], default: estimate}
      standard: {type: string}
      by:
        type: array
        items: {type: [string, array], minLength: 1, items: {type: string, minLength: 1}, minItems: 1}
        minItems: 1
        uniqueItems: true
      min_people: {type: integer, minimum: 1}
  datasets:
    type: object
    default: {}
    additionalProperties:
      type: object
      required: [format]
      additionalProperties: false
      properties:
        format: {type: string}
        images: {type: string, minLength: 1}
        table: {type: string, minLength: 1}
        pairs: {type: string, minLength: 1}
        genuine: {type: string, minLength: 1}
        impostor: {type: string, minLength: 1}
        matrix: {type: string, minLength: 1}
        people: {type: string, minLength: 1}
        labels: {type: string, minLength: 1}
        identity_pattern: {type: string, minLength: 1}
        header: {type: array, items: {type: string}, minItems: 1}
        pairs_header: {type: array, items: {type: string}, minItems: 1}
        people_header: {type: array, items: {type: string}, minItems: 1}
        labels_header: {type: array, items: {type: string}, minItems: 1}
        metadata: {type: string, minLength: 1}
        embeddings: {type: string, minLength: 1}
        sex_table: {type: string, minLength: 1}
        protocol:
          type: string
          enum: [frontal_profile, frontal_frontal, all_photos]
          default: frontal_profile
        higher_is_same: {type: boolean, default: true}
        failed_scores: {type: array, items: {type: number}, default: []}
        time_zone: {type: string, minLength: 1}
        date_order: {type: string, enum: [day_first, month_first]}
        columns: {type: object, additionalProperties: {type: string}, default: {}}
        group_by: {type: array, items: {type: string}, uniqueItems: true, default: [group]}
        detector: {type: string, default: retinaface_mobilenet}
        crop_template: {type: string}
        face: {type: string, enum: [auto, central, largest], default: auto}
        models:
          type: array
          items: {type: string}
          minItems: 1
          uniqueItems: true
          default: [dlib_resnet]
        folds: {type: integer, minimum: 2, maximum: 100, default: 10}
        hold_out: {type: string, enum: [people, pairs], default: people}
        max_genuine_per_identity: {type: integer, minimum: 1, default: 200}
        evaluation_impostors:
          type: string
          pattern: "^(auto|exhaustive|balanced|all|[1-9][0-9]*([.][0-9]+)?([eE][+]?[0-9]+)?)$"
          default: auto
        population:
          type: [string, object]
          minLength: 1
          minProperties: 1
          additionalProperties: {type: number, minimum: 0}
          default: pairs  # `people` where evenface makes the pairs
        thresholds: {type: array, items: {type: number}, uniqueItems: true, default: []}
        confirm: {type: array, items: {type: string}, uniqueItems: true, default: []}
        match_rule: {type: string, enum: [">", ">=", "<", "<="], default: ">"}
        report_by:
          type: array
          items: {type: [string, array], items: {type: string}, minItems: 1}
          uniqueItems: true
          default: []
        bins:
          type: object
          default: {}
          additionalProperties: {type: array, items: {type: number}, minItems: 1, uniqueItems: true}
        roles:
          type: object
          additionalProperties: false
          required: [column, enrolment, probe]
          properties:
            column: {type: string, minLength: 1}
            enrolment: {type: array, items: {type: string, minLength: 1}, minItems: 1}
            probe: {type: array, items: {type: string, minLength: 1}, minItems: 1}
        sides:
          type: object
          default: {}
          additionalProperties:
            type: string
            enum: [both, probe, enrolment, highest, lowest, difference, mean]
        impostors: {type: string, enum: [within_group, any], default: within_group}
        calibrators: {type: array, items: {type: string}, uniqueItems: true}
        per_group_fits: {type: array, items: {type: string}, uniqueItems: true, default: []}
        # Each is checked as a data set of its own, once it is laid over this one.
        systems: {type: object, minProperties: 1, additionalProperties: {type: object}}
  facial_hair:
    type: object
    additionalProperties: false
    default: {}
    properties: {}  # `train` and `studies` are declared beside their code
