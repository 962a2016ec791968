// Lesson 6: structs as loop state and single precision, in a small neural network.
//   sdlc run examples/06_mlp.cpp hidden=32 steps=2000
#include <sdlc/sdlc.h>
using namespace sdlc;

// A loop finds the arrays that it changes by itself, inside structs and containers too.
struct Layer {
  Matrix<float> weights;
  Vector<float> bias;

  Matrix<float> operator()(Matrix<float> input) const { return matmul(input, weights) + bias; }

  // One step down the gradient, given the loss's derivative by this layer's output.
  void descend(Matrix<float> input, Matrix<float> slope, Scalar<float> rate) {
    weights -= rate * matmul(transpose(input), slope);
    bias -= rate * sum(slope, 0);
  }
};

Matrix<float> log_softmax(Matrix<float> scores) {
  auto shifted = scores - max(scores, 1, keepdims);
  return shifted - log(sum(exp(shifted), 1, keepdims));
}

// Learns which points of a square lie inside a circle, which no linear model can.
auto mlp(Index n, Index hidden, Index steps, Scalar<float> rate, Index seed) {
  Random rng(seed);
  Matrix<float> X = 2.0 * rng.random<float>(n, 2) - 1.0; // a literal takes its partner's type
  Vector<int64_t> labels = astype<int64_t>(sum(X * X, 1) < 0.6);
  Matrix<float> wanted = astype<float>(expand_dims(labels, 1) == arange(2));

  // Each draw has a statement of its own, because C++ leaves the order of arguments open.
  Matrix<float> start = rng.standard_normal<float>(2, hidden);
  Layer first{start, zeros<float>(hidden)}, second{zeros<float>(hidden, 2), zeros<float>(2)};

  Vector<float> losses = zeros<float>(steps);
  for (auto step : range(steps)) {
    auto features = tanh(first(X));
    auto log_p = log_softmax(second(features));
    losses(step) = -mean(sum(wanted * log_p, 1));

    auto slope = (exp(log_p) - wanted) / astype<float>(n);
    auto inner_slope = matmul(slope, transpose(second.weights)) * (1.0 - features * features);
    second.descend(features, slope, rate);
    first.descend(X, inner_slope, rate);
  }

  auto accuracy = mean(astype<float>(argmax(second(tanh(first(X))), 1) == labels));
  require(accuracy > 0.95, "the network has learnt the circle; if not, raise steps");
  return std::tuple{X, labels, start, losses, accuracy};
}
SDLC_EXPORT(mlp, inputs(arg("n") = 400, arg("hidden") = 16, arg("steps") = 1000, arg("rate") = 0.5, arg("seed") = 1),
            outputs("X", "labels", "start", "losses", "accuracy"));
