#include "sdlc/communicator.h"

#include "runtime/distributed/api/member.h"

using namespace sdlc::rt;
using namespace sdlc::rt::api;

static void requireRunning() {
  int started = 0, finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started == 0 || finished != 0)
    refuse("a communicator can be attached only between MPI_Init and MPI_Finalize");
}

int sdlc_mpi_attach(sdlc_context *context, MPI_Comm communicator) {
  return guarded(context, [&] {
    requireRunning();
    if (context->membership)
      refuse("this context has a communicator already; make another context");
    int joinsTwoGroups = 0;
    if (communicator != MPI_COMM_NULL)
      MPI_Comm_test_inter(communicator, &joinsTwoGroups);
    if (communicator == MPI_COMM_NULL || joinsTwoGroups != 0)
      refuse("the communicator is MPI_COMM_NULL or an intercommunicator; pass one that holds the ranks of the call");
    Member::join(*context, Role::Library, &communicator);
  });
}

int sdlc_mpi_attach_fortran(sdlc_context *context, MPI_Fint communicator) {
  const int status = guarded(context, requireRunning);
  return status != SDLC_OK ? status : sdlc_mpi_attach(context, MPI_Comm_f2c(communicator));
}
