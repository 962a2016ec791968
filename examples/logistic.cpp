// Logistic regression by gradient ascent, for labels y of 0 or 1.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto logistic(Matrix<double> X, Vector<double> y, Scalar<double> rate, Index steps) {
  Vector<double> w = zeros<double>(X.shape(1));
  for (auto i : range(steps))
    w += rate * matmul(transpose(X), y - 1.0 / (1.0 + exp(-matmul(X, w))));
  return w;
}
SDLC_EXPORT(logistic, inputs("X", "y", "rate", "steps"), outputs("w"));
