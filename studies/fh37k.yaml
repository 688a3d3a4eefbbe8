# The facial-hair paper's classifiers: Tables 2, 3, 6 and 8.
# docs/papers.md says how to get the data.
results_dir: results/studies/fh37k
report: {title: Facial-hair classifiers on FH37K}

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
