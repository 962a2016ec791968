// petsc_ksp METHOD SYSTEM SOLUTION ITERATIONS TOLERANCE REPEATS
//
// Times one of PETSc's Krylov methods without a preconditioner; CG in the natural norm, which needs no extra reduction.
// A tolerance of 0 runs all the iterations. SYSTEM holds a matrix and a right-hand side in PETSc's binary format. A
// short trial picks the fastest matrix format; that format and the seconds of each solve are printed as JSON.

#include <petscksp.h>
#include <stdlib.h>
#include <string.h>

static const double budgetSeconds = 2, trialEntries = 1e8;
enum { fewestRepeats = 2, fewestTrialIterations = 3 };

/// Copies an AIJ matrix into exactly preallocated storage. MatConvert takes quadratic time for some formats.
static PetscErrorCode copyAs(Mat A, MatType format, Mat *copy) {
  PetscInt begin, end, firstColumn, endColumn, count, *owned, *foreign;
  const PetscInt *columns;
  const PetscScalar *values;
  PetscBool upperOnly;
  PetscCall(PetscStrcmp(format, MATSBAIJ, &upperOnly));
  PetscCall(MatGetOwnershipRange(A, &begin, &end));
  PetscCall(MatGetOwnershipRangeColumn(A, &firstColumn, &endColumn));
  PetscCall(PetscCalloc2(end - begin, &owned, end - begin, &foreign));
  for (PetscInt row = begin; row < end; ++row) {
    PetscCall(MatGetRow(A, row, &count, &columns, NULL));
    for (PetscInt k = 0; k < count; ++k)
      if (!upperOnly || columns[k] >= row)
        ++(firstColumn <= columns[k] && columns[k] < endColumn ? owned : foreign)[row - begin];
    PetscCall(MatRestoreRow(A, row, &count, &columns, NULL));
  }

  PetscCall(MatCreate(PETSC_COMM_WORLD, copy));
  PetscCall(MatSetSizes(*copy, end - begin, endColumn - firstColumn, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*copy, format));
  // Each of these ignores a matrix of another format.
  PetscCall(MatXAIJSetPreallocation(*copy, 1, owned, foreign, owned, foreign));
  PetscCall(MatSeqSELLSetPreallocation(*copy, 0, owned));
  PetscCall(MatMPISELLSetPreallocation(*copy, 0, owned, 0, foreign));
  for (PetscInt row = begin; row < end; ++row) {
    PetscInt kept = owned[row - begin] + foreign[row - begin];
    PetscCall(MatGetRow(A, row, &count, &columns, &values));
    PetscCall(MatSetValues(*copy, 1, &row, kept, columns + count - kept, values + count - kept, INSERT_VALUES));
    PetscCall(MatRestoreRow(A, row, &count, &columns, &values));
  }
  PetscCall(MatAssemblyBegin(*copy, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*copy, MAT_FINAL_ASSEMBLY));
  return PetscFree2(owned, foreign);
}

static PetscErrorCode createSolver(KSPType method, Mat A, KSP *solver) {
  PC preconditioner;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, solver));
  PetscCall(KSPSetOperators(*solver, A, A));
  PetscCall(KSPSetType(*solver, method));
  PetscCall(KSPGetPC(*solver, &preconditioner));
  PetscCall(PCSetType(preconditioner, PCNONE));
  if (strcmp(method, KSPCG) == 0)
    PetscCall(KSPSetNormType(*solver, KSP_NORM_NATURAL));
  return KSPSetUp(*solver);
}

/// Every rank gets the slowest rank's time, so all of them take the same decisions.
static PetscErrorCode timeSolve(KSP solver, Vec b, Vec x, PetscInt iterations, double tolerance, double *seconds) {
  PetscInt done;
  PetscCall(KSPSetTolerances(solver, tolerance, 0, PETSC_DEFAULT, iterations));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  double start = MPI_Wtime();
  PetscCall(KSPSolve(solver, b, x));
  double elapsed = MPI_Wtime() - start;
  PetscCallMPI(MPI_Allreduce(&elapsed, seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(KSPGetIterationNumber(solver, &done));
  PetscCheck(tolerance > 0 || done == iterations, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
             "it stopped after %" PetscInt_FMT " of %" PetscInt_FMT " iterations", done, iterations);
  return 0;
}

static PetscErrorCode pickFastest(KSPType method, Mat A, Vec b, Vec x, PetscInt iterations, double tolerance,
                                  KSP *fastest, MatType *fastestFormat) {
  const MatType formats[] = {MATAIJ, MATSELL, MATSBAIJ};
  const int isSymmetric = strcmp(method, KSPCG) == 0 || strcmp(method, KSPMINRES) == 0;
  int ranks;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  // On several ranks, LSQR with SELL gives a wrong answer in PETSc 3.18.
  const int usable = isSymmetric ? 3 : ranks > 1 && strcmp(method, KSPLSQR) == 0 ? 1 : 2;
  MatInfo info;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscInt trialIterations = PetscMin(iterations, PetscMax(fewestTrialIterations, trialEntries / info.nz_used));
  double least = PETSC_MAX_REAL;
  for (int k = 0; k < usable; ++k) {
    Mat converted;
    KSP solver;
    double first, second;
    PetscCall(copyAs(A, formats[k], &converted));
    PetscCall(createSolver(method, converted, &solver));
    PetscCall(MatDestroy(&converted));
    PetscCall(timeSolve(solver, b, x, trialIterations, tolerance, &first));
    PetscCall(timeSolve(solver, b, x, trialIterations, tolerance, &second));
    if (PetscMin(first, second) < least) {
      least = PetscMin(first, second);
      PetscCall(KSPDestroy(fastest));
      *fastest = solver;
      *fastestFormat = formats[k];
    } else {
      PetscCall(KSPDestroy(&solver));
    }
  }
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 7) {
    fputs("usage: petsc_ksp METHOD SYSTEM SOLUTION ITERATIONS TOLERANCE REPEATS\n", stderr);
    return 2;
  }
  int iterations = atoi(argv[4]), repeats = atoi(argv[6]);
  double tolerance = atof(argv[5]);
  PetscCall(PetscInitializeNoArguments());

  Mat A;
  Vec b, x;
  PetscViewer file;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[2], FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, MATAIJ));
  PetscCall(MatLoad(A, file));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecLoad(b, file));
  PetscCall(PetscViewerDestroy(&file));

  KSP solver = NULL;
  MatType format = NULL;
  PetscCall(pickFastest(argv[1], A, b, x, iterations, tolerance, &solver, &format));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"format\": \"%s\", \"seconds\": [", format));
  double total = 0;
  for (int repeat = 0; repeat < repeats && (repeat < fewestRepeats || total < budgetSeconds); ++repeat) {
    double seconds;
    PetscCall(timeSolve(solver, b, x, iterations, tolerance, &seconds));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s%.6e", repeat ? ", " : "", seconds));
    total += seconds;
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "]}\n"));

  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[3], FILE_MODE_WRITE, &file));
  PetscCall(VecView(x, file));
  PetscCall(PetscViewerDestroy(&file));
  PetscCall(KSPDestroy(&solver));
  PetscCall(MatDestroy(&A));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  return PetscFinalize();
}
