target_sources(sdlc-runtime PRIVATE chebyshev.cpp choice.cpp limit.cpp)
