#include "test/generator/scope.h"

#include <algorithm>
#include <ranges>

namespace sdlc::generator {

Term Scope::use(Entry &entry) {
  entry.used = true;
  return entry.term.dtype() == DType::Bool ? converted(entry.term, dtype) : entry.term;
}

std::optional<Term> Scope::pick(const Filter &filter) {
  std::vector<Entry *> passing;
  for (size_t k = entries.size(); k-- > 0;)
    if (filter(entries[k].term))
      passing.push_back(&entries[k]);
  if (passing.empty())
    return std::nullopt;
  for (Entry *entry : passing)
    if (dice.percent(entry->used ? 25 : 70))
      return use(*entry);
  return use(*dice.among(passing));
}

Term Scope::pickAny() {
  const bool mayBeScalar = dice.percent(25);
  return *pick([&](const Term &term) { return mayBeScalar || term.rank() > 0; });
}

Term Scope::partner(const Shape &shape) {
  Entry *best = nullptr;
  int bestScore = 0;
  for (Entry &entry : entries) {
    const auto matched =
        static_cast<int>(std::ranges::count_if(matchAxes(entry.term, shape), [](int s) { return s >= 0; }));
    const int score = 8 * matched - 2 * entry.term.rank() + (entry.used ? 0 : 4) + dice.below(12);
    if (best == nullptr || score >= bestScore)
      std::tie(best, bestScore) = std::pair{&entry, score};
  }
  return arranged(use(*best), shape);
}

Term Scope::condition(const Shape &shape) {
  const Term x = partner(shape);
  const int threshold = dice.between(-1, 1);
  switch (dice.below(4)) {
  case 0:
    return {x.value < threshold, x.shape, 1};
  case 1:
    return {limited(x, 3).value != threshold, x.shape, 1};
  case 2:
    return {x.value >= threshold && x.value != threshold + 2, x.shape, 1};
  default:
    const Term y = converted(partner(x.shape), x.dtype());
    return {x.value <= y.value, x.shape, 1};
  }
}

Value Scope::index() {
  switch (dice.below(8)) {
  case 0:
    return core::floor_divide(dice.among(inputAxes)->extent, 2);
  case 1:
    return converted(limited(partner({}), 13), DType::Int64).value;
  case 2:
  case 3:
    return core::cast(dice.between(-3, 3), DType::Int64);
  case 4:
    return dice.among(indices);
  default:
    return indices.back() + dice.between(0, 1);
  }
}

Term Scope::positions(const Axis &axis, const Shape &shape) {
  const Term whole = converted(filling(shape), DType::Int64);
  Value inRange = (whole.value * dice.among({1, 7, 1009})) % axis->extent;
  if (dice.percent(20))
    inRange = inRange - axis->extent;
  return {core::cast(inRange, dice.percent(20) ? DType::Int32 : DType::Int64), shape, mostElements({axis})};
}

core::Subscript Scope::anySlice() {
  const Value start = dice.percent(60) ? index() : Value(), stop = dice.percent(40) ? index() : Value();
  if (dice.percent(55))
    return sliceOf(start, stop);
  return sliceOf(start, stop, dice.percent(25) ? index() | 1 : Value(dice.among({-1, -1, 2, 2, 3, -2})));
}

Axis Scope::anyAxis() {
  if (const Shape &shape = entries[dice.below(entries.size())].term.shape; !shape.empty() && dice.percent(40))
    return dice.among(shape);
  const int extent = dice.between(2, 5);
  return dice.percent(20) ? newAxis(core::cast(extent, DType::Int64), extent, extent) : dice.among(inputAxes);
}

} // namespace sdlc::generator
