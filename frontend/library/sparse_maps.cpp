// Operations that leave a sparse pattern as it is. Each is a map along it, so it fuses with dense work on its rows.

#include "sdlc/core/sparse.h"

#include <cmath>

namespace sdlc::core {
namespace {

/// The rows or the columns of a matrix, each to be reduced to one value.
struct Lines {
  Lines(const SparseValue &A, int axis) : A(A), axis(normalizeAxis(axis, 2)), length(A.extent(axis)) {}

  /// Combines `term(entry, line, position in the line)` over the entries of each line.
  Value fold(Combiner combiner, DType type, FunctionRef<Value(Value, Value, Value)> term) const {
    // Lines that cross the stored rows are summed one term at a time, which single precision would not keep accurate.
    const bool widen = combiner == Combiner::Add && isSingle(type) && !areStoredRows();
    Value start = full(identityOf(combiner, widen ? dtypeOfKind(kindOf(type), true) : type), {A.extent(1 - axis)});
    return cast(mapAlong(A, {}, start,
                         [&](const Values &i) {
                           return Store{combiner, term(A.entries.at({i[2]}), i[1 - axis], i[axis]), {i[1 - axis]}};
                         }),
                type);
  }
  Value fold(Combiner combiner, DType type) const {
    return fold(combiner, type, [](Value entry, Value, Value) { return entry; });
  }

  bool areStoredRows() const { return (axis == 1) != A.transposed; }
  Value implicitZeros() const {
    if (!areStoredRows())
      return length - fold(Combiner::Add, DType::Int64, [](Value, Value, Value) { return Value(1); });
    return tabulate({A.rows}, [&](const Values &i) {
      Value start = A.offsets.at(i);
      return length - (A.offsets.at({i[0] + 1}) - start);
    });
  }

  SparseValue A;
  int axis;
  Value length;
};

/// How many elements each result covers, zeros included.
Value countOf(const SparseValue &A, const Axes &axes) {
  Value count = cast(A.extent(axes[0]), DType::Float64);
  return axes.size() == 1 ? count : count * A.extent(axes[1]);
}

Value extreme(const char *name, Combiner combiner, const SparseValue &A, const Axes &axes) {
  if (isComplex(A.entries.dtype()))
    fail(std::string(name) + ": complex numbers have no order; pass real(A), imag(A) or abs(A)");
  require(countOf(A, axes) > 0, name + std::string(": the matrix is {} x {}, so there is nothing to choose from"),
          {A.extent(0), A.extent(1)});
  const auto withZero = [&](Value stored, Value hasZero) {
    Value zero = cast(0, stored.dtype());
    return where(hasZero, combiner == Combiner::Max ? maximum(stored, zero) : minimum(stored, zero), stored);
  };
  if (axes.size() == 2)
    return withZero(reduce(combiner, A.entries, {0}), A.entries.extent(0) < countOf(A, axes));
  const Lines lines(A, axes[0]);
  Value stored = lines.fold(combiner, A.entries.dtype());
  return withZero(stored, lines.implicitZeros() > 0);
}

Value positionInLines(const char *name, Combiner combiner, SparseValue A, int axis) {
  if (!Lines(A, axis).areStoredRows())
    A = flipStorage(A);
  const Lines lines(A, axis);
  Value best = extreme(name, combiner, A, {axis});
  Value firstStored = lines.fold(Combiner::Min, DType::Int64, [&](Value entry, Value line, Value position) {
    return where(entry == best.at({line}) || isnan(entry), position, lines.length);
  });
  // Positions ascend, so the entries before a line's first gap are those whose position equals their rank in it.
  Value firstGap = mapAlong(A, {}, full(cast(0, DType::Int64), {A.rows}), [&](const Values &i) {
    Value line = i[1 - lines.axis];
    return Store{Combiner::Add, i[lines.axis] == i[2] - A.offsets.at({line}), {line}};
  });
  return where(best == 0, minimum(firstStored, firstGap), firstStored);
}

Value positionOfExtreme(const char *name, Combiner combiner, const SparseValue &A, const Axes &axes) {
  if (axes.size() == 1)
    return positionInLines(name, combiner, A, axes[0]);
  Value best = extreme(name, combiner, A, {1}), row = combiner == Combiner::Max ? argmax(best, {0}) : argmin(best, {0});
  return row * A.extent(1) + positionInLines(name, combiner, A, 1).at({row});
}

} // namespace

Value toDense(const SparseValue &A) {
  return mapAlong(A, {}, full(cast(0, A.entries.dtype()), {A.extent(0), A.extent(1)}),
                  [&](const Values &i) { return Store{Combiner::Assign, A.entries.at({i[2]}), {i[0], i[1]}}; });
}

SparseValue combineWithDense(const char *name, const SparseValue &A, Value x, BinaryFunction function) {
  if (x.rank() == 0)
    return withEntries(A, function(A.entries, x));
  if (x.rank() > 2)
    fail(std::string(name) +
         ": a sparse matrix combines with a scalar, a vector or a matrix; index the other operand first");
  for (int axis = -x.rank(); axis < 0; ++axis)
    if (!x.extent(axis).is(1))
      same(name, axisOf(A, axis, "the sparse operand"), axisOf(x, axis, "the dense operand"));
  const DType type = function(cast(1, A.entries.dtype()), cast(1, x.dtype())).dtype();
  return withEntries(A, mapAlong(A, {}, empty(type, A.entries.shape()), [&](const Values &i) {
                       Value entry = A.entries.at({i[2]});
                       return Store{
                           Combiner::Assign, function(entry, x.at(broadcastIndices(x.shape(), {i[0], i[1]}))), {i[2]}};
                     }));
}

SparseValue combineWithScalar(const char *name, const SparseValue &A, Value scalar, BinaryFunction function) {
  const std::string problem =
      name + std::string(": this would fill in the zeros of a sparse matrix; write to_dense(A) for a "
                         "dense result, or work on A.data() and use with_data or filter");
  if (scalar.rank() > 0)
    fail(problem);
  requireDeferrable(function(cast(0, A.entries.dtype()), scalar) == 0, problem);
  return withEntries(A, function(A.entries, scalar));
}

namespace sparse {

Value sum(const SparseValue &A, const Axes &axes) {
  if (axes.size() == 2)
    return core::sum(A.entries, {0});
  return Lines(A, axes[0]).fold(Combiner::Add, summedOf(A.entries.dtype()));
}

Value mean(const SparseValue &A, const Axes &axes) {
  const DType type = floatingOf(A.entries.dtype());
  Value total = sum(withEntries(A, cast(A.entries, type)), axes);
  return total / cast(countOf(A, axes), realOf(type));
}

/// Two passes, so that a large mean costs no accuracy. Each implicit zero deviates by the mean itself.
Value var(const SparseValue &A, const Axes &axes, Value correction) {
  Value center = mean(A, axes), count = countOf(A, axes), squares, zeros;
  const DType type = realOf(center.dtype());
  const auto squared = [](Value x) { return real(conj(x) * x); };
  if (axes.size() == 2) {
    squares = core::sum(squared(A.entries - center), {0});
    zeros = count - A.entries.extent(0);
  } else {
    const Lines lines(A, axes[0]);
    squares = lines.fold(Combiner::Add, type,
                         [&](Value entry, Value line, Value) { return squared(entry - center.at({line})); });
    zeros = lines.implicitZeros();
  }
  return cast((squares + zeros * squared(center)) / maximum(count - correction, 0), type);
}

Value stddev(const SparseValue &A, const Axes &axes, Value correction) { return sqrt(var(A, axes, correction)); }

Value max(const SparseValue &A, const Axes &axes) { return extreme("max", Combiner::Max, A, axes); }
Value min(const SparseValue &A, const Axes &axes) { return extreme("min", Combiner::Min, A, axes); }
Value argmax(const SparseValue &A, const Axes &axes) { return positionOfExtreme("argmax", Combiner::Max, A, axes); }
Value argmin(const SparseValue &A, const Axes &axes) { return positionOfExtreme("argmin", Combiner::Min, A, axes); }

Value count_nonzero(const SparseValue &A, const Axes &axes) {
  return sum(withEntries(A, cast(A.entries, DType::Bool)), axes);
}

Value any(const SparseValue &A, const Axes &axes) { return count_nonzero(A, axes) > 0; }
Value all(const SparseValue &A, const Axes &axes) { return count_nonzero(A, axes) == countOf(A, axes); }

} // namespace sparse

Value vectorNorm(const SparseValue &A, int axis, double order) {
  if (!(order >= 0))
    fail("norm: the order for a sparse matrix is 0 or more; for a negative one, write to_dense(A)");
  Value sizes = abs(cast(A.entries, floatingOf(A.entries.dtype())));
  if (std::isinf(order)) {
    Value largest = Lines(withEntries(A, sizes), axis).fold(Combiner::Max, sizes.dtype());
    return where(largest < 0, 0, largest);
  }
  Value terms = order == 0 ? cast(sizes != 0, sizes.dtype()) : pow(sizes, order),
        total = sparse::sum(withEntries(A, terms), {axis});
  return order == 0 ? total : pow(total, 1 / order);
}

Value diagonal(const SparseValue &A, Value offset) {
  const DType type = A.entries.dtype();
  const Lines lines(A, A.transposed ? 0 : 1);
  Value storedOffset = A.transposed ? -offset : offset;
  Value perRow =
      lines.fold(type == DType::Bool ? Combiner::Max : Combiner::Add, type, [&](Value entry, Value row, Value column) {
        return where(column - row == storedOffset, entry, cast(0, type));
      });
  Value top = maximum(-storedOffset, 0);
  Value length = maximum(minimum(A.rows - top, A.columns - maximum(storedOffset, 0)), 0);
  return tabulate({length}, [&](const Values &i) { return perRow.at({i[0] + top}); });
}

} // namespace sdlc::core
