set(generated ${PROJECT_BINARY_DIR}/generated/dialect)
file(MAKE_DIRECTORY ${generated})
function(sdlc_tablegen source output action)
  add_custom_command(
    OUTPUT ${generated}/${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${action} -I ${LLVM_INCLUDE_DIR} -I ${PROJECT_SOURCE_DIR}
            --write-if-changed ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${generated}/${output}
    DEPENDS base.td ops.td partition_ops.td schedule_ops.td)
  set(generated_files ${generated_files} ${generated}/${output} PARENT_SCOPE)
endfunction()
sdlc_tablegen(ops.td dialect.h.inc -gen-dialect-decls)
sdlc_tablegen(ops.td dialect.cpp.inc -gen-dialect-defs)
sdlc_tablegen(ops.td enums.h.inc -gen-enum-decls)
sdlc_tablegen(ops.td enums.cpp.inc -gen-enum-defs)
sdlc_tablegen(ops.td types.h.inc -gen-typedef-decls)
sdlc_tablegen(ops.td types.cpp.inc -gen-typedef-defs)
sdlc_tablegen(base.td interfaces.h.inc -gen-op-interface-decls)
sdlc_tablegen(base.td interfaces.cpp.inc -gen-op-interface-defs)
sdlc_tablegen(ops.td ops.h.inc -gen-op-decls)
sdlc_tablegen(ops.td ops.cpp.inc -gen-op-defs)
add_custom_target(sdlc-dialect-generated DEPENDS ${generated_files})

add_library(sdlc-dialect STATIC ops.cpp folders.cpp verifiers.cpp index_space.cpp check_finite.cpp)
add_dependencies(sdlc-dialect sdlc-dialect-generated)
sdlc_use_mlir(sdlc-dialect)

add_subdirectory(interpreter)
