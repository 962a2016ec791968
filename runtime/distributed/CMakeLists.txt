# What a kernel built with --mpi links beside the runtime.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
add_library(sdlc-distributed STATIC split.cpp)
target_link_libraries(sdlc-distributed PUBLIC sdlc-runtime MPI::MPI_CXX)
add_subdirectory(routines)
add_subdirectory(sparse)
