# The facial-hair paper on BUPT-Balancedface: Tables 5 and 9, and Figures 5 and 6.
# docs/papers.md says how to get the data.
results_dir: results/studies/bupt
report: {title: Beard area on BUPT-Balancedface}

datasets:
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
    variants: [lcp_lc]
  studies:
    bupt_men:
      dataset: bupt
      groups: [Asian male, Indian male, African male, Caucasian male]
      reference_group: Caucasian male
      fmr: 0.0001
      min_confidence: 0.9
      threshold_from: all
      classifier: lcp_lc
