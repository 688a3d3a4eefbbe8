# Pairs, calibration, metrics and the report.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy=2.5.4
  - scipy=1.17.1
  - pandas=3.0.6
  - pyarrow=25.0.0
  - h5py=3.16.0
  - safetensors=0.8.0
  - scikit-learn=1.9.1
  - threadpoolctl=3.7.0
  - betacal=1.1.0
  - matplotlib-base=3.11.2
  - seaborn-base=0.13.2
  - bokeh=3.10.0  # for its JavaScript, which goes into explore.html
  - jinja2=3.1.6
  - pillow=12.3.0
  - tenacity=9.2.1
  - tqdm=4.70.1
  - uharfbuzz=0.53.2  # fpdf2 shapes Arabic, Hebrew and Indic scripts with it
  - pip
  - pip:
      - fpdf2==2.9.0  # with conda-forge's 2.8.7, letters from Noto CJK stay blank
