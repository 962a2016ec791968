// One kernel for each group of mechanisms in lowering/partition. All take the same inputs.
#include <sdlc/sdlc.h>
using namespace sdlc;

using Indices = Vector<int64_t>;

auto windows(Matrix<double> x, Indices, Index k) {
  auto all = slice();
  Matrix<double> strided = x, joined = concat({x, flip(x, 0)}, 0);
  strided(slice(0, end, 2), slice(1, end, 3)) *= 3.0;
  strided(slice(k, end), all) += 1.0;
  auto square = matmul(x, transpose(x));
  return std::tuple{strided,
                    concat({joined, joined}, 1),
                    x(slice(k, end, 3), slice(end, 0, -2)),
                    roll(x, 2, 0) + roll(x, -1, 1),
                    pad(x, 2),
                    square + transpose(square) + diagonal(square),
                    x(-1) * x(0, -1),
                    diff(x, 1, 0)};
}

auto ghosts(Matrix<double> x, Indices, Index k) {
  auto mid = slice(1, -1), lo = slice(0, -2), hi = slice(2, end), all = slice();
  Matrix<double> u = x, v = x, small = ones<double>(23, 19);
  Vector<double> columns = zeros<double>(x.shape(1)), line = x(all, 0);
  Scalar<double> total = 1.0, least = 0.0;
  Matrix<double> gram = zeros<double>(x.shape(1), x.shape(1));
  for (auto step : range(k + 1)) {
    auto p = pad(u, 2);
    u = 0.3 * p(slice(0, -4), slice(4, end)) + 0.2 * p(slice(3, -1), slice(2, -2)) + x;
    v(mid, mid) += 0.1 * (u(lo, mid) * x(hi, mid) - v(mid, hi));
    small(mid, mid) = 0.3 * (small(lo, lo) + small(hi, mid) + small(mid, hi));
    line(mid) = 0.4 * (line(lo) + line(hi)) + sum(v(mid, all), 1);
    u = 0.5 * (roll(u, 1, 0) + roll(roll(u, -1, 0), 2, 1)) - 0.1 * roll(u, -1, 1) * roll(u, k, 0);
    total += sum(u * v);
    least = minimum(least, min(v));
    columns += max(u, 0);
    gram += matmul(transpose(u), v);
  }
  return std::tuple{u, v, small, line, total, least, columns, gram};
}

auto routes(Matrix<double> x, Indices J, Index k) {
  auto rows = J % x.shape(0), columns = -1 - J % x.shape(1);
  Matrix<double> assigned = x, summed = x, largest = x, single = x;
  auto picked = take(x, rows, 0);
  assigned(rows) = picked + expand_dims(astype<double>(arange(J.shape(0))), 1);
  add_at(summed, rows, picked);
  maximum_at(largest, rows, -picked);
  single(rows, columns) = astype<double>(arange(J.shape(0)));
  return std::tuple{assigned,
                    summed,
                    largest,
                    single,
                    take(x, columns, 1),
                    x(rows(rows % J.shape(0)), columns),
                    take_along_axis(x, argsort(x, 1), 1),
                    bincount(J)};
}

auto shapes(Matrix<double> x, Indices J, Index k) {
  auto m = x.shape(0), n = x.shape(1);
  auto cube = expand_dims(x, 2) * astype<double>(J);
  Vector<double> grown = x(0);
  Matrix<double> swept = x, chosen = x;
  for (auto step : range(k + 2)) {
    grown = concat({grown(slice(1, end)), sum(x, 1) + sum(grown)});
    break_if(step == 2);
    if_then(step == 0, [&] { chosen = 0.5 * transpose(chosen); }, [&] { swept += 1.0; });
  }
  for (auto i : range(1, m))
    swept(i) += 0.5 * swept(i - 1);
  for (auto j : range(1, n))
    swept(slice(), j) -= 0.5 * swept(slice(), j - 1);
  return std::tuple{
      reshape(x, n, m), reshape(cube, m, n * J.shape(0)), sum(cube, {0, 2}), grown, swept, chosen, sort(sort(x, 1), 0),
      x(x > 0.0)};
}

auto patterns(Matrix<double> x, Indices J, Index k) {
  auto A = csr_array(where(x > 0.0, x, 0.0));
  Vector<double> v = x(0), w = x(slice(), 0);
  for (auto step : range(k + 1)) {
    w = 0.1 * matmul(A, v) + w;
    v = 0.1 * matmul(transpose(A), w) - v;
  }
  return std::tuple{v,
                    w,
                    matmul(A, transpose(x)),
                    matmul(transpose(x), A),
                    sum(A, 0),
                    to_dense(A * v),
                    A.row() * 100 + A.col(),
                    transpose(filter(A, A.data() > 0.5))};
}

#define EXPORT(name) SDLC_EXPORT(name, inputs("x", "J", "k"), outputs("a", "b", "c", "d", "e", "f", "g", "h"))
EXPORT(windows);
EXPORT(ghosts);
EXPORT(routes);
EXPORT(shapes);
EXPORT(patterns);
