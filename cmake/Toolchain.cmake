# Compiler settings that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(DEFINED ENV{MUSTER_OPTIMISE})
  set(CMAKE_CXX_FLAGS_RELEASE "$ENV{MUSTER_OPTIMISE} -DNDEBUG")  # -O0, to try packaging quickly.
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# Designated initialisers leave fields at their defaults on purpose. GCC 12 reports overlaps in
# std::string's operator+ that cannot happen, and unset values in std::optional that are never read.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
if(MUSTER_WERROR)
  add_compile_options(-Werror)
endif()

if(MUSTER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # The checks keep countless small tables, and relocating and guarding those makes each start three
  # times as slow. Indexes into global arrays are still checked, and the fuzzers keep the guards.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
  add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=asan-globals=0>")
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
