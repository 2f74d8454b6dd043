# All that builds and tests weft, without root (docs/installing.md):
#   micromamba create -f environment.yml && micromamba run -n weft scripts/demo
name: weft
channels: [conda-forge, nodefaults]
dependencies:
  - binutils
  - cmake>=3.25
  # GCC 16.2 has been seen to miscompile the encoder.
  - gcc=14
  - gxx=14
  - make
  - ninja
  - pkg-config
  # What is built then runs on any distribution with this glibc or a later one.
  - sysroot_linux-64=2.17
  - verilator>=5.006

  - flatbuffers
  - jansson
  - libzip
  - lz4-c
  - onnx
  - openblas
  - protobuf-c
  - zlib
  - zstd

  # For the demo, tests and examples.
  - gmock
  - gtest
  - iverilog
  - numpy
