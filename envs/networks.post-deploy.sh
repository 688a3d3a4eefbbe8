#!/bin/sh
# Snakemake runs this in the environment of networks.yaml, which has all that these two require.
# pip must not see to that itself: conda-forge's CUDA build of ONNX Runtime is named
# onnxruntime_gpu, so pip would miss `onnxruntime` and write the CPU build over it.
# Without an argument, the environment is the one beside which Snakemake has put this script.
"${1:-${0%.post-deploy.sh}}/bin/python" -m pip install --quiet --no-deps retina-face==0.0.19 deepface==0.0.103
