# Every experiment of the facial-hair paper, in one report.
# docs/papers.md says how to get the data.
results_dir: results/studies/facial-hair
report: {title: Facial hair and face recognition}

datasets:
  ba_test:
    format: ba_test
    images: data/ba-test/images
    table: data/ba-test/labels.csv  # BA-test/labels.csv of the authors' repository
    detector: retinaface  # for VGGFace2's originals; for the authors' ready crops, none
    models: [arcface_r100, magface]
    calibrators: []
  bupt:
    format: bupt
    images: data/bupt/race_per_7000
    sex_table: data/bupt/sexes.csv
    detector: retinaface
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
    consistency_images: data/webface260m/0  # Table 3; without this line, the test split alone
    variants:
      bce: {loss: bce}
      bce_moon: {loss: bce_moon}
      focal: {loss: focal}
      lcp: {loss: lcp}
      lcp_lc: {loss: lcp_lc}
      bce_scratch: {loss: bce, pretrained: false}
      lcp_scratch: {loss: lcp, pretrained: false}
      lcp_lc_scratch: {loss: lcp_lc, pretrained: false}
      lcp_soft: {loss: lcp_soft}  # not in the paper: its loss, made differentiable
  studies:
    ba_test_men:
      dataset: ba_test
      groups: [Asian male, Indian male, Black male, White male]
      reference_group: White male
      fmr: 0.0001
      min_confidence: 0.9
      threshold_from: all
      classifier: lcp_lc
    bupt_men:
      dataset: bupt
      groups: [Asian male, Indian male, African male, Caucasian male]
      reference_group: Caucasian male
      fmr: 0.0001
      min_confidence: 0.9
      threshold_from: all
      classifier: lcp_lc
