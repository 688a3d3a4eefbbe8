# The facial-hair paper on BA-test: Tables 4 and 5, and Figures 3 and 4.
# docs/papers.md says how to get the data.
results_dir: results/studies/ba-test
report: {title: Beard area on BA-test}

datasets:
  ba_test:
    format: ba_test
    images: data/ba-test/images
    table: data/ba-test/labels.csv  # BA-test/labels.csv of the authors' repository
    detector: retinaface  # for VGGFace2's originals; for the authors' ready crops, none
    models: [arcface_r100, magface]
    calibrators: []

facial_hair:
  train:
    images: data/fh37k
    annotations: data/fh37k/facial_hair_annotations.csv
    partition: data/fh37k/label_partition.csv
    backbone: resnet50.tv_in1k  # torchvision's weights, which the authors start from
    pretrained: true
    size: 224
    epochs: 50
    batch_size: 256
    learning_rate: 0.001
    schedule: plateau
    epoch_by: accuracy
    confidence: raw
    variants: [lcp_lc]
  studies:
    ba_test_men:
      dataset: ba_test
      groups: [Asian male, Indian male, Black male, White male]
      reference_group: White male
      fmr: 0.0001
      min_confidence: 0.9
      threshold_from: all
      classifier: lcp_lc
