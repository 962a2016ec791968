// petsc_cg SYSTEM SOLUTION ITERATIONS REPEATS
//
// Times a fixed number of iterations of PETSc's KSPCG, without a preconditioner and in the natural norm, which needs
// no extra reduction. SYSTEM holds a symmetric matrix and a right-hand side in PETSc's binary format. A short trial
// picks the fastest matrix format; that format and the seconds of each solve are printed as JSON.

#include <petscksp.h>
#include <stdlib.h>

static const double budgetSeconds = 2, trialEntries = 1e8;
enum { fewestRepeats = 2, fewestTrialIterations = 3 };

/// Copies an AIJ matrix into exactly preallocated storage. MatConvert takes quadratic time for some formats.
static PetscErrorCode copyAs(Mat A, MatType format, Mat *copy) {
  PetscInt begin, end, count, *owned, *foreign;
  const PetscInt *columns;
  const PetscScalar *values;
  PetscBool upperOnly;
  PetscCall(PetscStrcmp(format, MATSBAIJ, &upperOnly));
  PetscCall(MatGetOwnershipRange(A, &begin, &end));
  PetscCall(PetscCalloc2(end - begin, &owned, end - begin, &foreign));
  for (PetscInt row = begin; row < end; ++row) {
    PetscCall(MatGetRow(A, row, &count, &columns, NULL));
    for (PetscInt k = 0; k < count; ++k)
      if (!upperOnly || columns[k] >= row)
        ++(begin <= columns[k] && columns[k] < end ? owned : foreign)[row - begin];
    PetscCall(MatRestoreRow(A, row, &count, &columns, NULL));
  }

  PetscCall(MatCreate(PETSC_COMM_WORLD, copy));
  PetscCall(MatSetSizes(*copy, end - begin, end - begin, PETSC_DETERMINE, PETSC_DETERMINE));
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

static PetscErrorCode createSolver(Mat A, KSP *solver) {
  PC preconditioner;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, solver));
  PetscCall(KSPSetOperators(*solver, A, A));
  PetscCall(KSPSetType(*solver, KSPCG));
  PetscCall(KSPGetPC(*solver, &preconditioner));
  PetscCall(PCSetType(preconditioner, PCNONE));
  PetscCall(KSPSetNormType(*solver, KSP_NORM_NATURAL));
  PetscCall(KSPSetConvergenceTest(*solver, KSPConvergedSkip, NULL, NULL));
  return KSPSetUp(*solver);
}

/// Every rank gets the slowest rank's time, so all of them take the same decisions.
static PetscErrorCode timeSolve(KSP solver, Vec b, Vec x, PetscInt iterations, double *seconds) {
  PetscInt done;
  PetscCall(KSPSetTolerances(solver, 0, 0, PETSC_DEFAULT, iterations));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  double start = MPI_Wtime();
  PetscCall(KSPSolve(solver, b, x));
  double elapsed = MPI_Wtime() - start;
  PetscCallMPI(MPI_Allreduce(&elapsed, seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(KSPGetIterationNumber(solver, &done));
  PetscCheck(done == iterations, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
             "CG stopped after %" PetscInt_FMT " of %" PetscInt_FMT " iterations", done, iterations);
  return 0;
}

static PetscErrorCode pickFastest(Mat A, Vec b, Vec x, PetscInt iterations, KSP *fastest, MatType *fastestFormat) {
  const MatType formats[] = {MATAIJ, MATSBAIJ, MATSELL};
  MatInfo info;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscInt trialIterations = PetscMin(iterations, PetscMax(fewestTrialIterations, trialEntries / info.nz_used));
  double least = PETSC_MAX_REAL;
  for (size_t k = 0; k < sizeof formats / sizeof *formats; ++k) {
    Mat converted;
    KSP solver;
    double first, second;
    PetscCall(copyAs(A, formats[k], &converted));
    PetscCall(createSolver(converted, &solver));
    PetscCall(MatDestroy(&converted));
    PetscCall(timeSolve(solver, b, x, trialIterations, &first));
    PetscCall(timeSolve(solver, b, x, trialIterations, &second));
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
  if (argc != 5) {
    fputs("usage: petsc_cg SYSTEM SOLUTION ITERATIONS REPEATS\n", stderr);
    return 2;
  }
  int iterations = atoi(argv[3]), repeats = atoi(argv[4]);
  PetscCall(PetscInitializeNoArguments());

  Mat A;
  Vec b, x;
  PetscViewer file;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[1], FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, MATAIJ));
  PetscCall(MatLoad(A, file));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecLoad(b, file));
  PetscCall(PetscViewerDestroy(&file));

  KSP solver = NULL;
  MatType format = NULL;
  PetscCall(pickFastest(A, b, x, iterations, &solver, &format));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"format\": \"%s\", \"seconds\": [", format));
  double total = 0;
  for (int repeat = 0; repeat < repeats && (repeat < fewestRepeats || total < budgetSeconds); ++repeat) {
    double seconds;
    PetscCall(timeSolve(solver, b, x, iterations, &seconds));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s%.6e", repeat ? ", " : "", seconds));
    total += seconds;
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "]}\n"));

  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[2], FILE_MODE_WRITE, &file));
  PetscCall(VecView(x, file));
  PetscCall(PetscViewerDestroy(&file));
  PetscCall(KSPDestroy(&solver));
  PetscCall(MatDestroy(&A));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  return PetscFinalize();
}
