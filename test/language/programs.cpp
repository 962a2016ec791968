// NumPy programs carried over line by line, in the styles that users write. test_programs.py has the originals.
#include <sdlc/sdlc.h>

#include <functional>
#include <map>
#include <numeric>
#include <utility>
using namespace sdlc;

// These have the names of sdlc's functions and of C's. A call finds the user's.
template <class X> auto softmax(X logits) {
  auto e = exp(logits - max(logits, 1, keepdims));
  return e / sum(e, 1, keepdims);
}
template <class T> auto cov(const Matrix<T> &X) {
  auto centred = X - mean(X, 0);
  return matmul(transpose(centred), centred) / (X.shape(0) - 1);
}
auto trace(Matrix<double> X) { return std::pair{softmax(X), cov(X * 2)}; }
SDLC_EXPORT(trace, inputs("X"), outputs("p", "c"));

struct Layer {
  Matrix<float> W;
  Vector<float> b;
};

// A vector of structs is carried, and replaced as a whole in each step.
auto train(Matrix<float> X, Matrix<float> Y, Matrix<float> W1, Matrix<float> W2, Index steps) {
  std::vector<Layer> layers{{W1, zeros<float>(W1.shape(1))}, {W2, zeros<float>(W2.shape(1))}};
  auto step = [&](const std::vector<Layer> &now) {
    std::vector<Matrix<float>> activations{X};
    for (const auto &[W, b] : now)
      activations.emplace_back(tanh(matmul(activations.back(), W) + b));
    Matrix<float> error = (activations.back() - Y) / astype<float>(X.shape(0));
    std::vector<Layer> next(now.size());
    for (size_t l = now.size(); l-- > 0;) {
      error *= 1 - square(activations[l + 1]);
      next[l] = {now[l].W - 0.1 * matmul(transpose(activations[l]), error), now[l].b - 0.1 * sum(error, 0)};
      error = matmul(error, transpose(now[l].W));
    }
    return next;
  };
  for (auto i : range(steps))
    layers = step(layers);
  return layers;
}
SDLC_EXPORT(train, inputs("X", "Y", "W1", "W2", "steps"), outputs("W1", "b1", "W2", "b2"));

auto lu(Matrix<double> A) {
  auto [n, columns] = A.shape();
  auto order = arange(n);
  for (auto k : range(n - 1)) {
    auto pivot = k + argmax(abs(A(slice(k, end), k)));
    if_then(pivot != k, [&] {
      A(asarray({k, pivot})) = A(asarray({pivot, k}));
      auto displaced = order(k);
      order(k) = order(pivot);
      order(pivot) = displaced;
    });
    auto rest = slice(k + 1, end);
    A(rest, k) /= A(k, k);
    A(rest, rest) -= outer(A(rest, k), A(k, rest));
  }
  return std::make_tuple(A, order);
}
SDLC_EXPORT(lu, inputs("A"), outputs("LU", "order"));

auto edit_distance(const Vector<int32_t> &a, const Vector<int32_t> &b) {
  Vector<int64_t> previous = arange(b.size() + 1), current = zeros_like(previous);
  for (auto i : range(1, a.size() + 1)) {
    current(0) = i;
    for (auto j : range(1, b.size() + 1))
      current(j) = minimum(minimum(previous(j), current(j - 1)) + 1, previous(j - 1) + (a(i - 1) != b(j - 1)));
    std::swap(previous, current);
  }
  return previous(-1);
}
SDLC_EXPORT(edit_distance, inputs("a", "b"), outputs("distance"));

auto mandelbrot(Index n, Index steps) {
  using namespace std::complex_literals;
  auto [re, im] = meshgrid(linspace(-2, 1, n), linspace(-1.2, 1.2, n));
  auto c = re + 1i * im;
  auto z = zeros_like(c);
  auto count = zeros<int32_t>(c.shape());
  for (auto i : range(steps)) {
    auto alive = abs(z) < 2;
    break_if(!any(alive));
    z(alive) = pow(z(alive), 2) + c(alive);
    count(alive) += 1;
  }
  return count;
}
SDLC_EXPORT(mandelbrot, inputs("n", "steps"), outputs("count"));

// The candidates shrink and the primes grow.
auto sieve(Index n) {
  Vector<int64_t> candidates = arange(2, n), primes;
  for (auto i : range(n)) {
    break_if(candidates.size() == 0);
    primes = append(primes, candidates(0));
    candidates = candidates(candidates % candidates(0) != 0);
  }
  return primes;
}
SDLC_EXPORT(sieve, inputs("n"), outputs("primes"));

namespace physics {

template <class T> class Leapfrog {
public:
  using Force = std::function<Matrix<T>(const Matrix<T> &)>;
  Leapfrog(Matrix<T> x, Force force) : force(std::move(force)), state{{"x", x}, {"v", zeros_like(x)}} {}

  void advance(T dt) {
    state["v"] += dt * force(state["x"]);
    state["x"] += dt * state["v"];
    time += dt;
  }
  auto result() { return std::tie(state["x"], time); }

private:
  Force force;
  std::map<std::string, Matrix<T>> state;
  Scalar<T> time;
};

struct Orbit {
  Matrix<double> x;
  Scalar<double> time;
};

template <class T, int Substeps> Orbit nbody(Matrix<T> x, Vector<T> mass, Index steps) {
  Leapfrog<T> system(x, [&](const auto &p) {
    auto d = p(newaxis) - p(slice(), newaxis);
    auto weight = mass * pow(sum(d * d, -1) + 0.01, -1.5);
    return einsum("ij,ijk->ik", weight, d);
  });
  for (auto i : range(steps))
    for (int substep = 0; substep < Substeps; ++substep)
      system.advance(T(0.01) / Substeps);
  auto [position, time] = system.result();
  return {position, time};
}
SDLC_EXPORT((nbody<double, 2>), inputs("x", "mass", "steps"), outputs("x", "time"));

} // namespace physics

// Backtracking: a loop with an exit, inside a loop with exits in branches.
constexpr auto descend = [](Vector<double> x, Scalar<double> tol, Scalar<bool> verbose) {
  auto f = [](auto x) { return sum(cosh(x - arange(x.size()))); };
  Index evaluations = 0, iterations = 0;
  Scalar<bool> converged = false;
  for (auto i : range(1000)) {
    auto g = sinh(x - arange(x.size()));
    if_then(max(abs(g)) < tol, [&] {
      converged = true;
      if_then(verbose, [&] { print("converged after", i, "steps"); });
      break_if(true);
    });
    Scalar<double> t = 1;
    for (auto j : range(60)) {
      ++evaluations;
      break_if(f(x - t * g) <= f(x) - 0.5 * t * dot(g, g));
      t *= 0.5;
    }
    x -= t * g;
    iterations++;
  }
  return std::tuple{x, iterations, evaluations, converged};
};
SDLC_EXPORT(descend, inputs("x", arg("tol") = 1e-3, arg("verbose") = false),
            outputs("x", "iterations", "evaluations", "converged"));

// A history of fixed length, rotated in each step.
auto adams_bashforth(Vector<double> y, Index steps) {
  const std::array weights{23.0 / 12, -16.0 / 12, 5.0 / 12};
  std::vector<Vector<double>> slopes(3, -y);
  for (auto i : range(steps)) {
    y += 0.1 * std::inner_product(slopes.begin(), slopes.end(), weights.begin(), zeros_like(y));
    slopes.pop_back();
    slopes.insert(slopes.begin(), -y);
  }
  return y;
}
SDLC_EXPORT(adams_bashforth, inputs("y", "steps"), outputs("y"));

// Recursion while tracing, over a depth that is a plain C++ number.
Vector<double> smooth(Vector<double> u, int depth) {
  if (depth == 0)
    return u;
  auto coarse = smooth(mean(reshape(u, -1, 2), 1), depth - 1);
  return 0.5 * (u + repeat(coarse, 2));
}
auto multilevel(Vector<double> &u) { return smooth(u, 3); }
SDLC_EXPORT(multilevel, inputs("u"), outputs("u"));

// One solver for any operator and any rank, with `dot` as the textbook has it.
template <ArrayLike B> auto cg(auto apply, const B &b) {
  array_of<B> x = zeros_like(b), r = b, p = r;
  auto rs = dot(r, r);
  for (auto i : range(b.size())) {
    break_if(rs < 1e-24);
    auto Ap = apply(p);
    auto alpha = rs / dot(p, Ap);
    std::tie(x, r) = std::pair{x + alpha * p, r - alpha * Ap};
    auto previous = std::exchange(rs, dot(r, r));
    p = r + rs / previous * p;
  }
  return x;
}
auto periodic(Array<double, 3> b) {
  auto apply = [](const auto &u) {
    Array<double, 3> v = 7 * u;
    for (int axis : {0, 1, 2})
      v -= roll(u, 1, axis) + roll(u, -1, axis);
    return v;
  };
  return cg(apply, 2 * b);
}
SDLC_EXPORT(periodic, inputs("b"), outputs("x"));
