// Kernels for the tests of the launcher, the program and the C interface on ranks.
#include <sdlc/sdlc.h>
using namespace sdlc;

// Every kind of dense argument and result.
auto blend(Matrix<double> a, Vector<double> row, Scalar<double> scale, Vector<int64_t> picks) {
  require(scale != 0.0, "scale must not be zero");
  Matrix<double> total = scale * a + row;
  Vector<double> sums = sum(total, 1);
  Scalar<double> picked = sum(take(sums, picks));
  return std::tuple{total, sums, picked, a};
}
SDLC_EXPORT(blend, inputs("a", "row", "scale", "picks"), outputs("total", "sums", "picked", "a"));

auto power(Sparse<double> A, Vector<double> x, Index steps) {
  for (auto i : range(steps))
    x = matmul(A, x);
  Sparse<double> doubled = 2.0 * A;
  return std::tuple{x, doubled};
}
SDLC_EXPORT(power, inputs("A", "x", "steps"), outputs("x", "doubled"));

// Results of every element type, with no input to read.
auto draw(Index rows, Index columns) {
  Random rng(7);
  Matrix<double> uniform = rng.random<double>(rows, columns);
  Matrix<float> holes = where(uniform < 0.25, NAN, astype<float>(uniform));
  Matrix<bool> small = uniform < 0.5;
  Vector<int64_t> digits = rng.integers(0, 10, rows);
  Vector<std::complex<double>> turned = astype<std::complex<double>>(digits) * std::complex<double>(1, -2);
  print("drew {} rows", rows);
  return std::tuple{uniform, holes, small, digits, turned};
}
SDLC_EXPORT(draw, inputs("rows", "columns"), outputs("uniform", "holes", "small", "digits", "turned"));

auto spectrum(Matrix<double> A) { return linalg::eigvals(A); }
SDLC_EXPORT(spectrum, inputs("A"), outputs("values"));

auto spin(Vector<double> x, Index steps) {
  print("started");
  for (auto i : range(steps))
    x = 1.0 + x / sum(x);
  return x;
}
SDLC_EXPORT(spin, inputs("x", "steps"), outputs("x"));
