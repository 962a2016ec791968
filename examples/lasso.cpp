// Minimises |Ax - b|^2 / 2 + lambda |x|_1 by proximal steps on random blocks of coordinates.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto lasso(Matrix<double> A, Vector<double> b, Scalar<double> lambda, Index block, Index steps, Index seed) {
  Random rng(seed);
  Vector<double> x = zeros<double>(A.shape(1)), r = b;
  for (auto i : range(steps)) {
    auto J = rng.choice(A.shape(1), block); // distinct indices
    auto AJ = take(A, J, 1);                // those columns
    auto norm2 = sum(AJ * AJ);
    auto step = where(norm2 > 0.0, 1.0 / norm2, 0.0);
    auto z = take(x, J) + step * matmul(transpose(AJ), r);
    auto delta = sign(z) * maximum(abs(z) - step * lambda, 0.0) - take(x, J);
    x(J) += delta;
    r -= matmul(AJ, delta);
  }
  return x;
}
SDLC_EXPORT(lasso, inputs("A", "b", "lambda", "block", "steps", "seed"), outputs("x"));
