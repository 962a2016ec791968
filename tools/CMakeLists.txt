add_subdirectory(sdlc-interp)
