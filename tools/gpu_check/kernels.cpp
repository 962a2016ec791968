// What tools/gpu-check runs besides the examples.
#include <sdlc/sdlc.h>
using namespace sdlc;

// Conformance: each reaches one family of device code.

auto maps(Matrix<double> X, Vector<float> y) {
  Matrix<double> Y = tanh(X) + exp(-abs(X)) * log1p(X * X);
  Vector<float> z = sqrt(abs(y)) * sin(y);
  return std::tuple{Y, z, sum(Y), sum(X, 0), max(X, 1), argmin(y), count_nonzero(X > 0), Matrix<double>(transpose(X))};
}
SDLC_EXPORT(maps, inputs("X", "y"), outputs("Y", "z", "total", "columns", "rows", "lowest", "positive", "turned"));

auto orders(Vector<double> x, Vector<int64_t> keys) {
  Vector<double> sums = zeros<double>(max(keys) + 1);
  add_at(sums, keys, x);
  return std::tuple{sort(x), argsort(keys), top_k(x, 17).indices, cumulative_sum(x), Vector<double>(x(x > 1.0)), sums};
}
SDLC_EXPORT(orders, inputs("x", "keys"), outputs("sorted", "order", "best", "running", "large", "sums"));

auto draws(Index n, Index seed) {
  Random rng(seed);
  Vector<double> normal = rng.standard_normal<double>(n);
  Vector<double> gammas = rng.gamma(2.5, n);
  Vector<int64_t> shuffled = rng.permutation(n);
  return std::tuple{normal, gammas, shuffled};
}
SDLC_EXPORT(draws, inputs("n", "seed"), outputs("normal", "gammas", "shuffled"));

auto factors(Matrix<double> X) {
  Matrix<double> G = matmul(transpose(X), X);
  return std::tuple{
      G, linalg::cholesky(G), linalg::qr(X).R, linalg::eigvalsh(G), linalg::svdvals(X), linalg::solve(G, X(0))};
}
SDLC_EXPORT(factors, inputs("X"), outputs("G", "L", "R", "eigenvalues", "singular", "solved"));

auto patterns(Sparse<double> A, Vector<double> x) {
  return std::tuple{Vector<double>(matmul(A, x)), Vector<double>(matmul(transpose(A), x)),
                    Sparse<double>(A + transpose(A))};
}
SDLC_EXPORT(patterns, inputs("A", "x"), outputs("forward", "backward", "symmetric"));

auto lookup(Vector<double> x, Vector<int64_t> keys) { return Vector<double>(x(keys)); }
SDLC_EXPORT(lookup, inputs("x", "keys"), outputs("found"));

// Benchmarks, and their inputs.

auto noise(Index m, Index n) {
  Random rng(1);
  return Matrix<double>(rng.standard_normal<double>(m, n));
}
SDLC_EXPORT(noise, inputs("m", "n"), outputs("X"));

auto alternating(Index n) { return Vector<double>(astype<double>(arange(n) % 2)); }
SDLC_EXPORT(alternating, inputs("n"), outputs("x"));

auto poisson(Index side) {
  Vector<double> one = ones<double>(side - 1);
  Sparse<double> T = 2.0 * eye_array<double>(side) - diags_array(one, 1) - diags_array(one, -1);
  return Sparse<double>(kron(eye_array<double>(side), T) + kron(T, eye_array<double>(side)));
}
SDLC_EXPORT(poisson, inputs("side"), outputs("A"));

// The runtime hands this result over with the driver's own copy.
auto unchanged(Vector<double> x) { return x; }
SDLC_EXPORT(unchanged, inputs("x"), outputs("y"));

auto triad(Vector<double> x, Vector<double> y) { return Vector<double>(x + 3.0 * y); }
SDLC_EXPORT(triad, inputs("x", "y"), outputs("z"));

auto inner(Vector<double> x, Vector<double> y) { return dot(x, y); }
SDLC_EXPORT(inner, inputs("x", "y"), outputs("total"));
