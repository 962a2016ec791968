# From LLVM IR for a device to what its driver loads. This needs LLVM, but not the dialect.
function(sdlc_use_llvm target)
  target_include_directories(${target} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_link_libraries(${target} PUBLIC LLVM)
  target_compile_options(${target} PRIVATE -O1)
endfunction()

add_library(sdlc-device-steps STATIC image.cpp optimize.cpp simulated.cpp target.cpp vendor_binaries.cpp)
sdlc_use_llvm(sdlc-device-steps)
target_precompile_headers(sdlc-device-steps PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
                          <llvm/Target/TargetMachine.h>)
configure_file(toolkits.h.in toolkits.h @ONLY)
target_include_directories(sdlc-device-steps PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The same with the device library. Units do not use that, so an edit of it does not rebuild them.
add_library(sdlc-device-code STATIC device_code.cpp)
sdlc_use_llvm(sdlc-device-code)
target_link_libraries(sdlc-device-code PUBLIC sdlc-device-steps)

get_property(files GLOBAL PROPERTY SDLC_DEVICE_LIBRARY)
foreach(vendor nvptx amdgcn)
  set(library ${CMAKE_CURRENT_BINARY_DIR}/library.${vendor}.bc)
  if(vendor IN_LIST SDLC_DEVICE_VENDORS)
    list(TRANSFORM files APPEND -${vendor} OUTPUT_VARIABLE targets)
    list(TRANSFORM targets REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
    add_custom_command(
      OUTPUT ${library}
      COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${objects} -o ${library}
      DEPENDS ${targets} ${objects}
      VERBATIM)
  else()
    file(TOUCH ${library})
  endif()
  set_property(SOURCE library.cpp APPEND PROPERTY OBJECT_DEPENDS ${library})
endforeach()
set_property(SOURCE library.cpp PROPERTY COMPILE_DEFINITIONS SDLC_LIBRARY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_sources(sdlc-device-code PRIVATE library.cpp)
