# The further benchmarks of the Adaptive Calibration paper (Brown and Russell, arXiv 2606.04469), from its section 4.4.
# docs/papers.md says how to get the data.
# `hold_out: pairs` is the paper's protocol. Without it, no fit sees the people who test it.
results_dir: results/studies/lfw-agedb-calfw
report: {title: "Adaptive Calibration on LFW, AgeDB-30 and CALFW"}
target_fmr: [0.001, 0.01]
calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]  # those that need no groups

datasets:
  lfw:
    format: lfw
    hold_out: pairs
    images: data/lfw/lfw
    pairs: data/lfw/pairs.txt
    detector: retinaface
    published_accuracy: makers
    models: [adaface, magface]
  agedb_30:
    format: insightface_bin
    hold_out: pairs
    pairs: data/agedb_30.bin
    models: [adaface, magface]
  calfw:
    format: calfw
    hold_out: pairs
    images: data/calfw/aligned images
    pairs: data/calfw/pairs_CALFW.txt
    detector: retinaface
    models: [adaface, magface]
