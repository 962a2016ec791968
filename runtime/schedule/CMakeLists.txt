target_sources(sdlc-runtime PRIVATE chain.cpp fetches.cpp tiles.cpp wavefront.cpp)
target_sources(sdlc-runtime PRIVATE arrays.cpp contraction.cpp division.cpp host.cpp layouts.cpp sweep.cpp)
