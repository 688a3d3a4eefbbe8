# The Adaptive Calibration paper (Brown and Russell, arXiv 2606.04469) on DemogPairs: Tables 1 and 3, and its rows of Table 2.
# docs/papers.md says how to get the data.
results_dir: results/studies/demogpairs
report: {title: Adaptive Calibration on DemogPairs}
target_fmr: [0.001, 0.01]
calibrators: [beta, faircal, oracle, gst, fsn, frappe, demonorm, demonorm_m11, ac_mlp, ac_linear]

datasets:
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
