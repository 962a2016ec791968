// Lesson 3: sparse matrices and run-time slices, in restarted GMRES.
//   sdlc run examples/03_gmres.cpp n=2000 restart=30
#include <sdlc/sdlc.h>
using namespace sdlc;

// The correction, from a Krylov space of at most m dimensions, that leaves the least of the residual r.
Vector<double> gmres_cycle(Sparse<double> A, Vector<double> r, Index m, Scalar<double> stop) {
  Matrix<double> V = zeros<double>(m + 1, r.shape(0)); // an orthonormal basis, by rows
  Matrix<double> R = zeros<double>(m, m);              // the Hessenberg matrix, once rotations make it triangular
  Vector<double> cosine = zeros<double>(m), sine = cosine, g = zeros<double>(m + 1);
  g(0) = sqrt(dot(r, r));
  V(0) = r / g(0);
  Index k = 0;
  for (auto j : range(m)) {
    // Slice bounds may be run-time values. Gram-Schmidt runs twice, in a plain loop that is unrolled.
    auto basis = V(slice(0, j + 1));
    Vector<double> w = matmul(A, V(j)), h = zeros<double>(j + 1);
    for (int pass = 0; pass < 2; ++pass) {
      auto overlap = matmul(basis, w);
      w -= matmul(overlap, basis);
      h += overlap;
    }
    auto below = sqrt(dot(w, w));

    for (auto i : range(j)) {
      Scalar<double> upper = h(i), lower = h(i + 1);
      h(i) = cosine(i) * upper + sine(i) * lower;
      h(i + 1) = cosine(i) * lower - sine(i) * upper;
    }
    auto length = hypot(h(j), below);
    cosine(j) = h(j) / length;
    sine(j) = below / length;
    h(j) = length;
    R(slice(0, j + 1), j) = h;
    g(j + 1) = -sine(j) * g(j); // the new residual's norm, up to sign
    g(j) *= cosine(j);

    k += 1;
    break_if(abs(g(j + 1)) <= stop);
    V(j + 1) = w / below;
  }
  auto used = slice(0, k);
  return matmul(linalg::solve_triangular(R(used, used), g(used)), V(used));
}

auto gmres(Sparse<double> A, Vector<double> b, Index restart, Scalar<double> tol) {
  Vector<double> x = zeros_like(b);
  auto stop = tol * sqrt(dot(b, b));
  Index cycles = 0;
  for (auto cycle : range(1000)) {
    auto r = b - matmul(A, x);
    break_if(sqrt(dot(r, r)) <= stop);
    x += gmres_cycle(A, r, restart, stop);
    cycles += 1;
  }
  return std::tuple{x, cycles};
}

// Diffusion, drift and decay along a line, which is not symmetric. csr_array takes the entries in any order.
Sparse<double> drift_matrix(Index n) {
  Vector<int64_t> every = arange(n), left = arange(n - 1), right = left + 1;
  auto values = concat({2.6 * ones<double>(n), -1.5 * ones<double>(n - 1), -1.0 * ones<double>(n - 1)});
  return csr_array(values, concat({every, right, left}), concat({every, left, right}), n, n);
}

auto restarted_gmres(Index n, Index restart, Scalar<double> tol) {
  require(n >= 1 && restart >= 1, "n and restart must be positive");
  auto A = drift_matrix(n);
  Vector<double> solution = sin(astype<double>(arange(n)) / 7.0) + 1.0, b = matmul(A, solution);
  auto [x, cycles] = gmres(A, b, restart, tol);

  auto r = b - matmul(A, x);
  require(sqrt(dot(r, r)) <= tol * sqrt(dot(b, b)), "the true residual meets the tolerance");
  // Each diagonal entry exceeds the rest of its row by 0.1, which bounds the error by the residual over 0.1.
  require(max(abs(x - solution)) <= 10.0 * max(abs(r)) + 1e-12, "x is the solution that b was made from");
  return std::tuple{A, b, x, cycles};
}
SDLC_EXPORT(restarted_gmres, inputs(arg("n") = 500, arg("restart") = 20, arg("tol") = 1e-10),
            outputs("A", "b", "x", "cycles"));
