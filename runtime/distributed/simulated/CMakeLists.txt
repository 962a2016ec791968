# All that differs in a program for SimGrid's simulated MPI, which `sdlc build --smpi` links.
find_path(SDLC_SMPI_INCLUDE smpi.h PATH_SUFFIXES smpi)
if(SDLC_SMPI_INCLUDE)
  add_library(sdlc-smpi STATIC ../mpi_calls.cpp clock.cpp)
  target_include_directories(sdlc-smpi SYSTEM PRIVATE ${SDLC_SMPI_INCLUDE})
endif()
