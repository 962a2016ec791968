#include "lowering/sstep/basis.h"

namespace sdlc::lowering::sstep {

void startBasis(Builder &b, const Span &span, const Start &start, Basis &basis, int phase, Value reserved) {
  const Values &shape = span.phases[phase].shape, &passive = span.phases[phase].passive;
  basis.rows.push_back(b.whole(b.add(reserved, b.integer(std::ssize(passive)))));
  Value vectors = b.zeros(joined(basis.rows.back(), shape));
  for (auto [number, source] : llvm::enumerate(passive)) {
    Value row = b.add(reserved, b.integer(static_cast<int64_t>(number))), vector = sourceValue(span, start, source);
    vectors = b.setRow(vectors, row, shape, [&](ValueRange at) { return b.load(vector, at, false); });
    basis.rowOfSource[source] = row;
  }
  basis.vectors.push_back(vectors);
}

void buildGrams(Builder &b, const Span &span, Basis &basis) {
  auto build = [&](std::pair<int, int> phases) {
    const int left = phases.first, right = phases.second;
    Value &gram = basis.grams[phases];
    const Values extents{basis.rows[left], basis.rows[right]};
    if (!gram)
      gram = b.map(joined(extents, span.phases[left].shape), b.zeros(extents), Combiner::Add, [&](ValueRange at) {
        Value u = b.load(basis.vectors[left], joined(at[0], at.drop_front(2)));
        return joined(b.mul(u, b.load(basis.vectors[right], at.drop_front())), at.take_front(2));
      });
  };
  const int count = static_cast<int>(span.phases.size());
  for (int phase = 0; phase < count; ++phase)
    build({phase, phase});
  for (const auto &[op, factors] : span.products)
    build(std::minmax({span.phase(factors[0]), span.phase(factors[1])}));

  Value total = b.real(0);
  for (int phase = 0; phase < count; ++phase) {
    Value norms = b.array(basis.rows[phase], b.getF64Type(),
                          [&](ValueRange at) { return b.sqrt(b.load(basis.grams[{phase, phase}], {at[0], at[0]})); });
    total = b.map(basis.rows[phase], total, Combiner::Add, [&](ValueRange at) { return Values{b.load(norms, at)}; });
    basis.norms.push_back(norms);
  }
  // A zero coordinate would not keep an infinite vector out of the steps that have nothing to do with it.
  basis.usable = b.atMost(total, b.real(std::numeric_limits<double>::max()));
}

Value recover(Builder &b, const Span &span, const Basis &basis, int phase, Value coordinates) {
  const Values &shape = span.phases[phase].shape;
  Value sum = b.map(joined(basis.rows[phase], shape), b.zeros(shape), Combiner::Add, [&](ValueRange at) {
    return joined(b.mul(b.load(coordinates, at[0]), b.load(basis.vectors[phase], at)), at.drop_front());
  });
  return b.array(shape, span.element, [&](ValueRange at) { return b.convert(b.load(sum, at), span.element); });
}

} // namespace sdlc::lowering::sstep
