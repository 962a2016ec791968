#pragma once

// Logistic regression: the sum of the rows' losses, plus lambda |x|² / 2. The methods differ only in their directions.

#include "sdlc/solvers/classes.h"
#include "sdlc/solvers/duality_gap.h"
#include "sdlc/solvers/inner_cg.h"
#include "sdlc/solvers/logistic_losses.h"

#include <optional>

namespace sdlc::solvers {

struct LogisticOptions {
  Stopping stop = {1e-12, 10000};
  std::string method = "newton";             ///< Or "lbfgs" or "sgd".
  std::optional<Scalar<double>> sample = {}; ///< The share of the rows that make Newton's Hessian.
  Index batch = 64;                          ///< The rows in a step of "sgd".
  Index seed = 0;
};

template <StoredMatrix Data, class Loss> struct Logistic {
  using Field = typename Loss::Field;
  /// What a method knows when it chooses a direction.
  struct State {
    Field x, slope, gradient;
    Scalar<double> gap, length; ///< `length` is the share of the last direction that was taken.
    Index iteration;
  };

  Field beyond_rounding(Field gradient) const {
    return soft_threshold(gradient, 16 * kRounding<double> * Loss::by_row(reach));
  }

  /// Moves along `direction(state)`, as far as lowers the objective, until the duality gap is small. That gap is
  /// |gradient|² / 2 lambda; for lambda = 0 the largest |gradientⱼ| / (|aⱼ| √rows) stands in.
  template <class Direction> Fit<Field> descend(const Stopping &stop, const Direction &direction) const {
    Field z = loss.zero(A.shape(0)), x = loss.zero(A.shape(1)), slope = loss.slope(z);
    Scalar<double> objective = loss.value(z), gap = inf, least_gap = inf, t = 1.0;
    Index iterations = 0, idle = 0;
    for ([[maybe_unused]] auto i : range(stop.maxit + 1)) {
      Field gradient = matmul(transpose(A), slope) + lambda * x, sure = beyond_rounding(gradient);
      gap = where(lambda > 0, ratio(sum(sure * sure), 2.0 * lambda * objective),
                  max(ratio(abs(sure), Loss::by_row(reach))));
      idle = where(gap < least_gap, 0, idle);
      least_gap = minimum(gap, least_gap);
      progress(iterations, "duality gap", gap);
      break_if(stop.reached(gap) || iterations == stop.maxit || (idle == 100 && stop.tol > 0));

      Field d = Loss::essential(direction(State{x, slope, gradient, gap, t, iterations})), dz = matmul(A, d);
      Scalar<double> descent = maximum(-sum(gradient * d), 0.0), before = objective;
      t = 1.0;
      for (auto cut : range(60)) {
        t = where(cut == 59, 0.0, t);
        Field trial = x + t * d, scores = z + t * dz;
        objective = loss.value(scores) + lambda / 2.0 * sum(trial * trial);
        slope = loss.slope(scores);
        // Near the end the objective changes by less than its rounding, but its derivative still shows an overshoot.
        break_if(objective <= (1.0 + 1e-13) * before && sum(slope * dz) + lambda * sum(trial * d) <= 0.8 * descent);
        t *= 0.5;
      }
      x += t * d;
      z += t * dz;
      idle = where(objective < (1.0 - 1e-13) * before, 0, idle + 1);
      iterations += 1;
    }
    return {x, iterations, gap, stop.status(gap, iterations)};
  }

  /// The diagonal of Bᵀ diag(weights) B.
  static Vector<double> weighted_squares(const Data &B, Vector<double> weights) {
    return sum(square(astype<double>(B)) * expand_dims(weights, 1), 0);
  }
  Vector<double> inverse_diagonal(Vector<double> diagonal) const {
    return where(diagonal + lambda > 0, 1.0 / (diagonal + lambda), 0.0);
  }

  /// Truncated Newton steps. The Hessian's diagonal preconditions them, until the products that were spent would have
  /// paid for its Cholesky factor. Then that does, and is renewed by the same rule.
  Fit<Field> newton(const Stopping &stop) const {
    HessianInverse inverse{zeros_like(reach)};
    Scalar<double> price = products_per_gram(A, 1);
    Index spent = 0;
    return descend(stop, [&](const State &at) {
      Vector<double> weights = maximum(loss.weights(at.slope), 0.0);
      if_then(spent > price, [&] {
        inverse.factor =
            gram_factor(gram(astype<double>(A * expand_dims(sqrt(weights), 1))), full(A.shape(1), lambda), A.shape(0));
        spent = 0;
      });
      if_then(inverse.factor.size() == 0,
              [&] { inverse.reciprocals = inverse_diagonal(weighted_squares(A, weights)); });
      const auto hessian = [&](Field v) -> Field {
        return matmul(transpose(A), loss.bend(at.slope, matmul(A, v))) + lambda * v;
      };
      return newton_step(
          hessian, inverse, at, stop,
          astype<int64_t>(clip(price, 20.0, 1000.0)) + minimum(at.iteration * at.iteration, 20 * at.x.size()), spent);
    });
  }

  /// The Hessian of a random share of the rows. Columns that those rows lack keep the true diagonal.
  Fit<Field> sampled_newton(const Stopping &stop, Scalar<double> sample, Random &rng) const {
    require(sample > 0 && sample <= 1, "sample is {}; it must be above 0, and at most 1", sample);
    Index m = A.shape(0), count = astype<int64_t>(ceil(sample * m)), spent = 0;
    return descend(stop, [&](const State &at) {
      Vector<int64_t> I = rng.choice(m, count);
      Data B = take(A, I, 0);
      Field slope = take(at.slope, I, 0);
      Loss part = loss.subset(I);
      Vector<double> whole = weighted_squares(A, loss.weights(at.slope));
      Vector<double> seen = m / count * weighted_squares(B, part.weights(slope));
      auto shift = Loss::by_row(lambda + maximum(0.5 * whole - seen, 0.0));
      auto jacobi = Loss::by_row(inverse_diagonal(whole));
      return newton_step(
          [&](Field v) -> Field {
            return m / count * matmul(transpose(B), part.bend(slope, matmul(B, v))) + shift * v;
          },
          [&](Field r) -> Field { return jacobi * r; }, at, stop, 20, spent);
    });
  }

  /// Solves the more exactly the smaller the gap is, but not beyond what `tol` needs.
  template <class Hessian, class Precondition>
  Field newton_step(const Hessian &hessian, const Precondition &precondition, const State &at, const Stopping &stop,
                    Index most, Index &spent) const {
    Scalar<double> forcing = maximum(minimum(pow(at.gap, 0.5), 0.03), 0.1 * stop.tol / at.gap), first = 0.0;
    Scalar<double> plain = sum(square(beyond_rounding(at.gradient)));
    const auto done = [&](Field residual, Scalar<double> rho) {
      // The gap goes by the plain norm, in which a badly scaled residual can grow while rho falls.
      first = where(first > 0, first, rho);
      return rho < maximum(forcing, 1e-8) * first && sum(square(beyond_rounding(residual))) <= 0.25 * plain;
    };
    return inner_cg(hessian, precondition, Field(-at.gradient), done, most, spent);
  }

  /// L-BFGS with 20 pairs, on top of the Hessian's diagonal.
  Fit<Field> lbfgs(const Stopping &stop) const {
    constexpr int64_t kPairs = 20;
    Field last_x = loss.zero(A.shape(1)), last_gradient = last_x;
    Matrix<double> S = zeros<double>(kPairs, last_x.size()), Y = S;
    Vector<double> curvatures = zeros<double>(kPairs), alpha = curvatures, jacobi = zeros<double>(last_x.size());
    Scalar<double> gamma = 1.0;
    Index stored = 0;
    return descend(stop, [&](const State &at) {
      if_then(stored % 10 == 0, [&] {
        jacobi = ravel(ones_like(at.x) * Loss::by_row(inverse_diagonal(weighted_squares(A, loss.weights(at.slope)))));
      });
      Vector<double> s = ravel(at.x - last_x), y = ravel(at.gradient - last_gradient), q = ravel(-at.gradient);
      if_then(dot(s, y) > 0, [&] {
        S(stored % kPairs) = s;
        Y(stored % kPairs) = y;
        curvatures(stored % kPairs) = dot(s, y);
        gamma = dot(s, y) / dot(y, jacobi * y);
        stored += 1;
      });
      last_x = at.x;
      last_gradient = at.gradient;
      Index oldest = maximum(stored - kPairs, 0);
      for (auto i : range(stored - 1, oldest - 1, -1)) {
        alpha(i % kPairs) = dot(S(i % kPairs), q) / curvatures(i % kPairs);
        q -= alpha(i % kPairs) * Y(i % kPairs);
      }
      q *= gamma * jacobi;
      for (auto i : range(oldest, stored))
        q += (alpha(i % kPairs) - dot(Y(i % kPairs), q) / curvatures(i % kPairs)) * S(i % kPairs);
      return Field(reshape(q, at.x.shape()));
    });
  }

  /// A direction is one epoch of stochastic gradient steps. Each is corrected by its batch's gradient at the start of
  /// the epoch (SVRG), so the noise dies away and the rate need not. The rate follows what the line search accepts.
  Fit<Field> sgd(const Stopping &stop, Index batch, Random &rng) const {
    require(batch >= 1, "batch is {}; it must be 1 or more", batch);
    Index m = A.shape(0), size = minimum(batch, m);
    Scalar<double> rate = 1.0 / A.shape(1);
    return descend(stop, [&](const State &at) {
      rate = clip(rate * where(at.length == 1, 1.25, 0.5), 1e-12, 1.0);
      auto steps = Loss::by_row(rate * inverse_diagonal(weighted_squares(A, loss.weights(at.slope))));
      Field d = zeros_like(at.x);
      for ([[maybe_unused]] auto i : range(floor_divide(m, size))) {
        Vector<int64_t> I = rng.integers(0, m, size);
        Data B = take(A, I, 0);
        Field change = loss.subset(I).slope(matmul(B, Field(at.x + d))) - take(at.slope, I, 0);
        d -= steps * (at.gradient + lambda * d + m / size * matmul(transpose(B), change));
      }
      return d;
    });
  }

  Fit<Field> solve(const LogisticOptions &options) const {
    Random rng(options.seed);
    if (options.sample && options.method != "newton")
      core::fail("sample is for the method newton; leave one of them out");
    if (options.method == "newton")
      return options.sample ? sampled_newton(options.stop, *options.sample, rng) : newton(options.stop);
    if (options.method != "lbfgs" && options.method != "sgd")
      core::fail("the method is '" + options.method + "'; write newton, lbfgs or sgd");
    return options.method == "lbfgs" ? lbfgs(options.stop) : sgd(options.stop, options.batch, rng);
  }

  Data A;
  Loss loss;
  Scalar<double> lambda;
  Vector<double> reach = sqrt(column_squares(A) * A.shape(0)); ///< Bounds the losses' gradient.
};

/// For two classes x has one column, and A x is the log-odds of the larger label. For more it has one for each class.
template <class T> struct Classifier {
  Fit<Matrix<T>> fit;
  Vector<T> classes;
};

template <StoredMatrix Data, class T>
Classifier<T> logistic(const Data &A, Vector<T> b, Scalar<double> lambda, const LogisticOptions &options = {}) {
  require_settings(lambda, options.stop);
  require_rows(A, b.size());
  Classifier<T> result{{zeros<T>(A.shape(1), 1), 0, inf, 0}, classes_of(b)};
  const auto solve = [&]<class Loss>(const Loss &loss) {
    auto fit = Logistic<Data, Loss>{A, loss, lambda}.solve(options);
    result.fit = {astype<T>(reshape(fit.x, A.shape(1), -1)), fit.iterations, fit.gap, fit.status};
  };
  if_then(
      result.classes.size() == 2, [&] { solve(BinaryLoss{where(b == result.classes(1), 1.0, -1.0)}); },
      [&] { solve(MultinomialLoss{indicators(b, result.classes)}); });
  return result;
}

} // namespace sdlc::solvers
