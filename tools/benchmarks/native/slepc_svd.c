// slepc_svd MATRIX K TOL REPEATS
//
// Times SLEPc's K largest singular triplets of a matrix in PETSc's binary format, by Krylov-Schur on the cross product
// and by thick-restart Lanczos. For each it prints a line of JSON with the values and the seconds of each solve.

#include <slepcsvd.h>
#include <stdlib.h>

static const double budgetSeconds = 0.5;

/// The set-up counts, as sdlc's does. Every rank gets the slowest rank's time.
static PetscErrorCode timeSolve(Mat A, SVDType type, PetscInt k, PetscReal tol, PetscReal *values, double *seconds) {
  SVD solver;
  Vec u, v;
  PetscCall(SVDCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(SVDSetOperators(solver, A, NULL));
  PetscCall(SVDSetType(solver, type));
  PetscCall(SVDSetDimensions(solver, k, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(SVDSetTolerances(solver, tol, 100000));
  PetscCall(MatCreateVecs(A, &v, &u));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  double start = MPI_Wtime();
  PetscCall(SVDSolve(solver));
  for (PetscInt i = 0; i < k; ++i)
    PetscCall(SVDGetSingularTriplet(solver, i, &values[i], u, v));
  double elapsed = MPI_Wtime() - start;
  PetscCallMPI(MPI_Allreduce(&elapsed, seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&v));
  return SVDDestroy(&solver);
}

int main(int argc, char **argv) {
  if (argc != 5) {
    fputs("usage: slepc_svd MATRIX K TOL REPEATS\n", stderr);
    return 2;
  }
  int k = atoi(argv[2]), repeats = atoi(argv[4]);
  PetscCall(SlepcInitializeNoArguments());

  Mat A;
  PetscViewer file;
  PetscReal *values;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[1], FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, MATAIJ));
  PetscCall(MatLoad(A, file));
  PetscCall(PetscViewerDestroy(&file));
  PetscCall(PetscMalloc1(k, &values));

  const SVDType types[] = {SVDCROSS, SVDTRLANCZOS};
  for (size_t t = 0; t < sizeof types / sizeof *types; ++t) {
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"method\": \"%s\", \"seconds\": [", types[t]));
    double total = 0, seconds = 0;
    for (int repeat = 0; repeat < repeats && total < budgetSeconds; ++repeat, total += seconds) {
      PetscCall(timeSolve(A, types[t], k, atof(argv[3]), values, &seconds));
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s%.6e", repeat ? ", " : "", seconds));
    }
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "], \"values\": ["));
    for (int i = 0; i < k; ++i)
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s%.16e", i ? ", " : "", (double)values[i]));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "]}\n"));
  }
  PetscCall(PetscFree(values));
  PetscCall(MatDestroy(&A));
  return SlepcFinalize();
}
