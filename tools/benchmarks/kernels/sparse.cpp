// Sparse products.

#include <sdlc/sdlc.h>
using namespace sdlc;

auto spmv(Sparse<double> A, Vector<double> x) { return matmul(A, x); }
SDLC_EXPORT(spmv, inputs("A", "x"), outputs("y"));

auto spmm(Sparse<double> A, Matrix<double> x) { return matmul(A, x); }
SDLC_EXPORT(spmm, inputs("A", "x"), outputs("y"));

/// Each column of `links` sums to 1.
auto pagerank(Sparse<double> links, Index steps) {
  Index pages = links.shape(0);
  Vector<double> rank = ones<double>(pages) / pages;
  for (auto step : range(steps))
    rank = 0.85 * matmul(links, rank) + 0.15 / pages;
  return rank;
}
SDLC_EXPORT(pagerank, inputs("links", "steps"), outputs("rank"));
