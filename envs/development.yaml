# What `make test` and `make bench` need on top of the other three files.
channels:
  - conda-forge
dependencies:
  - dlib=20.0.1  # the reference for our port of its network
  - pypdf=6.14.2
  - pytest=9.1.1
  - ruff=0.16.9
  - mypy=1.20.0
  - pip
  - pip:
      - playwright==1.66.1
      - pytest-xdist==3.8.0
