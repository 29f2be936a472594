# The targets of Libraries.cmake, from Debian's static archives, for a compiler that brings an older
# glibc of its own. That glibc alone stays shared, since NVIDIA's library is loaded with dlopen().

# The compiler must not see the headers of Debian's glibc, so it gets links to these few.
set(portable_headers ${CMAKE_BINARY_DIR}/libraries)
file(MAKE_DIRECTORY ${portable_headers})

function(portable_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ARCHIVE HEADERS)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${portable_headers})
  foreach(header IN LISTS arg_HEADERS)
    cmake_path(GET header FILENAME name)
    file(CREATE_LINK /usr/include/${header} ${portable_headers}/${name} SYMBOLIC)
  endforeach()
  if(arg_ARCHIVE)
    target_link_libraries(${target} INTERFACE /usr/lib/x86_64-linux-gnu/lib${arg_ARCHIVE}.a
                                              Threads::Threads ${CMAKE_DL_LIBS})
  endif()
endfunction()

find_package(Threads REQUIRED)
portable_library(CLI11::CLI11 HEADERS CLI)
portable_library(Eigen3::Eigen HEADERS eigen3/Eigen)
portable_library(fmt::fmt HEADERS fmt)
portable_library(nlohmann_json::nlohmann_json HEADERS nlohmann)
portable_library(protozero::protozero HEADERS protozero)
portable_library(ZLIB::ZLIB ARCHIVE z HEADERS zlib.h zconf.h)
portable_library(pugixml::pugixml ARCHIVE pugixml HEADERS pugixml.hpp pugiconfig.hpp)
portable_library(SQLite::SQLite3 ARCHIVE sqlite3 HEADERS sqlite3.h)
portable_library(PkgConfig::pcre2 ARCHIVE pcre2-8 HEADERS pcre2.h)
portable_library(PkgConfig::utf8proc ARCHIVE utf8proc HEADERS utf8proc.h)
portable_library(PkgConfig::xxhash ARCHIVE xxhash HEADERS xxhash.h)
portable_library(PkgConfig::yaml ARCHIVE yaml HEADERS yaml.h)

# Debian has no archive of cpp-httplib, so packaging/package.sh fetches it as one header.
add_library(httplib::httplib INTERFACE IMPORTED)
target_include_directories(httplib::httplib INTERFACE ${CMAKE_BINARY_DIR}/httplib/include)

# Debian has no archive of fmt. As headers only, it would be compiled again in every file.
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/fmt.cpp CONTENT [[
#include <fmt/format-inl.h>

namespace fmt::detail {
template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template locale_ref::locale_ref(const std::locale&);
template auto locale_ref::get<std::locale>() const -> std::locale;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;
template void buffer<char>::append(const char*, const char*);
template void vformat_to(buffer<char>&, string_view, format_args, locale_ref);
}  // namespace fmt::detail
]])
add_library(fmt_archive STATIC ${CMAKE_BINARY_DIR}/generated/fmt.cpp)
target_include_directories(fmt_archive SYSTEM PRIVATE ${portable_headers})
target_link_libraries(fmt::fmt INTERFACE fmt_archive)

add_link_options(-static-libstdc++ -static-libgcc -Wl,--as-needed,--gc-sections,-z,relro)
