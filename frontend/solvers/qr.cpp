// The reduced QR factorization
//
// A = Q R for an m x n matrix of any rank, with r = min(m, n). A sparse A is made dense.
#include <sdlc/sdlc.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto qr(Matrix<Stored<"A">::value_type> A) {
  auto factors = linalg::qr(A);
  require(isfinite(factors.R), "A has a NaN or an infinity");
  return factors;
}
SDLC_EXPORT(qr, inputs(arg("A", "the matrix")),
            outputs(arg("Q", "m x r, with orthonormal columns"),
                    arg("R", "r x n, upper triangular, with no negative diagonal element")));
