#include "lowering/sstep/guard.h"

namespace sdlc::lowering::sstep {
namespace {

/// The error of a quadratic form in a computed Gram matrix, relative to S(u) S(v).
constexpr double kGramError = 16 * std::numeric_limits<double>::epsilon();

/// The error of V' c is about epsilon S(x) once in a block, where the classical loop adds epsilon |x| in each
/// iteration.
constexpr double kAccumulatorLimit = 30;

} // namespace

Value Guard::image(int phase, Coordinates v) {
  Value gram = basis.grams.at({phase, v.phase}), rows = basis.rows[phase];
  return b.map({rows, basis.rows[v.phase]}, b.zeros(rows), Combiner::Add,
               [&](ValueRange at) { return Values{b.mul(b.load(gram, at), b.load(v.array, at[1])), at[0]}; });
}

Value Guard::dot(Coordinates u, Value image) {
  return b.map(basis.rows[u.phase], b.real(0), Combiner::Add,
               [&](ValueRange at) { return Values{b.mul(b.load(u.array, at), b.load(image, at))}; });
}

Guard::Size Guard::sizeOf(Coordinates u) {
  Value square = dot(u, image(u.phase, u));
  Value terms = b.map(basis.rows[u.phase], b.real(0), Combiner::Add, [&](ValueRange at) {
    return Values{b.mul(math::AbsFOp::create(b, b.load(u.array, at)), b.load(basis.norms[u.phase], at))};
  });
  return {terms, b.sqrt(b.max(b.sub(square, b.mul(b.real(kGramError), b.mul(terms, terms))), b.real(0)))};
}

GuardedProduct Guard::product(Coordinates u, Coordinates v) {
  if (u.phase > v.phase)
    std::swap(u, v);
  Value value = dot(u, image(u.phase, v));
  const Size x = sizeOf(u), y = sizeOf(v);
  Value terms = b.mul(x.terms, y.terms), error = b.mul(b.real(kGramError), terms);
  // As a difference, so that two infinities fail. NaN fails too, and an exact zero passes.
  Value accurate = b.atMost(b.sub(terms, b.mul(basis.limit, b.mul(x.norm, y.norm))), b.real(0));
  return {value, error, accurate, u.array == v.array};
}

Value Guard::cancelsAtMost(Coordinates u, Value limit) {
  const Size size = sizeOf(u);
  return b.atMost(b.sub(size.terms, b.mul(limit, size.norm)), b.real(0));
}

Value Guard::keepsDigits(Coordinates x) { return cancelsAtMost(x, b.real(kAccumulatorLimit)); }

Value Guard::cannotChange(Value result, const GuardedProduct &product, ArrayRef<Operation *> path, IRMapping mapping) {
  auto outcome = [&](Value value) {
    mapping.map(result, b.convert(product.isSquare ? b.max(value, b.real(0)) : value, result.getType()));
    for (Operation *op : path)
      b.clone(*op, mapping);
    return mapping.lookup(path.back()->getResult(0));
  };
  Value low = outcome(b.sub(product.value, product.error)), high = outcome(b.add(product.value, product.error));
  return b.both(b.equal(low, high), b.atMost(product.error, b.real(std::numeric_limits<double>::max())));
}

SmallVector<Operation *> pathToComparison(Value scalar) {
  SmallVector<Operation *> path;
  while (scalar.hasOneUse() && scalar.user_begin()->getBlock() == scalar.getParentBlock()) {
    Operation *user = path.emplace_back(*scalar.user_begin());
    if (auto comparison = dyn_cast<arith::CmpFOp>(user)) {
      using enum arith::CmpFPredicate;
      return llvm::is_contained({OLT, OLE, OGT, OGE}, comparison.getPredicate()) ? path : SmallVector<Operation *>();
    }
    if (!isa<math::SqrtOp, arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::ExtFOp, arith::TruncFOp>(user) &&
        !(isa<arith::DivFOp>(user) && user->getOperand(0) == scalar))
      break;
    scalar = user->getResult(0);
  }
  return {};
}

} // namespace sdlc::lowering::sstep
