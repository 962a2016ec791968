// Reductions, normalisations, scans and sorting.

#include <sdlc/sdlc.h>
using namespace sdlc;

auto softmax(Array<float, 3> x) {
  auto weights = exp(x - max(x, -1, keepdims));
  return weights / sum(weights, -1, keepdims);
}
SDLC_EXPORT(softmax, inputs("x"), outputs("p"));

auto layer_norm(Matrix<float> x, Vector<float> gain, Vector<float> bias) {
  auto centred = x - mean(x, 1, keepdims);
  return centred / sqrt(mean(centred * centred, 1, keepdims) + 1e-5) * gain + bias;
}
SDLC_EXPORT(layer_norm, inputs("x", "gain", "bias"), outputs("y"));

auto standardize(Matrix<double> x) { return (x - mean(x, 0)) / stddev(x, 0); }
SDLC_EXPORT(standardize, inputs("x"), outputs("z"));

auto variance(Vector<double> x) { return var(x); }
SDLC_EXPORT(variance, inputs("x"), outputs("v"));

auto covariance(Matrix<double> x) {
  auto centred = x - mean(x, 0);
  return matmul(transpose(centred), centred) / (x.shape(0) - 1);
}
SDLC_EXPORT(covariance, inputs("x"), outputs("c"));

auto running_sum(Vector<double> x) { return cumulative_sum(x); }
SDLC_EXPORT(running_sum, inputs("x"), outputs("sums"));

/// Counts samples from [0, 1) in bins of equal width.
auto histogram(Vector<double> x, Index bins) { return bincount(astype<int64_t>(x * bins), bins); }
SDLC_EXPORT(histogram, inputs("x", "bins"), outputs("counts"));

auto sort_values(Vector<double> x) { return sort(x); }
SDLC_EXPORT(sort_values, inputs("x"), outputs("sorted"));
