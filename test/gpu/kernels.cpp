// Kernels for the paths of generated GPU code that random programs seldom take.
#include <sdlc/sdlc.h>
using namespace sdlc;

// Several arrays, a coefficient, a scalar that changes, and reads beyond the edges.
auto waves(Matrix<double> u, Vector<float> line, Index steps) {
  auto mid = slice(1, -1), lo = slice(0, -2), hi = slice(2, end);
  Matrix<double> speed = 0.1 + 0.1 * u, before = u;
  Scalar<double> time = 0.0;
  for (auto step : range(steps)) {
    Matrix<double> wide = pad(u, 1);
    Matrix<double> next =
        2.0 * u - before + time + speed * (wide(lo, mid) + wide(hi, mid) + wide(mid, lo) + wide(mid, hi) - 4.0 * u);
    before = u;
    u = next;
    time += 0.01 * astype<double>(step);
  }
  for (auto step : range(steps))
    line(slice(2, -1)) = 0.5F * (line(slice(0, -3)) + line(slice(3, end)));
  return std::tuple{u, before, time, line};
}
SDLC_EXPORT(waves, inputs("u", "line", "steps"), outputs("u", "before", "time", "line"));

// Arrays that change places, are shared, and leave through nested loops and branches, all within one kernel.
auto turns(Vector<double> a, Index steps) {
  Vector<double> b = a, c = 2.0 * a;
  Index halvings = 0;
  for (auto step : range(steps)) {
    Vector<double> trial = a + flip(c);
    for (auto attempt : range(5)) {
      break_if(max(abs(trial)) < 2.0);
      trial = 0.5 * flip(trial);
      halvings += 1;
    }
    if_then(sum(trial) > sum(b) + 0.01, [&] { b = trial; }, [&] { c = b - trial(step); });
    break_if(halvings > 8);
    std::swap(a, c);
  }
  return std::tuple{a, b, c, halvings};
}
SDLC_EXPORT(turns, inputs("a", "steps"), outputs("a", "b", "c", "halvings"));

// Small and large products and scatters, in a loop and outside one.
auto libraries(Matrix<double> X, Matrix<double> W, Vector<int64_t> J, Index steps) {
  Matrix<double> bins = zeros<double>(7, W.shape(1));
  for (auto step : range(steps)) {
    W = tanh(matmul(transpose(X), matmul(X, W)) / 100.0);
    add_at(bins, J, matmul(X, W));
  }
  Vector<double> last = zeros<double>(7);
  last(J) = X(slice(), 0);
  return std::tuple{W, bins, last};
}
SDLC_EXPORT(libraries, inputs("X", "W", "J", "steps"), outputs("W", "bins", "last"));

auto products(Sparse<double> A, Vector<double> x, Matrix<double> X, Index steps) {
  for (auto step : range(steps))
    x = matmul(transpose(A), matmul(A, x)) / 64.0;
  return std::tuple{x, matmul(transpose(A), matmul(A, X)), sum(A, 0)};
}
SDLC_EXPORT(products, inputs("A", "x", "X", "steps"), outputs("x", "Y", "sums"));

// The index comes from the data, so only the device can check it.
auto chase(Vector<int64_t> next, Vector<double> weights, Index steps) {
  Index at = 0;
  for (auto step : range(steps)) {
    at = next(at);
    weights(at) += sum(weights);
  }
  return sort(weights);
}
SDLC_EXPORT(chase, inputs("next", "weights", "steps"), outputs("weights"));

// Neither array could be made at the test's sizes, where the branches and the loop keep them from it.
auto guarded(Index n, Index k) {
  Vector<double> x = ones<double>(n);
  auto scale = [&](auto work) {
    work(0) += x(0);
    x *= sum(work);
  };
  for (auto step : range(2)) {
    if_then(k > step, [&] { scale(Vector<double>(ones<double>(k - 1))); });
    x += 1.0;
  }
  for (auto step : range(2)) {
    if_then(n < 100, [&] { scale(Matrix<double>(ones<double>(n, n))); });
    x += 1.0;
  }
  for (auto step : range(k))
    scale(Matrix<double>(ones<double>(n, n)));
  return sum(x);
}
SDLC_EXPORT(guarded, inputs("n", "k"), outputs("total"));
