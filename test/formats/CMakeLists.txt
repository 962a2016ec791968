add_executable(sdlc-convert convert.cpp)
target_link_libraries(sdlc-convert PRIVATE sdlc-formats)
set_target_properties(sdlc-convert PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
