target_sources(sdlc-distributed PRIVATE border.cpp column_cut.cpp fringe.cpp graph.cpp halo.cpp levels.cpp moves.cpp
                                        repartition.cpp ring_calls.cpp ring_depth.cpp ring_exchange.cpp ring_shelf.cpp
                                        rings.cpp row_block.cpp scotch.cpp x_window.cpp)

# PT-Scotch is loaded at run time, by the name under which its release is installed.
find_path(SDLC_SCOTCH_INCLUDE ptscotch.h PATH_SUFFIXES scotch REQUIRED)
find_library(SDLC_SCOTCH ptscotch REQUIRED)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${SDLC_SCOTCH} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
set_source_files_properties(scotch.cpp TARGET_DIRECTORY sdlc-distributed PROPERTIES
                            COMPILE_OPTIONS "-isystem${SDLC_SCOTCH_INCLUDE}"
                            COMPILE_DEFINITIONS SDLC_SCOTCH_LIBRARY="${CMAKE_MATCH_1}")
