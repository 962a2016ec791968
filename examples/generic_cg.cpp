// One conjugate gradient solver for a sparse matrix, a dense matrix and an operator that is never stored.
#include <sdlc/sdlc.h>
using namespace sdlc;

template <class Operator, class Field> auto cg(Operator apply, Field b, Scalar<double> tol, Index maxit) {
  Field x = zeros_like(b), r = b, p = r;
  Scalar<double> rs = sum(r * r);
  auto stop = tol * tol * rs;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(rs <= stop);
    auto Ap = apply(p);
    auto alpha = rs / sum(p * Ap);
    x += alpha * p;
    r -= alpha * Ap;
    auto rs_new = sum(r * r);
    p = r + (rs_new / rs) * p;
    rs = rs_new;
    iterations += 1;
  }
  return std::tuple{x, iterations};
}

auto cg_sparse(Sparse<double> A, Vector<double> b, Scalar<double> tol, Index maxit) {
  return cg([&](auto p) { return matmul(A, p); }, b, tol, maxit);
}

auto cg_dense(Matrix<double> A, Vector<double> b, Scalar<double> tol, Index maxit) {
  return cg([&](auto p) { return matmul(A, p); }, b, tol, maxit);
}

// The 7-point Laplacian, with zeros outside the grid.
auto cg_stencil(Array<double, 3> b, Scalar<double> tol, Index maxit) {
  auto laplacian = [](Array<double, 3> p) {
    auto u = pad(p, 1);
    auto mid = slice(1, -1), lo = slice(0, -2), hi = slice(2, end);
    return 6.0 * p - u(lo, mid, mid) - u(hi, mid, mid) - u(mid, lo, mid) - u(mid, hi, mid) - u(mid, mid, lo) -
           u(mid, mid, hi);
  };
  return cg(laplacian, b, tol, maxit);
}

SDLC_EXPORT(cg_sparse, inputs("A", "b", arg("tol") = 1e-8, arg("maxit") = 10000), outputs("x", "iterations"));
SDLC_EXPORT(cg_dense, inputs("A", "b", arg("tol") = 1e-8, arg("maxit") = 10000), outputs("x", "iterations"));
SDLC_EXPORT(cg_stencil, inputs("b", arg("tol") = 1e-8, arg("maxit") = 10000), outputs("x", "iterations"));
