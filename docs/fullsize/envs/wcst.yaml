# The jobs' environment under `--sdm conda`. The jobs load wcst itself from beside the Snakefile.
channels:
  - conda-forge
dependencies:
  - python =3.12
  - pytorch >=2.11
  - torchvision
  - timm >=1.0.26
  - transformers >=4.45
  - numpy >=2.0
  - pandas >=2.2,<4
  - scipy >=1.13
  - scikit-learn >=1.5
  - h5py >=3.11
  - py-opencv >=4.10
  - pillow >=11
  - matplotlib-base >=3.10
  - seaborn-base >=0.13.2
  - safetensors >=0.4
  - rich >=13
  - jinja2 >=3.1.5
  - pooch >=1.8
  - openpyxl >=3.1.5
  - annotated-types >=0.6
  - cachetools >=5.3
  - chardet >=7.4.3
  - lazy-loader >=0.4
  - pylatexenc >=2.10
  - tabulate >=0.9
  - pyarrow >=17
