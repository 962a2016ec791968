// Triangular factors, and solves with them.

#include "runtime/gpu/routines/matrices.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_triangular;

SDLC_DEFINE_GPU_ROUTINE(cholesky) {
  const Matrices a(inputs[1], integerOf(inputs[0]));
  const int64_t n = a.rows;
  CholeskyJob job{{}, a, Matrices(outputs[0], a.complex), n};
  job.aAt = job.batch.reserve(a.words(n * n));
  BatchKernel kernel(device, sdlc_unit_triangular, a.complex ? "cholesky_complex" : "cholesky_real", a.count, n * n);
  if (!solverServes(device, a.count, n, n))
    return kernel.run(job);
  kernel.runAround(job, [&](double *area) { Solver(device, a.complex).potrf(n, area + job.aAt, infoOf(area)); });
}

SDLC_DEFINE_GPU_ROUTINE(lu) {
  const Matrices a(inputs[1], integerOf(inputs[0]));
  const int64_t n = a.rows;
  LuJob job{{},
            a.transposed(),
            Matrices(outputs[0], a.complex).transposed(),
            outputs[1].as<int64_t>(),
            outputs[2].as<int32_t>(),
            n};
  job.aAt = job.batch.reserve(a.words(n * n));
  job.pivotsAt = job.batch.reserve(sharesOf(n, 2));
  BatchKernel kernel(device, sdlc_unit_triangular, a.complex ? "lu_complex" : "lu_real", a.count, n * n);
  if (!solverServes(device, a.count, n, n))
    return kernel.run(job);
  kernel.runAround(job, [&](double *area) {
    Solver(device, a.complex).getrf(n, area + job.aAt, reinterpret_cast<int32_t *>(area + job.pivotsAt), infoOf(area));
  });
}

SDLC_DEFINE_GPU_ROUTINE(solve_triangular) {
  if (outputs[0].size() == 0)
    return;
  const Matrices t(inputs[1], integerOf(inputs[0])), b(inputs[2], t.complex), x(outputs[0], t.complex);
  const bool lower = integerOf(inputs[3]), unitDiagonal = integerOf(inputs[4]), transposed = integerOf(inputs[5]);
  const int64_t n = t.rows, width = x.columns;
  if (isFewEnough(t.count, n) && width <= INT32_MAX && blasServes(device, n)) {
    // BLAS sees T^T and X^T, so it divides from the right.
    const int64_t bytes = t.words(t.numbers.bytes);
    device.copy(x.numbers.data, b.numbers.data, t.count * n * width * bytes);
    for (int64_t z = 0; z < t.count; ++z)
      trsmFromRight(device, t.numbers.bytes == 4, t.complex, {!lower, unitDiagonal, transposed}, width, n,
                    inputs[1].as<char>() + z * n * n * bytes, outputs[0].as<char>() + z * n * width * bytes);
    return;
  }
  SubstituteJob job{{}, transposed ? t.transposed() : MatrixList(t), b, x, n, width, lower != transposed, unitDiagonal};
  job.xAt = job.batch.reserve(t.words(n * width));
  BatchKernel(device, sdlc_unit_triangular, t.complex ? "substitute_complex" : "substitute_real", t.count, n * width)
      .run(job);
}

} // namespace sdlc::rt::gpu
