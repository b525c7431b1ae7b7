# `make env` builds this, with a CUDA build of PyTorch where there is an NVIDIA GPU.
name: sicmix
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - pytorch=2.10.*=cpu*
  - libopenblas  # QGIS links it without declaring it
  - contourpy=1
  - filelock
  - h5netcdf=1
  - h5py=3
  - matplotlib-base=3
  - numba=0.68
  - numpy=2
  - pyogrio=0.12
  - pyproj=3.7
  - pyqtgraph=0.13.7  # goes into the zip; later ones need Python 3.10
  - rasterio=1.5
  - safetensors=0.8
  - scipy=1.18
  - shapely=2.2
  - tqdm=4
  - mypy=1.20
  - psutil
  - pytest=9
  - ruff=0.16
  - setuptools
  - pip
  - pip:
      - compliance-checker==6.1.0
      - distributed==2026.11.0
      - import-linter==2.18
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - pytest-qgis==5.0.2
      - pytest-qt==4.5.0
      - roaring-landmask==0.11.0
