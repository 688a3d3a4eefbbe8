# The facial-hair paper's Table 2 at a small setting, with two seeds, on CelebA and no GPU.
# docs/papers.md says how to get the data, and what came of it.
results_dir: results/studies/celeba-losses
report: {title: Facial-hair losses on CelebA}

facial_hair:
  train:
    images: data/celeba/img_align_celeba
    annotations: data/fh37k/facial_hair_annotations.csv
    partition: data/fh37k/label_partition.csv
    backbone: resnet18.tv_in1k
    framing: celeba
    crop: [0.18, 0.22, 0.82, 0.94]
    size: 64
    epochs: 3
    batch_size: 32
    learning_rate: 0.0007
    schedule: one_cycle
    precision: fastest
    confidence: raw
    variants:
      bce: {loss: bce, seed: 0}
      bce_moon: {loss: bce_moon, seed: 0}
      focal: {loss: focal, seed: 0}
      lcp: {loss: lcp, seed: 0}
      lcp_lc: {loss: lcp_lc, seed: 0}
      lcp_soft: {loss: lcp_soft, seed: 0}
      bce_again: {loss: bce, seed: 1}
      bce_moon_again: {loss: bce_moon, seed: 1}
      focal_again: {loss: focal, seed: 1}
      lcp_again: {loss: lcp, seed: 1}
      lcp_lc_again: {loss: lcp_lc, seed: 1}
      lcp_soft_again: {loss: lcp_soft, seed: 1}
