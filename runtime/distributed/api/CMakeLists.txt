target_sources(sdlc-distributed PRIVATE agreement.cpp arrangement.cpp arranger.cpp communicator.cpp dense_blocks.cpp
                                        held_rows.cpp holding.cpp
                                        invoke.cpp member.cpp threads.cpp)
target_link_libraries(sdlc-distributed PUBLIC sdlc-planner)

add_library(sdlc-distributed-program STATIC program.cpp)
target_compile_options(sdlc-distributed-program PRIVATE -O1)
target_link_libraries(sdlc-distributed-program PUBLIC sdlc-program sdlc-distributed-files sdlc-distributed)

# One archive, to which `sdlc build --mpi` adds a kernel.
add_library(sdlc-runtime-mpi STATIC $<TARGET_OBJECTS:sdlc-runtime> $<TARGET_OBJECTS:sdlc-planner>
                                    $<TARGET_OBJECTS:sdlc-distributed>)
