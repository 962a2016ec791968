// cuBLAS and cuSOLVER, or rocBLAS and rocSOLVER, loaded when a large problem first needs them. Where they cannot be
// loaded, the routines' own kernels serve. All matrices are column-major device memory, and all calls go to the
// device's stream.
#pragma once

#include <cstdint>

namespace sdlc::rt::gpu {

class Device;

/// Whether a loop of calls, one for each matrix of this order, beats a kernel that takes them all at once.
inline bool isFewEnough(int64_t count, int64_t order) { return count <= order / 8 + 1; }

/// Whether a BLAS is there, and a problem whose least extent is `order` is large enough for it.
bool blasServes(Device &device, int64_t order);
/// The same for a solver and `count` matrices of m x n.
bool solverServes(Device &device, int64_t count, int64_t m, int64_t n);

struct BlasMatrix {
  void *data;
  int64_t leading, batchStride;
};

/// Assigns C = op(A) op(B), of m x n, for a batch of real matrices.
void gemm(Device &device, bool single, bool transposeA, bool transposeB, int64_t m, int64_t n, int64_t k, BlasMatrix a,
          BlasMatrix b, BlasMatrix c, int64_t batch);

struct BlasTriangle {
  bool lower, unitDiagonal, transposed;
};

/// Overwrites X, of m x n, with X op(T)^-1.
void trsmFromRight(Device &device, bool single, bool complex, BlasTriangle triangle, int64_t m, int64_t n,
                   const void *t, void *x);

/// LAPACK's routines in double precision, or their complex counterparts. No matrix has gaps between its columns.
class Solver {
public:
  Solver(Device &device, bool complex) : device(device), complex(complex) {}

  /// Of the lower triangle.
  void potrf(int64_t n, double *a, int32_t *info);
  void getrf(int64_t n, double *a, int32_t *pivots, int32_t *info);
  void geqrf(int64_t m, int64_t n, double *a, double *taus, int32_t *info);
  void orgqr(int64_t m, int64_t n, int64_t k, double *a, double *taus, int32_t *info);
  /// Of the lower triangle.
  void syevd(bool vectors, int64_t n, double *a, double *values, int32_t *info);
  /// m is at least n. U has 0, n or m columns; with 0, there is no V^H either.
  void gesvd(int64_t m, int64_t n, int64_t uColumns, double *a, double *values, double *u, double *vh, int32_t *info);

private:
  Device &device;
  bool complex;
};

} // namespace sdlc::rt::gpu
