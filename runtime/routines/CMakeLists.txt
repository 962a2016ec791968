target_sources(sdlc-runtime PRIVATE blas.cpp gemm.cpp registry.cpp)
