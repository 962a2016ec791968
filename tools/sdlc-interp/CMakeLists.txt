add_library(sdlc-interp SHARED interpret.cpp)
target_link_libraries(sdlc-interp PRIVATE sdlc-interpreter sdlc-runtime)
sdlc_use_mlir(sdlc-interp)
