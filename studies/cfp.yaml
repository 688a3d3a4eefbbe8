# Celebrities in Frontal-Profile, by its two official protocols.
# docs/papers.md says how to get the data.
results_dir: results/studies/cfp
report: {title: "Frontal photos against profiles, on CFP"}
target_fmr: [0.001, 0.01]
calibrators: [beta]

datasets:
  cfp_ff:
    format: cfp
    images: data/cfp-dataset
    protocol: frontal_frontal
    detector: retinaface_mobilenet
    models: [dlib_resnet, arcface_mbf]
  cfp_fp:
    format: cfp
    images: data/cfp-dataset
    protocol: frontal_profile
    detector: retinaface_mobilenet
    models: [dlib_resnet, arcface_mbf]
