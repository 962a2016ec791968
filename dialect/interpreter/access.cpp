#include "dialect/interpreter/access.h"

#include "dialect/interpreter/scalar.h"

namespace sdlc::interp {
namespace {

constexpr int64_t kOutside = -1;
using Positions = std::array<int64_t, kRunLength>;

/// The row-major position of each point, or kOutside.
template <class Op> Positions locate(Op op, const Value &array, const Word *const *indices, int count) {
  Positions positions;
  std::fill_n(positions.begin(), count, 0);
  const bool promised = op.getInbounds();
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    const int64_t extent = array.shape[axis];
    for (int k = 0; k < count; ++k) {
      const int64_t index = indices[axis][k].integer;
      if (index >= 0 && index < extent) [[likely]]
        positions[k] = positions[k] == kOutside ? kOutside : positions[k] * extent + index;
      else if (!promised)
        positions[k] = kOutside;
      else
        throw InternalError(op, "promises to be in bounds, but has index " + llvm::Twine(index) + " on axis " +
                                    llvm::Twine(axis) + " of extent " + llvm::Twine(extent));
    }
  }
  return positions;
}

void requireAssigned(mlir::Operation *op, const Value &array, const Positions &positions, int count) {
  for (int k = 0; array.assigned && k < count; ++k)
    if (positions[k] != kOutside && (*array.assigned)[positions[k]] == 0)
      throw InternalError(op, "reads element " + llvm::Twine(positions[k]) + " of an sdl.empty before it is assigned");
}

template <sdl::Combiner combiner, class T> T combine(T old, T value) {
  using enum sdl::Combiner;
  constexpr bool isReal = std::is_floating_point_v<T>;
  using Wrapping = std::conditional_t<isReal, T, uint64_t>;
  if constexpr (combiner == Add && std::is_same_v<T, bool>)
    return old != value;
  else if constexpr (combiner == Add)
    return static_cast<T>(static_cast<Wrapping>(old) + static_cast<Wrapping>(value));
  else if constexpr (combiner == Mul)
    return static_cast<T>(static_cast<Wrapping>(old) * static_cast<Wrapping>(value));
  else if constexpr (isReal)
    return static_cast<T>(combiner == Min ? minimum(old, value) : maximum(old, value));
  else
    return combiner == Min ? std::min(old, value) : std::max(old, value);
}

template <sdl::Combiner combiner, class T>
void scatter(T *elements, const Positions &positions, const Word *values, int count) {
  for (int k = 0; k < count; ++k) {
    if (positions[k] == kOutside)
      continue;
    T &element = elements[positions[k]];
    if constexpr (combiner == sdl::Combiner::Assign)
      element = fromWord<T>(values[k]);
    else
      element = combine<combiner>(element, fromWord<T>(values[k]));
  }
}

template <class T> auto *scatterWith(sdl::Combiner combiner) {
  using enum sdl::Combiner;
  switch (combiner) {
  case Assign:
    return scatter<Assign, T>;
  case Add:
    return scatter<Add, T>;
  case Mul:
    return scatter<Mul, T>;
  case Min:
    return scatter<Min, T>;
  default:
    return scatter<Max, T>;
  }
}

} // namespace

void load(sdl::LoadOp op, const Value &array, const Word *const *indices, int count, Word *result) {
  const Positions positions = locate(op, array, indices, count);
  requireAssigned(op, array, positions, count);
  withStoredType(array.element, [&]<class T>(T zero) {
    const T *elements = array.data<T>();
    for (int k = 0; k < count; ++k)
      result[k] = toWord(positions[k] == kOutside ? zero : elements[positions[k]]);
  });
}

Accumulator::Accumulator(sdl::StoreOp op, Value start) : op(op), target(std::move(start)) {
  if (target.element == Element::Float32 && op.getCombiner() == sdl::Combiner::Add)
    wideSums.assign(target.data<float>(), target.data<float>() + target.size());
}

void Accumulator::store(const Word *values, const Word *const *indices, int count) {
  const Positions positions = locate(op, target, indices, count);
  if (op.getCombiner() != sdl::Combiner::Assign)
    requireAssigned(op, target, positions, count);
  for (int k = 0; target.assigned && k < count; ++k)
    if (positions[k] != kOutside)
      (*target.assigned)[positions[k]] = 1;
  if (!wideSums.empty())
    return scatter<sdl::Combiner::Add>(wideSums.data(), positions, values, count);
  withStoredType(target.element,
                 [&]<class T>(T) { scatterWith<T>(op.getCombiner())(target.data<T>(), positions, values, count); });
}

Value Accumulator::finish() {
  llvm::transform(wideSums, target.data<float>(), [](double sum) { return static_cast<float>(sum); });
  if (target.assigned && !llvm::is_contained(*target.assigned, 0))
    target.assigned.reset();
  return std::move(target);
}

} // namespace sdlc::interp
