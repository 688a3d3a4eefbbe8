# `make slurm` applies this profile, and profiles/default beside it. See docs/running.md.

executor: slurm
jobs: 100        # in the queue at once
local-cores: 2   # on the login node, which fetches weights
retries: 2       # each with twice the memory of the one before, and twice the first one's time
keep-going: true
latency-wait: 60 # seconds for a file to show on a shared file system

# A file name with $ or a backquote would be expanded inside `sbatch --wrap "..."`.
slurm-pass-command-as-script: true

# The most that one submission asks for.
cores: 8
resources: {mem_mb: 128000, gpu: 1}
set-resource-scopes: {mem_mb: local, gpu: local}

# Short jobs share a submission with those of their group that they feed. A group that could take
# over 12 hours is submitted job by job, and so is every rule that is not named here.
groups:
  list_faces: lists
  list_conditions: lists
  import_embeddings: pairs
  gather_embeddings: pairs
  make_pairs: pairs
  score: pairs
  calibrate: folds
  ship: folds
  fit_by_group: folds_by_group
  published_accuracy: analyses
  audit: analyses
  gather_audits: analyses
  value_pairs: analyses
  failures: analyses
  explanation: analyses
  discard: analyses
  label_errors: analyses
  identification: analyses
  gather_identifications: analyses
  conditions_by_group: analyses
  evaluate: analyses
  compare_models: analyses
  list_pseudonyms: report
  face_sheets: report
  exhibits: report
  classifier_exhibits: report
  explore: report
  write_report: report
# How many unconnected parts of a group share one submission.
group-components: {lists: 10, folds_by_group: 10, analyses: 4}
