add_executable(sdlc-device-unit main.cpp)
target_link_libraries(sdlc-device-unit PRIVATE sdlc-device-steps)
target_compile_options(sdlc-device-unit PRIVATE -O1)
