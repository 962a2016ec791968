# Finds MLIR 22 and defines how targets use it. Nothing outside dialect/, lowering/ and their tools does.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Parsing MLIR's headers takes most of a file's compile time, so all users share one precompiled header.
function(sdlc_use_mlir target)
  target_include_directories(${target} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
                                                      ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${target} PRIVATE MLIR LLVM)
  target_compile_options(${target} PRIVATE -O1)
  # Programs would get -fPIE, which that header was not compiled with.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
  if(target STREQUAL "sdlc-dialect")
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/dialect/precompiled.h)
  else()
    target_precompile_headers(${target} REUSE_FROM sdlc-dialect)
    target_link_libraries(${target} PRIVATE sdlc-dialect)
  endif()
endfunction()
