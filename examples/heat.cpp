// Jacobi steps of the heat equation on a grid whose edges are held fixed.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto heat(Matrix<double> u, Index steps) {
  auto mid = slice(1, -1), lo = slice(0, -2), hi = slice(2, end);
  for (auto i : range(steps))
    u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  return u;
}
SDLC_EXPORT(heat, inputs("u", "steps"), outputs("u"));
