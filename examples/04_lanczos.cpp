// Lesson 4: operators as lambdas, random numbers and dense factorizations, in the Lanczos method.
//   sdlc run examples/04_lanczos.cpp n=5000
#include <sdlc/sdlc.h>
using namespace sdlc;

// A kernel or helper may return a struct of arrays.
struct Eigenpairs {
  Vector<double> values;
  Matrix<double> vectors;
};

// The k lowest eigenpairs of a symmetric operator, as seen from a Krylov space of m dimensions.
template <class Operator> Eigenpairs lanczos(Operator apply, Vector<double> v, Index m, Index k) {
  Matrix<double> V = zeros<double>(m, v.shape(0)); // an orthonormal basis, by rows
  Matrix<double> T = zeros<double>(m, m);          // the operator in that basis, which is tridiagonal
  v /= sqrt(dot(v, v));
  for (auto j : range(m)) {
    V(j) = v;
    Vector<double> w = apply(v);
    T(j, j) = dot(w, v);
    break_if(j == m - 1);

    // In exact arithmetic the last two rows would do. Rounding brings back the others, so remove them all, twice.
    auto basis = V(slice(0, j + 1));
    for (int pass = 0; pass < 2; ++pass)
      w -= matmul(matmul(basis, w), basis);
    auto beta = sqrt(dot(w, w));
    T(j, j + 1) = beta;
    T(j + 1, j) = beta;
    v = w / beta;
  }
  auto [values, vectors] = linalg::eigh(T);
  return {values(slice(0, k)), matmul(transpose(V), vectors(slice(), slice(0, k)))};
}

// The three lowest energies of a particle on a line of n points with a well in its middle.
auto bound_states(Index n, Index steps, Index seed) {
  require(steps >= 3 && steps <= n, "steps must be between 3 and n");
  auto position = (arange(n) - n / 2) / 4.0;
  Vector<double> potential = -3.0 * exp(-position * position);
  auto hamiltonian = [&](Vector<double> psi) {
    auto u = pad(psi, 1);
    return (2.0 + potential) * psi - u(slice(0, -2)) - u(slice(2, end));
  };

  // The same seed gives the same numbers on every target and thread count.
  Random rng(seed);
  auto [energies, states] = lanczos(hamiltonian, rng.standard_normal<double>(n), steps, 3);

  for (auto i : range(3)) {
    Vector<double> psi = states(slice(), i);
    require(max(abs(hamiltonian(psi) - energies(i) * psi)) < 1e-8, "each pair has converged; if not, raise steps");
  }
  require(max(abs(matmul(transpose(states), states) - eye<double>(3))) < 1e-12, "the states are orthonormal");
  return std::tuple{potential, energies, states};
}
SDLC_EXPORT(bound_states, inputs(arg("n") = 400, arg("steps") = 80, arg("seed") = 1),
            outputs("potential", "energies", "states"));
