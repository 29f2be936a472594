cmake_minimum_required(VERSION 3.21)
project(muster VERSION 0.1.0 LANGUAGES CXX)

option(MUSTER_TESTS "Build the unit tests" OFF)
option(MUSTER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MUSTER_PORTABLE "Link all but glibc statically, as packaging/package.sh does" OFF)
option(MUSTER_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)
if(MUSTER_PORTABLE)
  include(cmake/PortableLibraries.cmake)
else()
  include(cmake/Libraries.cmake)
endif()

# One module per folder of src/, from the bottom layer up. tests/tools/check_layers.py holds the
# includes to this table. See docs/architecture.md.

# Layer 1: units, errors and diagnostics
muster_module(base USES fmt::fmt PkgConfig::utf8proc PkgConfig::xxhash)

# Layer 2: tasks, text, statistics and system calls
muster_module(text/python USES base)
muster_module(text USES base PkgConfig::pcre2 PkgConfig::yaml nlohmann_json::nlohmann_json)
muster_module(model USES base)
muster_module(statistics USES base)
muster_module(os USES base Threads::Threads)
muster_module(os/sqlite USES os SQLite::SQLite3)

# Layer 3: pure decisions
muster_module(metrics USES model text text_python)
muster_module(metrics/logs USES metrics protozero::protozero ZLIB::ZLIB)
muster_module(search/trials USES search model text)
muster_module(schedule/forecast USES model)
muster_module(schedule USES schedule_forecast)
muster_module(advice TESTS_USE formats_gpu_logs USES model)
muster_module(batchplan USES base)
muster_module(search USES statistics Eigen3::Eigen)
# Only this file sees Eigen, which without optimisation is too slow even for tests.
set_source_files_properties(src/search/gaussian_process.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Debug>:-O2>)

# Layer 4: looking at logs, GPUs and processes
muster_module(probe USES metrics os)
muster_module(probe/logs USES probe metrics_logs os_sqlite)
muster_module(probe/log_finder USES probe_logs)
muster_module(probe/metrics USES probe_logs)
muster_module(probe/gpu USES model os text ${CMAKE_DL_LIBS})
muster_module(probe/usage USES probe_gpu)
muster_module(probe/provenance USES probe_gpu)
muster_module(probe/code USES probe probe_provenance)

# Layer 5: the run folder, and running tasks on one host
muster_module(store USES os_sqlite probe probe_provenance schedule_forecast)
muster_module(worker/container USES model os text)
muster_module(worker/supervisor USES worker_container probe_code probe_log_finder probe_usage)
muster_module(worker USES worker_supervisor schedule)

# Layer 6: the places where tasks run
muster_module(places USES worker)
muster_module(places/local USES places)
muster_module(places/cluster/protocol USES places)
muster_module(places/cluster/job USES places_cluster_protocol)
muster_module(places/cluster USES places_cluster_job text_python)
muster_module(places/pool USES places_cluster)
muster_module(places/slurm USES places_cluster)
muster_module(places/htcondor USES places_cluster)
muster_module(places/described USES places_cluster rt)
muster_module(places/ray USES places_cluster)
muster_module(places/table USES places_described places_local places_pool places_slurm
              places_htcondor places_ray)

# Layer 7: the files that people bring
muster_module(formats/gpu_logs USES model os text)
muster_module(formats/datasets USES batchplan os text)
muster_module(formats/native USES places_table search_trials)
muster_module(formats/htcondor/classad USES text)
muster_module(formats/htcondor USES formats_htcondor_classad places_htcondor places_slurm)
muster_module(formats/htcondor/job USES formats_htcondor)
muster_module(formats/pyyaml USES text text_python)
muster_module(formats/wandb USES formats_native formats_pyyaml)
muster_module(formats/others USES os text)
muster_module(formats/sbatch USES formats_native formats_others places_slurm)
muster_module(formats/sbatch/job USES formats_sbatch)
muster_module(formats/jube USES formats_pyyaml model os pugixml::pugixml)
muster_module(formats/jube/run USES formats_jube places_slurm)
muster_module(formats/jube/results USES formats_jube_run SQLite::SQLite3)

# Layer 8: the rules of a launch, and all that people read
muster_module(engine/generators USES probe schedule search_trials store)
muster_module(engine/plan USES engine_generators places_table probe_metrics)
muster_module(engine/run USES engine_plan)
muster_module(engine/read USES advice engine_plan formats_gpu_logs)
muster_module(engine/clean USES engine_read)
muster_module(engine TESTS_USE formats_native USES engine_clean engine_run)
muster_module(view/text USES model os text)
muster_module(view/progress USES view_text probe probe_provenance search_trials)
muster_module(view/results USES view_text search_trials probe_provenance text_python)
muster_module(view/advice USES view_text advice)
muster_module(view/plan USES view_text batchplan)
muster_module(view/charts USES statistics text)
muster_module(view/page USES advice view_charts view_progress view_results)
muster_module(view/server USES os httplib::httplib)

# Layer 9: commands
muster_module(cli/common USES engine view_text CLI11::CLI11)
muster_module(cli/native USES cli_common formats_native)
muster_module(cli/wandb USES cli_native formats_wandb)
muster_module(cli/sbatch USES cli_native formats_sbatch_job)
muster_module(cli/htcondor USES cli_common formats_htcondor_job)
muster_module(cli/jube USES cli_common formats_jube_results)
muster_module(cli USES cli_htcondor cli_jube cli_sbatch cli_wandb formats_datasets formats_others
              view_advice view_page view_plan view_server)

include(src/view/page/assets.cmake)

add_executable(muster src/main.cpp)
target_link_libraries(muster PRIVATE cli)
target_link_options(muster PRIVATE -Wl,-z,now)  # Else each forked starter looks symbols up anew.
include(cmake/Install.cmake)

if(MUSTER_TESTS)
  include(tests/tools/expressions.cmake)
  add_executable(makespan bench/makespan.cpp)
  target_include_directories(makespan PRIVATE tests/unit)
  target_link_libraries(makespan PRIVATE schedule)
  add_executable(search_driver bench/search_driver.cpp)
  target_link_libraries(search_driver PRIVATE search)
  add_executable(many_workers bench/many_workers.cpp)
  target_link_libraries(many_workers PRIVATE engine formats_native)
  add_executable(spawn_loop bench/spawn_loop.cpp)
endif()
if(MUSTER_TESTS OR MUSTER_PORTABLE)
  include(tests/tools/fake_gpu.cmake)
endif()
include(tests/fuzz/fuzz.cmake OPTIONAL)
