# A stand-in for NVIDIA's driver, and a program that uses its cards. Both go to BUILD/fake_gpu.
set(fake_gpu_sources ${CMAKE_CURRENT_LIST_DIR}/fake_gpu)
set(fake_gpu_output ${CMAKE_BINARY_DIR}/fake_gpu)

add_library(fake_machine OBJECT ${fake_gpu_sources}/machine.cpp)
add_library(fake_nvml SHARED ${fake_gpu_sources}/library.cpp)
add_executable(gpu_task ${fake_gpu_sources}/gpu_task.cpp)
target_link_libraries(fake_nvml PRIVATE fake_machine)
target_link_libraries(gpu_task PRIVATE fake_machine)

set_target_properties(fake_machine fake_nvml PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                        CXX_VISIBILITY_PRESET hidden)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
                                           LIBRARY_OUTPUT_DIRECTORY ${fake_gpu_output})
set_target_properties(gpu_task PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${fake_gpu_output})

if(TARGET probe_gpu_test)
  add_dependencies(probe_gpu_test fake_nvml gpu_task)
  target_compile_definitions(probe_gpu_test PRIVATE FAKE_GPU_FOLDER="${fake_gpu_output}")
endif()
