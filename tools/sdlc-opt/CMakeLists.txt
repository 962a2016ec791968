add_executable(sdlc-opt main.cpp)
target_link_libraries(sdlc-opt PRIVATE sdlc-lowering)
sdlc_use_mlir(sdlc-opt)
