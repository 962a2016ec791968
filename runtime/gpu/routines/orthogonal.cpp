// QR, the SVD and least squares. All three first reduce a tall matrix to a small triangle, by a tree of QR
// factorizations.

#include "runtime/gpu/routines/matrices.h"

#include <functional>

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_orthogonal;

namespace {

/// A library goes on to factor B, which costs little only if that is narrow.
bool libraryFactors(Device &device, const Panel &panel, int64_t qColumns) {
  return panel.extra <= panel.n &&
         std::max(panel.n + panel.extra, qColumns) <= INT32_MAX / std::max<int64_t>(panel.m, 1) &&
         solverServes(device, panel.count, panel.m, panel.n);
}

void factorQr(Device &device, QrJob job) {
  const Panel &panel = job.panel;
  const int64_t m = sharesOf(panel.m, job.chunks), columns = panel.n + panel.extra, steps = std::min(m, columns);
  job.aAt = job.batch.reserve(panel.a.words(m * columns));
  job.qAt = job.batch.reserve(panel.a.words(m * job.qColumns));
  job.tausAt = job.batch.reserve(panel.a.words(steps));
  BatchKernel kernel(device, sdlc_unit_orthogonal, panel.a.complex ? "qr_complex" : "qr_real", panel.count * job.chunks,
                     m * std::max(columns, job.qColumns));
  if (job.chunks > 1 || job.seeds.numbers.data != nullptr || !libraryFactors(device, panel, job.qColumns))
    return kernel.run(job);
  kernel.runAround(job, [&](double *area) {
    Solver solver(device, panel.a.complex);
    solver.geqrf(m, columns, area + job.aAt, area + job.tausAt, infoOf(area));
    if (job.qColumns == 0)
      return;
    device.copy(area + job.qAt, area + job.aAt, panel.a.words(m * steps) * static_cast<int64_t>(sizeof(double)));
    solver.orgqr(m, job.qColumns, steps, area + job.qAt, area + job.tausAt, infoOf(area));
  });
}

/// The most rows of a chunk: as many as fit in shared memory, but enough for its triangle to be much smaller.
int64_t chunkRows(const Device &device, const Panel &panel, int64_t leftColumns) {
  const int64_t columns = std::max<int64_t>(panel.n + panel.extra + leftColumns, 1);
  const int64_t fitting = (kSharedWords - 8) / panel.a.words(columns) - 2;
  return device.finestGrain() ? std::max<int64_t>(4 * panel.n, 8) : std::max({8 * panel.n, fitting, int64_t{32}});
}

/// Calls `factor(small, left)` for a panel with at most `enough` rows and the same Gram matrix: A = Q small. It assigns
/// a left factor L of `leftColumns`, and this assigns Q L. Each chunk of rows gives way to its triangle; on the way
/// back it is factored again, which costs less than storing its reflectors and reading them.
void throughTriangles(Device &device, const Panel &panel, const MatrixList &left, int64_t leftColumns, int64_t enough,
                      const std::function<void(const Panel &, const MatrixList &)> &factor) {
  if (panel.m <= enough || panel.n == 0)
    return factor(panel, left);
  const int64_t chunks = leftColumns == 0 && libraryFactors(device, panel, 0)
                             ? 1
                             : sharesOf(panel.m, chunkRows(device, panel, leftColumns));
  const int64_t rows = chunks * panel.n;
  const ScratchMatrices triangles(device, panel.a.complex, panel.count, rows, panel.n + panel.extra);
  const ScratchMatrices seeds(device, panel.a.complex, panel.count, rows, leftColumns);
  factorQr(device, {{}, panel, {}, triangles.list, 0, panel.n, chunks});
  throughTriangles(device,
                   {triangles.list, triangles.list.fromColumn(panel.n), panel.count, rows, panel.n, panel.extra},
                   seeds.list, leftColumns, enough, factor);
  if (leftColumns > 0)
    factorQr(device, {{}, panel, left, {}, leftColumns, 0, chunks, seeds.list});
}

int64_t mostRowsToRotate(int64_t n) { return std::max<int64_t>(2 * n, 16); }

void decomposeAtOnce(Device &device, SvdJob job, int64_t count) {
  const int64_t m = job.m, n = job.n;
  job.aAt = job.batch.reserve(job.a.words(m * n));
  job.uAt = job.batch.reserve(job.a.words(m * job.uColumns));
  job.vAt = job.batch.reserve(job.a.words(job.vectors ? n * n : 0));
  job.valuesAt = job.batch.reserve(n);
  job.orderAt = job.batch.reserve(n);
  job.tausAt = job.batch.reserve(n);
  BatchKernel kernel(device, sdlc_unit_orthogonal, job.a.complex ? "svd_complex" : "svd_real", count,
                     m * std::max(n, job.uColumns));
  if (job.uColumns > INT32_MAX / std::max<int64_t>(m, 1) || !solverServes(device, count, m, n))
    return kernel.run(job);
  kernel.runAround(job, [&](double *area) {
    Solver(device, job.a.complex)
        .gesvd(m, n, job.uColumns, area + job.aAt, area + job.valuesAt, area + job.uAt, area + job.vAt, infoOf(area));
  });
}

/// `job` may be of wide matrices, whose V^H has `vRows`. The factors of A^T are those of A, transposed.
void decompose(Device &device, SvdJob job, int64_t count, int64_t vRows) {
  if (job.m < job.n)
    job = {{},    job.a.transposed(), job.vh.transposed(), job.u.transposed(), job.values, job.n, job.m,
           vRows, job.vectors};
  if (job.uColumns > job.n || (job.vectors && solverServes(device, count, job.m, job.n)))
    return decomposeAtOnce(device, job, count);
  throughTriangles(device, {job.a, {}, count, job.m, job.n, 0}, job.u, job.uColumns, mostRowsToRotate(job.n),
                   [&](const Panel &small, const MatrixList &left) {
                     decomposeAtOnce(device,
                                     {{}, small.a, left, job.vh, job.values, small.m, job.n, job.uColumns, job.vectors},
                                     count);
                   });
}

} // namespace

SDLC_DEFINE_GPU_ROUTINE(qr) {
  const Matrices a(inputs[1], integerOf(inputs[0])), q(outputs[0], a.complex), r(outputs[1], a.complex);
  const Panel panel{a, {}, a.count, a.rows, a.columns, 0};
  const auto factor = [&](const Panel &small, const MatrixList &left) {
    factorQr(device, {{}, small, left, r, q.columns, r.rows});
  };
  if (q.columns > a.columns || libraryFactors(device, panel, q.columns))
    return factor(panel, q);
  throughTriangles(device, panel, q, q.columns, chunkRows(device, panel, q.columns), factor);
}

SDLC_DEFINE_GPU_ROUTINE(svd) {
  const Matrices a(inputs[1], integerOf(inputs[0])), u(outputs[1], a.complex), vh(outputs[2], a.complex);
  decompose(device, {{}, a, u, vh, numbersOf(outputs[0]), a.rows, a.columns, u.columns, true}, a.count, vh.rows);
  orient(device, {vh.transposed(), u, a.count, std::min(a.rows, a.columns), a.columns, a.rows});
}

SDLC_DEFINE_GPU_ROUTINE(svdvals) {
  const Matrices a(inputs[1], integerOf(inputs[0]));
  decompose(device, {{}, a, {}, {}, numbersOf(outputs[0]), a.rows, a.columns, 0, false}, a.count, 0);
}

SDLC_DEFINE_GPU_ROUTINE(lstsq) {
  const Matrices a(inputs[1], integerOf(inputs[0])), b(inputs[2], a.complex), x(outputs[0], a.complex);
  const int64_t n = a.columns, p = std::min(a.rows, n), width = b.columns;
  const auto solve = [&](const Panel &small, const MatrixList &) {
    const ScratchMatrices u(device, a.complex, a.count, small.m, p), vh(device, a.complex, a.count, p, n);
    const Scratch<double> singular(device, a.count * p);
    decompose(device, {{}, small.a, u.list, vh.list, numbersOf(singular.data()), small.m, n, p, true}, a.count, p);
    LeastSquaresJob job{{},
                        u.list,
                        vh.list,
                        small.b,
                        x,
                        singular.data(),
                        numbersOf(inputs[3]),
                        numbersOf(outputs[1]),
                        outputs[2].as<int64_t>(),
                        small.m,
                        n,
                        p,
                        width};
    job.yAt = job.batch.reserve(2 * p * width);
    BatchKernel(device, sdlc_unit_orthogonal, "least_squares", a.count, n * width).run(job);
  };
  throughTriangles(device, {a, b, a.count, a.rows, n, width}, {}, 0, mostRowsToRotate(n), solve);
}

} // namespace sdlc::rt::gpu
