/* A PMPI profiler, to preload: rank 0 reports how many allreduces it made. */
#include <mpi.h>
#include <stdio.h>

static long allreduces;

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  ++allreduces;
  return PMPI_Allreduce(from, to, count, type, op, comm);
}

int MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request) {
  ++allreduces;
  return PMPI_Iallreduce(from, to, count, type, op, comm, request);
}

int MPI_Finalize(void) {
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    printf("allreduces %ld\n", allreduces);
  return PMPI_Finalize();
}
