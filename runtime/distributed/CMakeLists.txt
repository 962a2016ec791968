# What a kernel built with --mpi links beside the runtime.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
add_library(sdlc-distributed STATIC
  boxes.cpp cells.cpp distinct_indices.cpp entry_points.cpp grid.cpp halo.cpp move.cpp mpi_calls.cpp mpi_group.cpp
  network.cpp ranks.cpp redistribute.cpp residence.cpp route.cpp shuffle.cpp split.cpp standing_requests.cpp traffic.cpp)
target_link_libraries(sdlc-distributed PUBLIC sdlc-runtime MPI::MPI_CXX)
add_subdirectory(routines)
add_subdirectory(sparse)
add_subdirectory(files)
add_subdirectory(api)
add_subdirectory(simulated)
