# The libraries, wherever the system or a conda environment has them.

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

# protozero is only headers. They get a folder to themselves, since a conda compiler must not see the
# rest of /usr/include.
find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp PATHS /usr/include)
if(NOT PROTOZERO_INCLUDE)
  include(FetchContent)
  FetchContent_Declare(protozero GIT_REPOSITORY https://github.com/mapbox/protozero GIT_TAG v1.7.1
                       GIT_SHALLOW ON SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(protozero)
  set(PROTOZERO_INCLUDE ${protozero_SOURCE_DIR}/include)
endif()
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/libraries)
file(CREATE_LINK ${PROTOZERO_INCLUDE}/protozero ${CMAKE_BINARY_DIR}/libraries/protozero SYMBOLIC)
add_library(protozero::protozero INTERFACE IMPORTED)
target_include_directories(protozero::protozero INTERFACE ${CMAKE_BINARY_DIR}/libraries)

# Eigen is only headers too, and they come in a folder of their own.
find_path(EIGEN_INCLUDE Eigen/Cholesky PATHS /usr/include PATH_SUFFIXES eigen3 REQUIRED)
add_library(Eigen3::Eigen INTERFACE IMPORTED)
target_include_directories(Eigen3::Eigen INTERFACE ${EIGEN_INCLUDE})

# Debian has cpp-httplib as a compiled library. Elsewhere it is one header.
pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
add_library(httplib::httplib INTERFACE IMPORTED)
if(httplib_FOUND)
  target_link_libraries(httplib::httplib INTERFACE PkgConfig::httplib)
else()
  find_path(HTTPLIB_INCLUDE httplib.h REQUIRED)
  target_include_directories(httplib::httplib INTERFACE ${HTTPLIB_INCLUDE})
endif()

# The installed program then finds those outside the system's folders, with nothing activated.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# From fmt 12.2 on, <fmt/core.h> has fmt::format only on request.
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
