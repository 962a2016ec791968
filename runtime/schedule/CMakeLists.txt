target_sources(sdlc-runtime PRIVATE arrays.cpp contraction.cpp division.cpp host.cpp layouts.cpp sweep.cpp)
