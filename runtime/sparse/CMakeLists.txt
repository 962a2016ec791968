target_sources(sdlc-runtime PRIVATE csr.cpp inspect.cpp)
