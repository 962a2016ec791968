add_subdirectory(sdlc-interp)
add_subdirectory(sdlc)
add_subdirectory(sdlc-compile)
add_subdirectory(sdlc-opt)
