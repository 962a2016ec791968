// Kernels that call_interface.c drives. They are simple, because the boundary is what is tested.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto pair(Matrix<double> a, Matrix<double> b, Scalar<double> scale) {
  Matrix<double> total = a + scale * b;
  Scalar<double> checksum = sum(total);
  return std::tuple{b, a, total, total, checksum};
}
SDLC_EXPORT(pair, inputs("a", "b", "scale"), outputs("a", "b", "total", "again", "checksum"));

auto product(Sparse<double> A, Vector<double> x) {
  Vector<double> y = matmul(A, x);
  return std::tuple{y, A};
}
SDLC_EXPORT(product, inputs("A", "x"), outputs("y", "A"));

// Its name is that of a C library function, and its arguments' names are keywords and macros.
namespace odd {
auto read(Scalar<bool> a, Scalar<int32_t> b, Scalar<float> c, Scalar<std::complex<double>> d,
          Vector<std::complex<float>> e) {
  return std::tuple{a, b, c, d, e};
}
} // namespace odd
SDLC_EXPORT(odd::read, inputs("int", "context", "I", "class", "errno"), outputs("int", "NULL", "_Bool", "new", "EOF"));
