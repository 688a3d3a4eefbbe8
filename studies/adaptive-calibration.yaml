# Every experiment of the Adaptive Calibration paper, in one report.
# docs/studies.md says how to get the data.
results_dir: results/studies/adaptive-calibration
report: {title: Adaptive Calibration}
target_fmr: [0.001, 0.01]
calibrators: [beta, faircal, oracle, gst, fsn, frappe, demonorm, demonorm_m11, ac_mlp, ac_linear]

datasets:
  rfw:
    format: rfw
    images: data/rfw/test
    models: [facenet_vggface2, arcface_r50, facenet_casia]
  demogpairs:
    format: demogpairs
    images: data/demogpairs/DemogPairs
    metadata: data/demogpairs/Metadata
    models:
      - ghostfacenet_deepface  # Tables 1 and 2: fed as deepface feeds it
      - ghostfacenet           # the same weights, fed as they were trained
      - arcface_r50            # Table 3; trained on these people, so the report warns
    per_group_fits: [ac_mlp]   # Table 3
  # These three have no groups, which the other calibrators need.
  lfw:
    format: lfw
    images: data/lfw/lfw
    pairs: data/lfw/pairs.txt
    published_accuracy: makers
    models: [adaface, magface]
    calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]
  agedb_30:
    format: insightface_bin
    pairs: data/agedb_30.bin
    models: [adaface, magface]
    calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]
  calfw:
    format: calfw
    images: data/calfw/aligned images
    pairs: data/calfw/pairs_CALFW.txt
    models: [adaface, magface]
    calibrators: [beta, faircal, fsn, ac_mlp, ac_linear]
