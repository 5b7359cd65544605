name: musiclib
channels:
  - conda-forge
dependencies:
  - python=3.11
  - git
  - make
  - pip
  - pip:
      - -c requirements.lock
      - -e .[neural,notebooks,cluster,test]
