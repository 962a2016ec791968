// Kernels whose layouts the planner's tests predict, beside the examples.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto least_squares(Matrix<double> A, Vector<double> b, Index steps) {
  Vector<double> x = zeros<double>(A.shape(1));
  for (auto i : range(steps))
    x += 1e-7 * matmul(transpose(A), b - matmul(A, x));
  return x;
}
SDLC_EXPORT(least_squares, inputs("A", "b", "steps"), outputs("x"));

auto product(Matrix<double> A, Matrix<double> B) { return matmul(A, B); }
SDLC_EXPORT(product, inputs("A", "B"), outputs("C"));

auto stencil(Array<double, 3> u, Index steps) {
  auto m = slice(1, -1), l = slice(0, -2), h = slice(2, end);
  for (auto i : range(steps))
    u(m, m, m) = (u(l, m, m) + u(h, m, m) + u(m, l, m) + u(m, h, m) + u(m, m, l) + u(m, m, h)) / 6.0;
  return u;
}
SDLC_EXPORT(stencil, inputs("u", "steps"), outputs("u"));

auto doubled(Matrix<double> A) { return 2.0 * A; }
SDLC_EXPORT(doubled, inputs("A"), outputs("B"));

auto look_up(Vector<double> table, Vector<int64_t> J, Index steps) {
  Scalar<double> total = 0.0;
  for (auto i : range(steps))
    total += sum(take(table, (J + i) % table.shape(0)));
  return total;
}
SDLC_EXPORT(look_up, inputs("table", "J", "steps"), outputs("total"));

auto sorted_rows(Matrix<double> A) { return sort(A); }
SDLC_EXPORT(sorted_rows, inputs("A"), outputs("B"));

auto most_common(Vector<int64_t> keys) { return argmax(bincount(keys)); }
SDLC_EXPORT(most_common, inputs("keys"), outputs("key"));
