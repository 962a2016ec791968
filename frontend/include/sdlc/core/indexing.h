#pragma once

#include "sdlc/core/builder.h"

namespace sdlc::core {

/// One argument of `x(...)`.
struct Subscript {
  enum class Kind { Index, Slice, NewAxis, Ellipsis } kind;
  Value index;             ///< An integer scalar, an index array or a mask.
  Value start, stop, step; ///< Null where left out.
};

/// The elements of an array that some subscripts pick, by NumPy's rules. Making one checks the subscripts.
struct Selection;
const Selection *select(Value x, const std::vector<Subscript> &subscripts);
Value read(const Selection *selection);
/// `x`, which has the shape that was selected from, with `value` combined into the selected elements.
Value write(const Selection *selection, Value x, Combiner combiner, Value value);
/// `x` with the selected elements, which are `old`, replaced by `operation(old, value)`.
Value update(const Selection *selection, Value x, Value old, Value value, Value (*operation)(Value, Value));

} // namespace sdlc::core
