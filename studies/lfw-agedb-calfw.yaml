# The further benchmarks of the Adaptive Calibration paper (its section 4.4).
# docs/studies.md says how to get the data.
results_dir: results/studies/lfw-agedb-calfw
report: {title: "Adaptive Calibration on LFW, AgeDB-30 and CALFW"}
target_fmr: [0.001, 0.01]
calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]  # those that need no groups

datasets:
  lfw:
    format: lfw
    images: data/lfw/lfw
    pairs: data/lfw/pairs.txt
    published_accuracy: makers
    models: [adaface, magface]
  agedb_30:
    format: insightface_bin
    pairs: data/agedb_30.bin
    models: [adaface, magface]
  calfw:
    format: calfw
    images: data/calfw/aligned images
    pairs: data/calfw/pairs_CALFW.txt
    models: [adaface, magface]
