// Methods that visit a few rows or columns in each step, and methods whose operators never change.
#include <sdlc/sdlc.h>
using namespace sdlc;

using Real = Scalar<double>;
using Vec = Vector<double>;
using Dense = Matrix<double>;

auto shrink(auto z, Real by) { return sign(z) * maximum(abs(z) - by, 0.0); }

// Cyclic coordinate descent for the elastic net.
auto cd(Dense A, Vec b, Real lambda, Index steps) {
  Vec x = zeros<double>(A.shape(1)), r = b;
  for (auto i : range(steps)) {
    auto j = i % A.shape(1);
    Vec a = A(slice(), j);
    auto norm2 = dot(a, a);
    Real next = shrink(norm2 * x(j) + dot(a, r), lambda) / (norm2 + lambda);
    r -= (next - x(j)) * a;
    x(j) = next;
  }
  return x;
}

// Ridge regression in epochs, each in a new order.
auto permuted(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(1);
  Vec x = zeros<double>(A.shape(1)), r = b, norms = sum(A * A, 0);
  for (auto epoch : range(floor_divide(steps, A.shape(1)))) {
    auto order = rng.permutation(A.shape(1));
    for (auto k : range(A.shape(1))) {
      Index j = order(k);
      Real delta = (dot(A(slice(), j), r) - lambda * x(j)) / (norms(j) + lambda);
      x(j) += delta;
      r -= delta * A(slice(), j);
    }
  }
  return x;
}

// The sparse group lasso, by proximal steps on random blocks of 3 coordinates.
template <class Data> auto block_descent(Data A, Vec b, Real lambda, Index steps) {
  Random rng(2);
  Vec x = zeros<double>(A.shape(1)), r = b;
  for (auto i : range(steps)) {
    auto J = rng.choice(A.shape(1), 3);
    auto AJ = take(A, J, 1);
    auto step = 1.0 / (sum(AJ * AJ) + 1.0);
    Vec z = shrink(take(x, J) + step * matmul(transpose(AJ), r), step * lambda);
    Vec delta = z * maximum(1.0 - step * lambda / (linalg::norm(z) + 1e-30), 0.0) - take(x, J);
    x(J) += delta;
    r -= matmul(AJ, delta);
  }
  return x;
}
auto bcd(Dense A, Vec b, Real lambda, Index steps) { return block_descent(A, b, lambda, steps); }
auto bcd_sparse(Sparse<double> A, Vec b, Real lambda, Index steps) { return block_descent(A, b, lambda, steps); }

// Ridge regression that solves for each block exactly.
auto exact_blocks(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(3);
  Vec x = zeros<double>(A.shape(1)), r = b;
  for (auto i : range(steps)) {
    auto J = rng.choice(A.shape(1), 2);
    auto AJ = take(A, J, 1);
    Vec delta = linalg::solve(matmul(transpose(AJ), AJ) + lambda * eye<double>(2), matmul(r, AJ) - lambda * x(J));
    x(J) += delta;
    r -= matmul(AJ, delta);
  }
  return x;
}

// The accelerated method of Fercoq and Richtarik for the lasso, which carries two residuals.
auto accelerated(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(4);
  Real blocks = A.shape(1) / 2.0, theta = 1.0 / blocks;
  Vec y = zeros<double>(A.shape(1)), z = y, Ay = zeros_like(b), rz = -b;
  for (auto i : range(steps)) {
    auto J = rng.choice(A.shape(1), 2);
    auto AJ = take(A, J, 1);
    auto step = 1.0 / (blocks * theta * (sum(AJ * AJ) + 1.0));
    Vec dz = shrink(z(J) - step * matmul(transpose(AJ), theta * theta * Ay + rz), step * lambda) - z(J);
    auto weight = (1.0 - blocks * theta) / (theta * theta);
    z(J) += dz;
    y(J) -= weight * dz;
    rz += matmul(AJ, dz);
    Ay -= weight * matmul(AJ, dz);
    theta = (sqrt(pow(theta, 4) + 4.0 * theta * theta) - theta * theta) / 2.0;
  }
  return Vec(theta * theta * y + z);
}

// Dual coordinate ascent for a support vector machine with the labels sign(b).
auto dual(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(5);
  Vec w = zeros<double>(A.shape(1)), alpha = zeros_like(b);
  for (auto step : range(steps)) {
    Index i = rng.integers(0, A.shape(0));
    Real label = sign(b(i));
    Real next = clip(alpha(i) + (1.0 - label * dot(A(i), w)) / (dot(A(i), A(i)) + 1e-12), 0.0, lambda);
    w += (next - alpha(i)) * label * A(i);
    alpha(i) = next;
  }
  return w;
}

// Kernel ridge regression with a Gaussian kernel, by coordinate descent on the dual.
auto kernel_ridge(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(6);
  Vec alpha = zeros_like(b), norms = sum(A * A, 1);
  for (auto step : range(steps)) {
    Index i = rng.integers(0, A.shape(0));
    Vec column = exp((2.0 * matmul(A, A(i)) - norms - norms(i)) / 100.0);
    alpha(i) += (b(i) - dot(column, alpha) - lambda * alpha(i)) / (1.0 + lambda);
  }
  return alpha;
}

auto kaczmarz(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(7);
  Vec x = zeros<double>(A.shape(1));
  for (auto step : range(steps)) {
    Index i = rng.integers(0, A.shape(0));
    x += (b(i) - dot(A(i), x)) / (dot(A(i), A(i)) + lambda) * A(i);
  }
  return x;
}

auto kaczmarz_sparse(Sparse<double> A, Vec b, Real lambda, Index steps) {
  Vec x = zeros<double>(A.shape(1)), norms = sum(A * A, 1);
  for (auto step : range(steps)) {
    auto i = step % A.shape(0);
    auto row = A(slice(i, i + 1));
    x += matmul(transpose(row), (b(i) - matmul(row, x)) / (norms(i) + lambda));
  }
  return x;
}

// Logistic regression with weight decay, on batches of 4 rows.
template <class Data> auto stochastic_gradients(Data A, Vec b, Real lambda, Index steps) {
  Random rng(8);
  Vec w = zeros<double>(A.shape(1));
  for (auto i : range(steps)) {
    auto I = rng.integers(0, A.shape(0), 4);
    auto batch = take(A, I, 0);
    auto rate = 0.1 / sqrt(i + 1.0);
    Vec error = where(b(I) > 0.0, 1.0, 0.0) - 1.0 / (1.0 + exp(-matmul(batch, w)));
    w = (1.0 - rate * lambda) * w + rate * matmul(transpose(batch), error);
  }
  return w;
}
auto sgd(Dense A, Vec b, Real lambda, Index steps) { return stochastic_gradients(A, b, lambda, steps); }
auto sgd_sparse(Sparse<double> A, Vec b, Real lambda, Index steps) { return stochastic_gradients(A, b, lambda, steps); }

// Moving slices of 7 columns; the last of each pass is shorter.
auto sliced(Dense A, Vec b, Real lambda, Index steps) {
  Vec x = zeros<double>(A.shape(1)), r = b;
  Index first = 0;
  for (auto i : range(steps)) {
    auto J = slice(first, first + 7);
    Dense AJ = A(slice(), J);
    Vec delta = (matmul(r, AJ) - lambda * x(J)) / (sum(AJ * AJ) + lambda);
    x(J) += delta;
    r -= matmul(AJ, delta);
    first = where(first + 7 < A.shape(1), first + 7, 0);
  }
  return x;
}

// In these two, the vector that meets the samples does not change linearly.
auto stored_kernel(Dense A, Vec b, Real lambda, Index steps) {
  Dense K = matmul(A, transpose(A));
  Vec alpha = zeros_like(b);
  for (auto step : range(steps)) {
    Index i = step % A.shape(0);
    alpha(i) += (b(i) - dot(K(i), alpha) - lambda * alpha(i)) / (K(i, i) + lambda);
  }
  return alpha;
}

auto proximal_sgd(Dense A, Vec b, Real lambda, Index steps) {
  Random rng(9);
  Vec w = zeros<double>(A.shape(1));
  for (auto i : range(steps)) {
    auto I = rng.integers(0, A.shape(0), 4);
    w = shrink(w + 0.01 * matmul(b(I) - matmul(A(I), w), A(I)), 0.001 * lambda);
  }
  return w;
}

auto fista(Dense A, Vec b, Real lambda, Index steps) {
  Real rate = 1.0 / sum(A * A), t = 1.0;
  Vec x = zeros<double>(A.shape(1)), y = x;
  for (auto i : range(steps)) {
    Vec next = shrink(y - rate * matmul(transpose(A), matmul(A, y) - b), rate * lambda);
    Real t_next = (1.0 + sqrt(1.0 + 4.0 * t * t)) / 2.0;
    y = next + (t - 1.0) / t_next * (next - x);
    x = next;
    t = t_next;
  }
  return x;
}

// Gradient descent, until the residual is below lambda times that of x = 0.
auto descent(Dense A, Vec b, Real lambda, Index steps) {
  Real rate = 1.0 / sum(A * A);
  Vec x = zeros<double>(A.shape(1));
  for (auto i : range(steps)) {
    Vec r = b - matmul(A, x);
    break_if(linalg::norm(r) <= lambda * linalg::norm(b));
    x += rate * matmul(r, A);
  }
  return x;
}

#define EXPORT_FIT(name) SDLC_EXPORT(name, inputs("A", "b", "lambda", "steps"), outputs("x"))
EXPORT_FIT(cd);
EXPORT_FIT(permuted);
EXPORT_FIT(bcd);
EXPORT_FIT(bcd_sparse);
EXPORT_FIT(exact_blocks);
EXPORT_FIT(accelerated);
EXPORT_FIT(dual);
EXPORT_FIT(kernel_ridge);
EXPORT_FIT(kaczmarz);
EXPORT_FIT(kaczmarz_sparse);
EXPORT_FIT(sgd);
EXPORT_FIT(sgd_sparse);
EXPORT_FIT(sliced);
EXPORT_FIT(stored_kernel);
EXPORT_FIT(proximal_sgd);
EXPORT_FIT(fista);
EXPORT_FIT(descent);
