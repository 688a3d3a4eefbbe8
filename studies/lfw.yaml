# Does each model reach the accuracy that its maker publishes on LFW? Run this before you rely on one.
# docs/papers.md says how to get the data, and how to read the result.
results_dir: results/studies/lfw
report: {title: Models against their makers' figures on LFW}
calibrators: []

datasets:
  lfw:
    format: lfw
    images: data/lfw/lfw
    pairs: data/lfw/pairs.txt
    detector: retinaface_mobilenet  # name the detector and the models that you will use
    models: [arcface_mbf, dlib_resnet]
    published_accuracy: makers
