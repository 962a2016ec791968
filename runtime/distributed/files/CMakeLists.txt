# What a program built with --mpi reads and writes files with.
add_library(
  sdlc-distributed-files STATIC
  assemble.cpp binary_readers.cpp collectives.cpp inputs.cpp outputs.cpp pending.cpp result.cpp shared_sink.cpp
  spread.cpp spread_matrix.cpp text_pieces.cpp text_readers.cpp)
target_link_libraries(sdlc-distributed-files PUBLIC sdlc-formats sdlc-distributed)
