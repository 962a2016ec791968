// Conjugate gradients for a symmetric positive definite A.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto cg(Sparse<double> A, Vector<double> b, Scalar<double> tol, Index maxit) {
  Vector<double> x = zeros_like(b), r = b, p = r;
  Scalar<double> rs = dot(r, r);
  auto stop = tol * tol * rs;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(rs <= stop);
    auto Ap = matmul(A, p);
    auto alpha = rs / dot(p, Ap);
    x += alpha * p;
    r -= alpha * Ap;
    auto rs_new = dot(r, r);
    p = r + (rs_new / rs) * p;
    rs = rs_new;
    iterations += 1;
  }
  return std::tuple{x, iterations};
}
SDLC_EXPORT(cg, inputs("A", "b", arg("tol") = 1e-8, arg("maxit") = 10000), outputs("x", "iterations"));
