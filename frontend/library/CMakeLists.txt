target_sources(sdlc-frontend PRIVATE draw_order.cpp factorizations.cpp linalg.cpp random.cpp sorting.cpp
                                     sparse_maps.cpp sparse_patterns.cpp)
# The check on the order of draws needs columns, which libbacktrace does not give.
target_link_libraries(sdlc-frontend PUBLIC dw)
