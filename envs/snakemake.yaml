# Snakemake itself, and the conda that --use-conda calls.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - conda=26.7.3
  - numpy=2.5.4  # inputs and calibrators' settings are checked while the workflow loads
  - openpyxl=3.1.5  # .xlsx tables too
  - pyarrow=25.0.0  # embeddings in Parquet files too
  - h5py=3.16.0  # and in HDF5 files
  - scipy=1.17.1  # and in MATLAB's
  - tqdm=4.70.1
  - pygments=2.21.0  # for `snakemake --report`
  - pip
  - pip:
      - snakemake==9.27.2
