add_subdirectory(sdlc-interp)
add_subdirectory(sdlc)
