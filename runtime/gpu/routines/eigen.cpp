// Eigenvalues and eigenvectors. Neither vendor's library solves the general problem on the device alone.

#include "runtime/gpu/routines/matrices.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_eig, sdlc_unit_eigh;

namespace {

/// Reserves room for the matrix, its values and their order.
EigenJob jobOf(const Matrices &a, const View *outputs, bool wantsVectors, bool complexValues, bool complexVectors) {
  const int64_t n = a.rows, size = complexVectors ? 2 * n * n : n * n;
  EigenJob job{{},
               a,
               Matrices(numbersOf(outputs[0]), complexValues, a.count, n, 1),
               wantsVectors ? Matrices(outputs[1], complexVectors) : MatrixList{},
               n,
               wantsVectors};
  job.aAt = job.batch.reserve(size);
  job.valuesAt = job.batch.reserve(complexValues ? 2 * n : n);
  job.orderAt = job.batch.reserve(n);
  return job;
}

void orientVectors(Device &device, const EigenJob &job, int64_t count) {
  if (job.wantsVectors)
    orient(device, {job.vectors, {}, count, job.n, job.n, 0});
}

void decomposeHermitian(Device &device, const View *inputs, const View *outputs, bool wantsVectors) {
  const Matrices a(inputs[1], integerOf(inputs[0]));
  const int64_t n = a.rows;
  EigenJob job = jobOf(a, outputs, wantsVectors, false, a.complex);
  BatchKernel kernel(device, sdlc_unit_eigh, a.complex ? "eigh_complex" : "eigh_real", a.count, n * n);
  if (solverServes(device, a.count, n, n)) {
    kernel.runAround(job, [&](double *area) {
      Solver(device, a.complex).syevd(wantsVectors, n, area + job.aAt, area + job.valuesAt, infoOf(area));
    });
  } else {
    job.vAt = job.batch.reserve(a.words(wantsVectors ? n * n : 0));
    job.workAt = job.batch.reserve(kRotationWords * sharesOf(n, 2));
    kernel.run(job);
  }
  orientVectors(device, job, a.count);
}

void decomposeGeneral(Device &device, const View *inputs, const View *outputs, bool wantsVectors) {
  const Matrices a(inputs[1], integerOf(inputs[0]));
  const int64_t n = a.rows, size = wantsVectors ? n * n : 0;
  EigenJob job = jobOf(a, outputs, wantsVectors, true, true);
  job.vAt = job.batch.reserve(2 * size);
  job.workAt = job.batch.reserve(2 * std::max<int64_t>(size, 3));
  // A step of a sweep touches only three rows and columns.
  BatchKernel(device, sdlc_unit_eig, "eig", a.count, 2 * n).run(job, false);
  orientVectors(device, job, a.count);
}

} // namespace

SDLC_DEFINE_GPU_ROUTINE(eigh) { decomposeHermitian(device, inputs, outputs, true); }
SDLC_DEFINE_GPU_ROUTINE(eigvalsh) { decomposeHermitian(device, inputs, outputs, false); }
SDLC_DEFINE_GPU_ROUTINE(eig) { decomposeGeneral(device, inputs, outputs, true); }
SDLC_DEFINE_GPU_ROUTINE(eigvals) { decomposeGeneral(device, inputs, outputs, false); }

} // namespace sdlc::rt::gpu
