# All that building and testing Tercet needs, without root. docs/install.md has the commands.
name: tercet
channels:
  - conda-forge
dependencies:
  - ccache
  - clangxx
  - cli11
  - cmake
  - curl
  - eigen
  - fmt
  - gmock
  - gtest
  - libgrpc
  - libhwy
  - libprotobuf
  - libsqlite
  - libutf8proc
  - ninja
  - nlohmann_json
  - onnx
  - openssl
  - pkg-config
  - prometheus-cpp
  - python
  - spdlog >=1.15
  - strace
  - tomlplusplus
  - zlib
variables:
  CC: clang
  CXX: clang++
  TERCET_NO_INSTALL: "1"
