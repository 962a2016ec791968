sdlc_add_device_unit(simulator_probes probes.device.cpp ARCHIVE simulator-test-units TARGETS cuda-sim hip-sim)
sdlc_add_device_unit(simulator_math math.device.cpp ARCHIVE simulator-test-units TARGETS cuda-sim hip-sim)

add_library(simulator-tests OBJECT driver_test.cpp kernels_test.cpp)
target_compile_options(simulator-tests PRIVATE -O0)
foreach(target cuda-sim hip-sim)
  if(target IN_LIST SDLC_GPU_TARGETS)
    sdlc_unit_test(${target}-test SOURCES $<TARGET_OBJECTS:simulator-tests> LIBRARIES simulator-test-units-${target}
                   sdlc-gpu)
    add_dependencies(${target}-test sdlc-${target})
  endif()
endforeach()
