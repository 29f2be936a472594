# muster_module(FOLDER USES ...) makes a library of src/FOLDER/*.cpp, and a test program of
# tests/unit/FOLDER/*.cpp. Targets are named after the folder: text/python gives text_python and
# text_python_test. TESTS_USE names what only the tests take besides.

if(MUSTER_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_library(skips_in_ci OBJECT tests/unit/skips_in_ci.cpp)
  target_link_libraries(skips_in_ci PRIVATE GTest::gtest)
endif()

# A module's files are compiled in batches, since most of the time goes into the same headers. So the
# private names of one module must differ from file to file. -DCMAKE_UNITY_BUILD=OFF suits editing.
option(CMAKE_UNITY_BUILD "Compile each module's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

function(muster_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;TESTS_USE")
  string(REPLACE "/" "_" name ${folder})

  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  if(NOT sources)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_USES})
    return()
  endif()
  add_library(${name} STATIC ${sources})
  # These take in the planner's names, which others must not see, or <sys/mount.h>, which in an older
  # glibc clashes with <linux/fs.h>.
  list(FILTER sources INCLUDE REGEX "/cli/plan(_options)?.cpp$|/os/overlay.cpp$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${name} PUBLIC src)
  target_link_libraries(${name} PUBLIC ${arg_USES})

  file(GLOB tests CONFIGURE_DEPENDS tests/unit/${folder}/*.cpp)
  if(MUSTER_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_include_directories(${name}_test PRIVATE tests/unit)
    target_compile_options(${name}_test PRIVATE -O0)  # Halves the time that tests take to compile.
    target_link_libraries(${name}_test PRIVATE ${name} ${arg_TESTS_USE} skips_in_ci GTest::gmock_main)
    gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()
