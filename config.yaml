# evenface's demo. Put your own data in its place, or give another file with --configfile, which
# replaces this one. docs/config.md lists every key.

results_dir: results
weights_dir: weights  # <name>.<ext> in this folder is used before any download
device: auto          # auto | cpu | cuda
seed: 0

calibrators: [beta, faircal, ac_mlp, ac_linear, level]
calibrator_settings:
  faircal: {clusters: 10}  # the default of 100 is for thousands of photos

# The false match rates to judge at. The default is [0.001, 0.01], which takes more people.
target_fmr: [0.01, 0.05]

# gate: {max_fmr_ratio: 3}  # fail the run if one group's FMR is over three times another's

report:
  title: evenface demo

datasets:
  # The 400 AT&T portraits, in three cohorts that get different simulated cameras. The distant
  # one blurs every other shot, and the dim one darkens it. The report has to find that out.
  demo:
    format: demo
    detector: mtcnn
    models: [dlib_resnet]
    folds: 4

  # Some of the same people, with beards painted on.
  painted:
    format: demo_beards
    detector: mtcnn
    models: [dlib_resnet]
    calibrators: []

  # For your own photos, remove both entries above and `facial_hair` below, and write:
  #
  # staff:
  #   format: table
  #   images: /data/photos
  #   table: /data/photos.csv          # with the columns path, identity and group
  #   detector: retinaface_mobilenet   # retinaface | retinaface_mobilenet | mtcnn | none
  #   models: [dlib_resnet]
  #   report_by: [glasses]             # further columns of the table
  #
  # Or for a vendor's scores, with the columns score, same and group:
  #
  # vendor:
  #   format: scores
  #   pairs: scores.csv
  #   calibrators: [beta]
  #   thresholds: [80]                 # in use today

facial_hair:
  # A small network on painted beards. studies/ has the paper's settings for FH37K.
  train:
    demo: true
    backbone: test_resnet
    pretrained: false
    size: 48
    framing: arcface
    epochs: 10
    batch_size: 32
    learning_rate: 0.005
    schedule: cosine
    variants: [lcp, lcp_soft]
  studies:
    painted_beards:
      dataset: painted
      reference_group: Studio camera
      fmr: 0.01
      classifier: lcp_soft
