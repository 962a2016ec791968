target_sources(sdlc-distributed PRIVATE blocks.cpp call.cpp cyclic.cpp deal.cpp orthogonal.cpp random.cpp scalapack.cpp
                                        scan.cpp search.cpp singular.cpp sort.cpp sparse_patterns.cpp sparse_rows.cpp
                                        tall_qr.cpp triangular.cpp)
