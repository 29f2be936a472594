cmake_minimum_required(VERSION 3.21)
project(muster VERSION 0.1.0 LANGUAGES CXX)

option(MUSTER_TESTS "Build the unit tests" OFF)
option(MUSTER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MUSTER_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

# One module per folder of src/, from the bottom layer up. See docs/architecture.md.
muster_module(base USES fmt::fmt PkgConfig::xxhash)
muster_module(text/python USES base)
muster_module(text USES base PkgConfig::pcre2 PkgConfig::yaml nlohmann_json::nlohmann_json)
muster_module(metrics USES text)

if(MUSTER_TESTS)
  include(tests/tools/expressions.cmake)
endif()
