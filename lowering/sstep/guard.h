// Inner products from the Gram matrix, and whether they can be trusted. A vector u = V'c has the rounding errors of its
// terms, whose size is S(u) = sum |c_i| |V_i|, so a product's error is about epsilon S(u) S(v), where the classical
// loop's is epsilon |u| |v|.
#pragma once

#include "lowering/sstep/basis.h"

namespace sdlc::lowering::sstep {

struct Coordinates {
  Value array;
  int phase = 0;
};

struct GuardedProduct {
  Value value, error, accurate;
  bool isSquare = false;
};

class Guard {
public:
  Guard(Builder &b, const Basis &basis) : b(b), basis(basis) {}

  /// The products of a vector with each vector of a phase's basis. That phase is not the higher of the two.
  Value image(int phase, Coordinates v);
  GuardedProduct product(Coordinates u, Coordinates v);
  /// Whether a vector's products with vectors of the basis can be trusted.
  Value isAccurate(Coordinates u) { return cancelsAtMost(u, basis.limit); }
  /// Whether an accumulator has little more error than the classical loop's additions would leave in it.
  Value keepsDigits(Coordinates x);

  /// Whether the comparison at the end of `path` has the same outcome anywhere within the product's error.
  Value cannotChange(Value result, const GuardedProduct &product, ArrayRef<Operation *> path, IRMapping mapping);

private:
  struct Size {
    Value terms, norm; ///< S(u), and a lower bound on |u|.
  };
  Value dot(Coordinates u, Value image);

  Size sizeOf(Coordinates u);
  Value cancelsAtMost(Coordinates u, Value limit);

  Builder &b;
  const Basis &basis;
};

/// If a scalar only feeds one comparison, through monotonic functions, these ops with the comparison last.
SmallVector<Operation *> pathToComparison(Value scalar);

} // namespace sdlc::lowering::sstep
