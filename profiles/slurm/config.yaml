# `make slurm` applies this profile, and profiles/default beside it. See docs/cluster.md.

executor: slurm
jobs: 100        # in the queue at once
local-cores: 2   # on the login node, which fetches weights
retries: 2       # each with twice the memory and time of the one before
keep-going: true
latency-wait: 60 # seconds for a file to show on a shared file system

# A file name with $ or a backquote would be expanded inside `sbatch --wrap "..."`.
slurm-pass-command-as-script: true

# The most that one submission asks for. A group's jobs take turns to stay within it.
cores: 8
resources: {mem_mb: 128000, gpu: 1}
set-resource-scopes: {mem_mb: local, gpu: local}
set-threads: {exhibits: 1} # only a local run draws several figures at once

# Short jobs share a submission with those of their group that they feed.
groups:
  make_pairs: pairs
  score: pairs
  calibrate: folds
  ship: folds
  fit_by_group: folds_by_group
  face_sheets: report
  exhibits: report
  classifier_exhibits: report
  write_report: report
group-components: {folds_by_group: 10}
