/* Chooses the ranks on which kernels built with --mpi run. Without this, they run on MPI_COMM_WORLD. */
#ifndef SDLC_COMMUNICATOR_H
#define SDLC_COMMUNICATOR_H

#include "runtime.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All ranks of the communicator call this together, once, before the context runs such a kernel. The context works on
 * a duplicate, so you may go on using the communicator, or free it. */
int sdlc_mpi_attach(sdlc_context *context, MPI_Comm communicator);
/* The same with Fortran's handle, which mpi4py has too. */
int sdlc_mpi_attach_fortran(sdlc_context *context, MPI_Fint communicator);

#ifdef __cplusplus
}
#endif

#endif
