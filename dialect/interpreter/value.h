#pragma once

#include "dialect/ops.h"

#include <memory>
#include <stdexcept>
#include <vector>

namespace sdlc::interp {

/// A bug in whatever wrote the IR, such as a promise that does not hold.
class InternalError : public std::logic_error {
public:
  InternalError(mlir::Operation *op, const llvm::Twine &what);
};

enum class Element { Bool, Int32, Int64, Float32, Float64 };
Element elementOf(mlir::Type type);

/// Calls `function(T{})` with the C++ type in which arrays store `element`.
template <class Function> decltype(auto) withStoredType(Element element, Function &&function) {
  switch (element) {
  case Element::Bool:
    return function(bool{});
  case Element::Int32:
    return function(int32_t{});
  case Element::Int64:
    return function(int64_t{});
  case Element::Float32:
    return function(float{});
  default:
    return function(double{});
  }
}

/// A scalar while it is computed on. Integers are sign-extended, so true is -1, and a float is held as a double.
union Word {
  int64_t integer;
  double real;
};

template <class T> Word toWord(T stored) {
  if constexpr (std::is_floating_point_v<T>)
    return {.real = stored};
  else
    return {.integer = std::is_same_v<T, bool> ? -int64_t{stored} : int64_t{stored}};
}

template <class T> T fromWord(Word word) {
  if constexpr (std::is_floating_point_v<T>)
    return static_cast<T>(word.real);
  else
    return static_cast<T>(word.integer);
}

/// A contiguous row-major array, or a scalar, which has no axes.
struct Value {
  Element element = Element::Bool;
  llvm::SmallVector<int64_t, 4> shape;
  /// An array's elements. They are overwritten only while one Value alone holds them.
  std::shared_ptr<void> storage;
  /// Which elements have been assigned, for an array that comes from `sdl.empty`; null once all have.
  std::shared_ptr<std::vector<uint8_t>> assigned;
  alignas(Word) std::byte inlineScalar[sizeof(Word)] = {};

  static Value scalar(Element element, Word word);
  Word word() const;

  template <class T = void> const T *data() const {
    return static_cast<const T *>(shape.empty() ? inlineScalar : static_cast<const void *>(storage.get()));
  }
  template <class T = void> T *data() { return const_cast<T *>(std::as_const(*this).data<T>()); }
  /// Both saturate, so that an impossible size is refused when it is allocated.
  int64_t size() const;
  int64_t bytes() const;
};

} // namespace sdlc::interp
