#pragma once

#include <llvm/ADT/SmallVector.h>
#include <mlir/IR/Value.h>

#include <cstdint>
#include <optional>

namespace sdlc::sdl {

/// A set of an op's indices, one bit each.
using AxisSet = uint64_t;
constexpr AxisSet axisBit(int axis) { return AxisSet{1} << axis; }

/// One subscript of an access, as a function of the op's indices.
struct Subscript {
  enum class Kind : uint8_t {
    Uniform,  ///< The same at every point.
    Affine,   ///< stride * index[axis] + offset.
    Entry,    ///< The number of a sparse entry.
    Banded,   ///< Within a sparse layout's reach of index[axis].
    Irregular ///< Anything else: read from an array, or a function of several indices.
  };
  Kind kind = Kind::Irregular;
  int axis = -1;
  int64_t stride = 0;
  std::optional<int64_t> offset; ///< Empty where it is known only at run time.
  AxisSet axes = 0;              ///< The indices that it depends on.

  static Subscript index(int axis) { return {Kind::Affine, axis, 1, 0, axisBit(axis)}; }
  bool follows(int index) const { return kind == Kind::Affine && axis == index; }
  bool isShiftOf(int index) const { return follows(index) && stride == 1; }
  bool is(int index) const { return isShiftOf(index) && offset == 0; }
};

/// A read of an array, or the write of a result.
struct Access {
  mlir::Value array;
  llvm::SmallVector<Subscript, 4> subscripts;
  bool inBounds = true;
  mlir::Operation *op = nullptr; ///< The load or store, in a map.

  AxisSet axes() const;
  /// Whether the subscripts are exactly the first `rank` indices, in order.
  bool isIdentity(size_t rank) const;
  /// Whether points that differ in `axis` touch different elements.
  bool separates(int axis) const;
};

enum class Role : uint8_t {
  Independent,      ///< Parts write different elements, and read only their own along this index.
  NeighbourReading, ///< Independent, but reads elements at an offset.
  Reduced,          ///< Some result needs the parts' contributions combined.
  Unsplittable      ///< The order of the points matters.
};

struct IndexSpace {
  llvm::SmallVector<mlir::Value, 4> extents;
  llvm::SmallVector<Access> reads;
  llvm::SmallVector<Access, 2> writes; ///< One per result.
  llvm::SmallVector<Role, 4> roles;

  size_t rank() const { return extents.size(); }
  AxisSet allAxes() const { return axisBit(static_cast<int>(rank())) - 1; }
};

} // namespace sdlc::sdl
