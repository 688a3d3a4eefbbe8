# Snakemake itself, and the conda that --use-conda calls.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - conda=26.7.3
  - numpy=2.5.4  # inputs and calibrators' settings are checked while the workflow loads
  - openpyxl=3.1.5  # .xlsx tables too
  - pyarrow=25.0.0  # embeddings in Parquet files too
  - pip
  - pip:
      - snakemake==9.27.2
