# For users' projects: include this file, and set SDLC_PROGRAM if `sdlc` is not on PATH or in this checkout's build/.
#
#   sdlc_add_kernel(NAME SOURCE [OPTION...])
#
# builds the kernel NAME with `sdlc build SOURCE OPTION...`. Linking the target NAME gives its header and shared library.
find_program(SDLC_PROGRAM sdlc HINTS ${CMAKE_CURRENT_LIST_DIR}/../build/bin REQUIRED)

function(sdlc_add_kernel name source)
  cmake_path(ABSOLUTE_PATH source)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/sdlc-kernels/${name})
  add_custom_command(
    OUTPUT ${folder}/${name}.h ${folder}/lib${name}.so
    COMMAND ${SDLC_PROGRAM} build ${source} --kernel ${name} -o ${folder} --depfile ${folder}/${name}.d ${ARGN}
    DEPENDS ${source} ${SDLC_PROGRAM}
    DEPFILE ${folder}/${name}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Building the kernel ${name}"
    VERBATIM)
  add_library(${name} INTERFACE ${folder}/${name}.h)
  target_include_directories(${name} INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE ${folder}/lib${name}.so)
endfunction()
