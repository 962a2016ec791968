#pragma once

#include <cstdint>

namespace sdlc::rt {

/// The element types of the IR. A Bool is one byte holding 0 or 1.
enum class Element : int32_t { Bool, Int32, Int64, Float32, Float64 };

constexpr int64_t bytesOf(Element element) {
  return element == Element::Bool ? 1 : element == Element::Int32 || element == Element::Float32 ? 4 : 8;
}

/// A borrowed, contiguous, row-major array. A scalar has rank 0.
struct View {
  void *data;
  const int64_t *shape;
  int32_t rank;
  Element element;

  template <class T> T *as() const { return static_cast<T *>(data); }
  int64_t size() const {
    int64_t count = 1;
    for (int32_t axis = 0; axis < rank; ++axis)
      count *= shape[axis];
    return count;
  }
};

/// Calls `function(T{})` with the C++ type of `element`.
template <class Function> decltype(auto) withElementType(Element element, Function &&function) {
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

class Team;

/// The routine "NAME" of `sdl.call` is the C symbol `sdlc_routine_NAME`. It fills every element of its outputs.
/// A rowwise call may get any run of rows, on any thread; `team` is then null.
using Routine = void(const View *inputs, const View *outputs, Team *team);

} // namespace sdlc::rt
