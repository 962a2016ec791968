// The product of two matrices, dense or sparse
//
// The product is sparse if both are.
#include <sdlc/sdlc.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto matmul(Stored<"A", Matrix<double>, "B"> A, Stored<"B", Matrix<double>, "A"> B) {
  require(A.shape(1) == B.shape(0), "A has {} columns, but B has {} rows", A.shape(1), B.shape(0));
  return sdlc::matmul(A, B);
}
SDLC_EXPORT(matmul, inputs(arg("A", "an m x k matrix"), arg("B", "a k x n matrix")), outputs(arg("C", "A B")));
