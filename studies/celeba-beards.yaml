# A facial-hair classifier and a beard study from CelebA alone, with no GPU.
# docs/papers.md says how to get the data, and what came of it.
results_dir: results/studies/celeba-beards
report: {title: Beard area on CelebA}

datasets:
  celeba:  # the people of its validation and test parts
    format: celeba
    images: data/celeba/img_align_celeba
    table: data/celeba/identity_CelebA.txt
    metadata: data/celeba/list_attr_celeba.txt
    detector: retinaface_mobilenet
    models: [arcface_mbf]
    calibrators: []

facial_hair:
  train:
    images: data/celeba/img_align_celeba
    annotations: data/fh37k/facial_hair_annotations.csv
    partition: data/fh37k/label_partition.csv
    celeba_identities: data/celeba/identity_CelebA.txt
    celeba_attributes: data/celeba/list_attr_celeba.txt
    beardless: 1500
    backbone: vit_small_patch14_dinov2.lvd142m
    blocks: 9
    frozen_blocks: 4
    framing: celeba
    crop: [0.18, 0.22, 0.82, 0.94]
    size: 126
    jitter: true
    mirror: true
    epochs: 6
    batch_size: 32
    learning_rate: 0.00015
    schedule: one_cycle
    precision: fastest
    variants: [bce]
  studies:
    by_classifier:
      dataset: celeba
      reference_group: male
      classifier: bce
      true_areas: data/fh37k/facial_hair_annotations.csv
    by_labels:
      dataset: celeba
      groups: [male]
      reference_group: male
      beard_areas: data/fh37k/facial_hair_annotations.csv
