// The calls and constants of the vendors' libraries, so that building needs none of their headers. A test compares
// these lists with the headers. Each call is X(name, parameters, symbols...), with a symbol for each element type; it
// returns 0 for success. Enumerations are ints, and `void *` stands for a handle, a stream or elements.
#pragma once

#include <cstdint>

// clang-format off
#define SDLC_GEMM_PARAMETERS (void *, int, int, int, int, int, const void *, const void *, int, int64_t, const void *, \
                              int, int64_t, const void *, void *, int, int64_t, int)
#define SDLC_TRSM_PARAMETERS (void *, int, int, int, int, int, int, const void *, const void *, int, void *, int)

#define SDLC_CUBLAS_CALLS(X) \
  X(create, (void *), cublasCreate_v2) \
  X(destroy, (void *), cublasDestroy_v2) \
  X(setStream, (void *, void *), cublasSetStream_v2) \
  X(setAtomics, (void *, int), cublasSetAtomicsMode) \
  X(setMath, (void *, int), cublasSetMathMode) \
  X(gemm, SDLC_GEMM_PARAMETERS, cublasDgemmStridedBatched, cublasSgemmStridedBatched) \
  X(trsm, SDLC_TRSM_PARAMETERS, cublasDtrsm_v2, cublasStrsm_v2, cublasZtrsm_v2, cublasCtrsm_v2)

#define SDLC_CUBLAS_CONSTANTS(X) \
  X(kPlain, 0, CUBLAS_OP_N) X(kTransposed, 1, CUBLAS_OP_T) \
  X(kLower, 0, CUBLAS_FILL_MODE_LOWER) X(kUpper, 1, CUBLAS_FILL_MODE_UPPER) \
  X(kStoredDiagonal, 0, CUBLAS_DIAG_NON_UNIT) X(kUnitDiagonal, 1, CUBLAS_DIAG_UNIT) \
  X(kRight, 1, CUBLAS_SIDE_RIGHT) X(kNoAtomics, 0, CUBLAS_ATOMICS_NOT_ALLOWED) \
  X(kFullPrecision, 16, CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)

// A handle of cuSOLVER is deterministic and in full precision unless it is told otherwise.
#define SDLC_CUSOLVER_CALLS(X) \
  X(create, (void *), cusolverDnCreate) \
  X(destroy, (void *), cusolverDnDestroy) \
  X(setStream, (void *, void *), cusolverDnSetStream) \
  X(potrfSize, (void *, int, int, void *, int, int *), cusolverDnDpotrf_bufferSize, cusolverDnZpotrf_bufferSize) \
  X(potrf, (void *, int, int, void *, int, void *, int, int *), cusolverDnDpotrf, cusolverDnZpotrf) \
  X(getrfSize, (void *, int, int, void *, int, int *), cusolverDnDgetrf_bufferSize, cusolverDnZgetrf_bufferSize) \
  X(getrf, (void *, int, int, void *, int, void *, int *, int *), cusolverDnDgetrf, cusolverDnZgetrf) \
  X(geqrfSize, (void *, int, int, void *, int, int *), cusolverDnDgeqrf_bufferSize, cusolverDnZgeqrf_bufferSize) \
  X(geqrf, (void *, int, int, void *, int, void *, void *, int, int *), cusolverDnDgeqrf, cusolverDnZgeqrf) \
  X(orgqrSize, (void *, int, int, int, const void *, int, const void *, int *), \
    cusolverDnDorgqr_bufferSize, cusolverDnZungqr_bufferSize) \
  X(orgqr, (void *, int, int, int, void *, int, const void *, void *, int, int *), cusolverDnDorgqr, cusolverDnZungqr) \
  X(syevdSize, (void *, int, int, int, const void *, int, const double *, int *), \
    cusolverDnDsyevd_bufferSize, cusolverDnZheevd_bufferSize) \
  X(syevd, (void *, int, int, int, void *, int, double *, void *, int, int *), cusolverDnDsyevd, cusolverDnZheevd) \
  X(gesvdSize, (void *, int, int, int *), cusolverDnDgesvd_bufferSize, cusolverDnZgesvd_bufferSize) \
  X(gesvd, (void *, signed char, signed char, int, int, void *, int, double *, void *, int, void *, int, void *, int, \
            double *, int *), cusolverDnDgesvd, cusolverDnZgesvd)

#define SDLC_CUSOLVER_CONSTANTS(X) X(kValues, 0, CUSOLVER_EIG_MODE_NOVECTOR) X(kVectors, 1, CUSOLVER_EIG_MODE_VECTOR)

// A handle of rocBLAS is in full precision unless it is told otherwise. rocSOLVER uses the same handle.
#define SDLC_ROCBLAS_CALLS(X) \
  X(create, (void *), rocblas_create_handle) \
  X(destroy, (void *), rocblas_destroy_handle) \
  X(setStream, (void *, void *), rocblas_set_stream) \
  X(setAtomics, (void *, int), rocblas_set_atomics_mode) \
  X(gemm, SDLC_GEMM_PARAMETERS, rocblas_dgemm_strided_batched, rocblas_sgemm_strided_batched) \
  X(trsm, SDLC_TRSM_PARAMETERS, rocblas_dtrsm, rocblas_strsm, rocblas_ztrsm, rocblas_ctrsm)

#define SDLC_ROCBLAS_CONSTANTS(X) \
  X(kPlain, 111, rocblas_operation_none) X(kTransposed, 112, rocblas_operation_transpose) \
  X(kUpper, 121, rocblas_fill_upper) X(kLower, 122, rocblas_fill_lower) \
  X(kStoredDiagonal, 131, rocblas_diagonal_non_unit) X(kUnitDiagonal, 132, rocblas_diagonal_unit) \
  X(kRight, 142, rocblas_side_right) X(kNoAtomics, 0, rocblas_atomics_not_allowed)

#define SDLC_ROCSOLVER_CALLS(X) \
  X(potrf, (void *, int, int, void *, int, int *), rocsolver_dpotrf, rocsolver_zpotrf) \
  X(getrf, (void *, int, int, void *, int, int *, int *), rocsolver_dgetrf, rocsolver_zgetrf) \
  X(geqrf, (void *, int, int, void *, int, void *), rocsolver_dgeqrf, rocsolver_zgeqrf) \
  X(orgqr, (void *, int, int, int, void *, int, void *), rocsolver_dorgqr, rocsolver_zungqr) \
  X(syevd, (void *, int, int, int, void *, int, double *, double *, int *), rocsolver_dsyevd, rocsolver_zheevd) \
  X(gesvd, (void *, int, int, int, int, void *, int, double *, void *, int, void *, int, double *, int, int *), \
    rocsolver_dgesvd, rocsolver_zgesvd)

#define SDLC_ROCSOLVER_CONSTANTS(X) \
  X(kAllSingular, 191, rocblas_svect_all) X(kSomeSingular, 192, rocblas_svect_singular) \
  X(kNoSingular, 194, rocblas_svect_none) X(kOutOfPlace, 201, rocblas_outofplace) \
  X(kVectors, 211, rocblas_evect_original) X(kValues, 213, rocblas_evect_none)
// clang-format on
