// Repeated sparse products.

#include <sdlc/sdlc.h>
using namespace sdlc;

auto powers(Sparse<double> A, Vector<double> x, Index steps) {
  for (auto t : range(steps))
    x = matmul(A, x);
  return x;
}
SDLC_EXPORT(powers, inputs("A", "x", "steps"), outputs("x"));
