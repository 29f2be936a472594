# All that it takes to build Muster without root. See docs/install.md.
name: muster
channels: [conda-forge]
dependencies:
  - cli11
  - cmake
  - cpp-httplib
  - eigen
  - fmt
  - gxx_linux-64=12
  - libsqlite
  - libutf8proc
  - ninja
  - nlohmann_json
  - pcre2
  - pkg-config
  - pugixml
  - sysroot_linux-64=2.28  # For nodes that are older than the one where it is built.
  - xxhash
  - yaml
  - zlib
