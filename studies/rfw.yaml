# The Adaptive Calibration paper (Brown and Russell, arXiv 2606.04469) on RFW: its rows of Table 2, and Figure 3.
# docs/papers.md says how to get the data.
# `hold_out: pairs` is the paper's protocol. Without it, no fit sees the people who test it.
results_dir: results/studies/rfw
report: {title: Adaptive Calibration on RFW}
target_fmr: [0.001, 0.01]
calibrators: [beta, faircal, oracle, gst, fsn, frappe, demonorm, demonorm_m11, ac_mlp, ac_linear]

datasets:
  rfw:
    format: rfw
    hold_out: pairs
    images: data/rfw/test
    detector: retinaface
    models: [facenet_vggface2, arcface_r50, facenet_casia]
