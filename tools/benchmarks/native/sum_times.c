// Preloaded under SimGrid. When the first rank completes a global sum of doubles, this notes the simulated time, so
// that one run gives a loop's pace without its set-up. The times go to the file that SDLC_SUM_TIMES names.
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <smpi/smpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kMostSums = 1 << 16 };
static double times[kMostSums];
static int count;

int MPI_Allreduce(const void *own, void *all, int length, MPI_Datatype type, MPI_Op op, MPI_Comm communicator) {
  const int status = PMPI_Allreduce(own, all, length, type, op, communicator);
  if (type == MPI_DOUBLE && op == MPI_SUM && sg_actor_self_get_pid() == 1 && count < kMostSums)
    times[count++] = simgrid_get_clock();
  return status;
}

__attribute__((destructor)) static void writeTimes(void) {
  const char *name = getenv("SDLC_SUM_TIMES");
  FILE *file = name != NULL && count > 0 ? fopen(name, "w") : NULL;
  if (file == NULL)
    return;
  for (int sum = 0; sum < count; ++sum)
    fprintf(file, "%.12f\n", times[sum]);
  fclose(file);
}
