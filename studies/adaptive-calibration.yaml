# Every experiment of the Adaptive Calibration paper (Brown and Russell, arXiv 2606.04469), in one report.
# docs/papers.md says how to get the data.
# `hold_out: pairs` is the paper's protocol. Without it, no fit sees the people who test it.
results_dir: results/studies/adaptive-calibration
report: {title: Adaptive Calibration}
target_fmr: [0.001, 0.01]
calibrators: [beta, faircal, oracle, gst, fsn, frappe, demonorm, demonorm_m11, ac_mlp, ac_linear]

datasets:
  rfw:
    format: rfw
    hold_out: pairs
    images: data/rfw/test
    detector: retinaface
    models: [facenet_vggface2, arcface_r50, facenet_casia]
  demogpairs:
    format: demogpairs
    images: data/demogpairs/DemogPairs
    metadata: data/demogpairs/Metadata
    detector: retinaface
    models:
      - ghostfacenet_deepface  # Tables 1 and 2: fed as deepface feeds it
      - ghostfacenet           # the same weights, fed as they were trained
      - arcface_r50            # Table 3; trained on these people, so the report warns
    per_group_fits: [ac_mlp]   # Table 3
  # These three have no groups, which the other calibrators need.
  lfw:
    format: lfw
    hold_out: pairs
    images: data/lfw/lfw
    pairs: data/lfw/pairs.txt
    detector: retinaface
    published_accuracy: makers
    models: [adaface, magface]
    calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]
  agedb_30:
    format: insightface_bin
    hold_out: pairs
    pairs: data/agedb_30.bin
    models: [adaface, magface]
    calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]
  calfw:
    format: calfw
    hold_out: pairs
    images: data/calfw/aligned images
    pairs: data/calfw/pairs_CALFW.txt
    detector: retinaface
    models: [adaface, magface]
    calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]
