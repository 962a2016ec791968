/* Makes MPI take a simulator's device addresses, as a GPU-aware one takes a GPU's. To preload; rank 0 reports how many
 * it was given. SIMULATOR names the simulator's library. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static long translated;

/* No address of the host has its top bits set. */
static void *on_host(const void *address, int bytes) {
  if ((uintptr_t)address >> 48 == 0)
    return (void *)address;
  void *(*translate)(const void *, size_t) = dlsym(dlopen(getenv("SIMULATOR"), RTLD_NOW), "sdlc_sim_address");
  ++translated;
  return translate(address, bytes);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
  return PMPI_Isend(on_host(data, count), count, type, peer, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
  return PMPI_Irecv(on_host(data, count), count, type, peer, tag, comm, request);
}

int MPI_Send_init(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  return PMPI_Send_init(on_host(data, count), count, type, peer, tag, comm, request);
}

int MPI_Recv_init(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
  return PMPI_Recv_init(on_host(data, count), count, type, peer, tag, comm, request);
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return PMPI_Bcast(on_host(data, count), count, type, root, comm);
}

int MPI_Allgather(const void *own, int sent, MPI_Datatype from, void *all, int count, MPI_Datatype to, MPI_Comm comm) {
  return PMPI_Allgather(own, sent, from, on_host(all, count), count, to, comm);
}

int MPI_Allgatherv(const void *own, int sent, MPI_Datatype from, void *all, const int counts[], const int starts[],
                   MPI_Datatype to, MPI_Comm comm) {
  return PMPI_Allgatherv(own, sent, from, on_host(all, 1), counts, starts, to, comm);
}

int MPI_Finalize(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    printf("device addresses %ld\n", translated);
  return PMPI_Finalize();
}
