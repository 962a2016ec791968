target_sources(sdlc-runtime PRIVATE blas.cpp eig.cpp gemm.cpp least_squares.cpp multiply.cpp orthogonal.cpp random.cpp
                                    registry.cpp scan.cpp search.cpp sort.cpp sort_keys.cpp sparse_patterns.cpp
                                    gram_qr.cpp strided.cpp symmetric_eigen.cpp top_k.cpp triangular.cpp)
target_link_libraries(sdlc-runtime PUBLIC -Wl,--push-state,--as-needed hwy_contrib hwy -Wl,--pop-state)
