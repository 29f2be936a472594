# A program fuzz_NAME for each parser. With MUSTER_FUZZ it is a libFuzzer, for tests/fuzz/run.sh.
# Otherwise it is a test that reads each of its seeds, and each input that once broke it.

option(MUSTER_FUZZ "Build the fuzzers, with Clang and MUSTER_SANITIZE" OFF)
if(NOT MUSTER_TESTS AND NOT MUSTER_FUZZ)
  return()
endif()

add_library(fuzz_harness OBJECT tests/fuzz/harness.cpp tests/fuzz/confinement.cpp)
target_include_directories(fuzz_harness PUBLIC tests tests/unit)
target_link_libraries(fuzz_harness PUBLIC os text)
target_link_options(fuzz_harness PUBLIC
                    LINKER:--wrap=vfork,--wrap=open,--wrap=opendir,--wrap=mkdir)

if(MUSTER_FUZZ)
  # Only the parsers are optimised, and only their coverage guides the search.
  set(guided -O1 -fsanitize=fuzzer-no-link)
  foreach(module base text text_python metrics metrics_logs formats_native formats_datasets
                 formats_gpu_logs formats_htcondor formats_htcondor_classad formats_jube
                 formats_others formats_pyyaml formats_sbatch formats_sbatch_job formats_wandb
                 places_described places_ray places_slurm probe_code probe_provenance store)
    target_compile_options(${module} PRIVATE ${guided})
  endforeach()
  foreach(file worker/supervisor/journal worker/supervisor/event_fields worker/supervisor/order
               worker/board_entry worker/launchers engine/plan/named_outputs cli/run_request engine/feed_answer
               places/cluster/protocol/job_journal places/cluster/protocol/job_task
               places/cluster/protocol/mailbox places/cluster/protocol/sealed_file
               places/pool/roster places/pool/status_file places/htcondor/event_log)
    set_source_files_properties(src/${file}.cpp PROPERTIES COMPILE_OPTIONS "${guided}")
  endforeach()
  target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer)
else()
  target_sources(fuzz_harness PRIVATE tests/fuzz/replay.cpp)
endif()

function(muster_fuzzer name)
  add_executable(fuzz_${name} tests/fuzz/targets/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness ${ARGN})
  if(NOT MUSTER_FUZZ)
    target_compile_options(fuzz_${name} PRIVATE -O0)
    add_test(NAME Fuzz.${name} COMMAND fuzz_${name} ${PROJECT_SOURCE_DIR}/tests/fuzz/inputs/${name})
  endif()
endfunction()

muster_fuzzer(batch_script formats_sbatch_job)
muster_fuzzer(campaign formats_native)
muster_fuzzer(classad formats_htcondor_classad)
muster_fuzzer(command_text engine_plan)
muster_fuzzer(described places_described)
muster_fuzzer(experience store)
muster_fuzzer(expression text_python)
muster_fuzzer(feed cli)
muster_fuzzer(gpu_log formats_gpu_logs advice)
muster_fuzzer(history store)
muster_fuzzer(journal places_htcondor places_pool)
muster_fuzzer(jube formats_jube)
muster_fuzzer(metrics metrics)
muster_fuzzer(ray_answer places_ray)
muster_fuzzer(shell)
muster_fuzzer(slurm_answer places_slurm)
muster_fuzzer(submit formats_htcondor)
muster_fuzzer(sweep formats_wandb)
muster_fuzzer(table formats_datasets)
muster_fuzzer(training_log metrics_logs)
