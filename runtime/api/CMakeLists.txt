target_sources(sdlc-runtime PRIVATE architecture.cpp context.cpp invoke.cpp results.cpp sparse.cpp tensor.cpp)
