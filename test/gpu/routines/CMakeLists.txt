add_library(gpu-routines-tests OBJECT arrays_test.cpp harness.cpp matrices_test.cpp)
target_compile_options(gpu-routines-tests PRIVATE -O0)
foreach(target cuda-sim hip-sim)
  if(target IN_LIST SDLC_GPU_TARGETS)
    sdlc_unit_test(routines-${target}-test SOURCES $<TARGET_OBJECTS:gpu-routines-tests> LIBRARIES sdlc-gpu
                   sdlc-units-${target})
    add_dependencies(routines-${target}-test sdlc-${target}-libraries)
  endif()
endforeach()

# These pass by compiling, where the vendor's headers are installed.
find_path(SDLC_CUSOLVER_HEADERS cusolverDn.h HINTS ENV CUDA_HOME /usr/local/cuda ${PROJECT_BINARY_DIR}/toolkits
          PATH_SUFFIXES include)
find_path(SDLC_ROCSOLVER_HEADERS rocsolver/rocsolver.h HINTS ENV ROCM_PATH /opt/rocm ${PROJECT_BINARY_DIR}/toolkits
          PATH_SUFFIXES include)
if(SDLC_CUSOLVER_HEADERS)
  add_library(nvidia-libraries-check OBJECT vendor_libraries.cpp)
  target_include_directories(nvidia-libraries-check SYSTEM PRIVATE ${SDLC_CUSOLVER_HEADERS})
endif()
if(SDLC_ROCSOLVER_HEADERS)
  add_library(amd-libraries-check OBJECT vendor_libraries.cpp)
  target_include_directories(amd-libraries-check SYSTEM PRIVATE ${SDLC_ROCSOLVER_HEADERS})
  target_compile_definitions(amd-libraries-check PRIVATE __HIP_PLATFORM_AMD__ ROCBLAS_NO_DEPRECATED_WARNINGS)
endif()
