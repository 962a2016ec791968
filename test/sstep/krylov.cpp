// Krylov methods as textbooks write them. Each solver returns its solution and its count of iterations.
#include <sdlc/sdlc.h>

#include <functional>
using namespace sdlc;

#ifndef REAL
#define REAL double
#endif
using Real = Scalar<REAL>;
using Vec = Vector<REAL>;
#ifndef OPERATOR
#define OPERATOR Sparse
#endif
using Mat = OPERATOR<REAL>;

// A vector stands for an operator that is never stored: it is the diagonal, with -1 on both sides.
Vec times(Vec A, Vec x) {
  auto padded = pad(x, 1);
  return A * x - padded(slice(0, -2)) - padded(slice(2, end));
}
Vec transposed_times(Vec A, Vec y) { return times(A, y); }
Vec diagonal_of(Vec A) { return A; }

Vec times(auto A, Vec x) { return matmul(A, x); }
Vec transposed_times(auto A, Vec y) { return matmul(transpose(A), y); }
Vec diagonal_of(auto A) { return diagonal(A); }

auto preconditioned(Mat A, auto precondition, Vec b, Real tol, Index maxit) {
  Vec x = zeros_like(b), r = b, p = precondition(r);
  Real rz = dot(r, p);
  auto stop = tol * linalg::norm(b);
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(linalg::norm(r) <= stop);
    auto Ap = times(A, p);
    auto alpha = rz / dot(p, Ap);
    x += alpha * p;
    r -= alpha * Ap;
    Vec z = precondition(r);
    auto next = dot(r, z);
    p = z + (next / rz) * p;
    rz = next;
    iterations += 1;
  }
  return std::tuple{x, iterations};
}

auto cg(Mat A, Vec b, Real tol, Index maxit) { return preconditioned(A, std::identity(), b, tol, maxit); }

auto pcg(Mat A, Vec b, Real tol, Index maxit) {
  Vec d = diagonal_of(A);
  return preconditioned(A, [&](Vec r) { return r / d; }, b, tol, maxit);
}

auto cr(Mat A, Vec b, Real tol, Index maxit) {
  Vec x = zeros_like(b), r = b, p = r, Ap = times(A, p);
  Real rAr = dot(r, Ap);
  auto stop = tol * tol * dot(b, b);
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(dot(r, r) <= stop);
    auto alpha = rAr / dot(Ap, Ap);
    x += alpha * p;
    r -= alpha * Ap;
    auto Ar = times(A, r);
    auto next = dot(r, Ar);
    p = r + (next / rAr) * p;
    Ap = Ar + (next / rAr) * Ap;
    rAr = next;
    iterations += 1;
  }
  return std::tuple{x, iterations};
}

auto minres(Mat A, Vec b, Real tol, Index maxit) {
  Real beta = linalg::norm(b), eta = beta, c = 1, c_old = 1, s = 0, s_old = 0;
  auto stop = tol * beta;
  Vec x = zeros_like(b), v = b / beta, v_old = x, w = x, w_old = x;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(abs(eta) <= stop);
    Vec u = times(A, v) - beta * v_old;
    auto alpha = dot(v, u);
    u -= alpha * v;
    Real beta_new = linalg::norm(u);
    Real delta = c * alpha - c_old * s * beta, rho1 = hypot(delta, beta_new);
    Real rho2 = s * alpha + c_old * c * beta, rho3 = s_old * beta;
    c_old = c;
    s_old = s;
    c = delta / rho1;
    s = beta_new / rho1;
    Vec w_new = (v - rho3 * w_old - rho2 * w) / rho1;
    x += c * eta * w_new;
    eta = -s * eta;
    w_old = w;
    w = w_new;
    v_old = v;
    v = u / beta_new;
    beta = beta_new;
    iterations += 1;
  }
  return std::tuple{x, iterations};
}

auto bicgstab(Mat A, Vec b, Real tol, Index maxit) {
  Vec x = zeros_like(b), r = b, p = r;
  Real rho = dot(b, r);
  auto stop = tol * tol * rho;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(dot(r, r) <= stop);
    auto v = times(A, p);
    auto alpha = rho / dot(b, v);
    x += alpha * p;
    r -= alpha * v;
    iterations += 1;
    break_if(dot(r, r) <= stop);
    auto t = times(A, r);
    auto omega = dot(t, r) / dot(t, t);
    x += omega * r;
    r -= omega * t;
    auto next = dot(b, r);
    p = r + (next / rho) * (alpha / omega) * (p - omega * v);
    rho = next;
  }
  return std::tuple{x, iterations};
}

// Conjugate gradients on the normal equations.
auto cgnr(Mat A, Vec b, Real tol, Index maxit) {
  Vec r = b, p = transposed_times(A, r), x = zeros_like(p);
  Real zz = dot(p, p);
  auto stop = tol * tol * zz;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(zz <= stop);
    auto w = times(A, p);
    auto alpha = zz / dot(w, w);
    x += alpha * p;
    r -= alpha * w;
    auto z = transposed_times(A, r);
    auto next = dot(z, z);
    p = z + (next / zz) * p;
    zz = next;
    iterations += 1;
  }
  return std::tuple{x, iterations};
}

auto lsqr(Mat A, Vec b, Real tol, Index maxit) {
  Real beta = linalg::norm(b);
  Vec u = b / beta, v = transposed_times(A, u);
  Real alpha = linalg::norm(v), phi_bar = beta, rho_bar = alpha, gradient = alpha * beta;
  v /= alpha;
  Vec w = v, x = zeros_like(v);
  auto stop = tol * gradient;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    break_if(!(gradient > stop));
    u = times(A, v) - alpha * u;
    beta = linalg::norm(u);
    u /= beta;
    v = transposed_times(A, u) - beta * v;
    alpha = linalg::norm(v);
    v /= alpha;
    Real rho = hypot(rho_bar, beta), c = rho_bar / rho, s = beta / rho;
    x += (c * phi_bar / rho) * w;
    w = v - (s * alpha / rho) * w;
    rho_bar = -c * alpha;
    phi_bar *= s;
    gradient = phi_bar * alpha * abs(c);
    iterations += 1;
  }
  return std::tuple{x, iterations};
}

// The diagonal and the subdiagonal of A in the Krylov space of b, and that space's basis.
auto lanczos(Mat A, Vec b, Index steps) {
  Vec alphas = zeros<REAL>(steps), betas = alphas, v = b / linalg::norm(b), v_old = zeros_like(b);
  Matrix<REAL> V = zeros<REAL>(steps, b.shape(0)), later = transpose(V);
  Real beta = 0;
  for (auto j : range(steps)) {
    V(j) = v;
    Vec w = times(A, v) - beta * v_old;
    alphas(j) = dot(w, v);
    w -= alphas(j) * v;
    beta = linalg::norm(w);
    betas(j) = beta;
    v_old = v;
    v = w / beta;
    if_then(j + 1 < steps, [&] { later(slice(), j + 1) = v; });
  }
  return std::tuple{alphas, betas, V, later};
}

auto power(Mat A, Vec b, Real tol, Index maxit) {
  Vec v = b / linalg::norm(b);
  Real lambda = 0;
  Index iterations = 0;
  for (auto i : range(maxit)) {
    auto w = times(A, v);
    lambda = dot(v, w);
    break_if(linalg::norm(w - lambda * v) <= tol * abs(lambda));
    v = w / linalg::norm(w);
    iterations += 1;
  }
  return std::tuple{v, iterations, lambda};
}

// Nothing here says that A is square.
auto plain_power(Mat A, Vec b, Index steps) {
  for (auto i : range(steps)) {
    b = times(A, b);
    b /= linalg::norm(b);
  }
  return b;
}

#define EXPORT_SOLVER(name) SDLC_EXPORT(name, inputs("A", "b", "tol", "maxit"), outputs("x", "iterations"))
EXPORT_SOLVER(cg);
EXPORT_SOLVER(pcg);
EXPORT_SOLVER(cr);
EXPORT_SOLVER(minres);
EXPORT_SOLVER(bicgstab);
EXPORT_SOLVER(cgnr);
EXPORT_SOLVER(lsqr);
SDLC_EXPORT(lanczos, inputs("A", "b", "steps"), outputs("alphas", "betas", "V", "later"));
SDLC_EXPORT(plain_power, inputs("A", "b", "steps"), outputs("x"));
SDLC_EXPORT(power, inputs("A", "b", "tol", "maxit"), outputs("x", "iterations", "lambda"));
