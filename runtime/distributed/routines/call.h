// How a distributed routine sees its operands, and how it calls serial routines on its own blocks.
#pragma once

#include "runtime/distributed/ranks.h"
#include "runtime/routines/routine.h"

#include <complex>
#include <string_view>

#define SDLC_ROUTINE(name) extern "C" sdlc::rt::Routine sdlc_routine_##name;
#include "runtime/routines/routines.def"
#undef SDLC_ROUTINE

namespace sdlc::rt::operands {
#define SDLC_DISTRIBUTED(name, letters) constexpr std::string_view name = letters;
#include "runtime/distributed/routines/routines.def"
#undef SDLC_DISTRIBUTED
} // namespace sdlc::rt::operands

/// Begins the distributed form of a routine, whose body sees `call`. It runs on two ranks or more, and not on operands
/// that are all tiny. List it in routines.def too.
#define SDLC_DEFINE_SPLIT_ROUTINE(name, inputCount, outputCount)                                                       \
  static void name##Split(const Call &call);                                                                           \
  extern "C" void sdlc_routine_##name##_split(const View *inputs, const View *outputs, Team *team) {                   \
    Call(sdlc_routine_##name, operands::name, {inputs, inputCount}, {outputs, outputCount}, team).run(name##Split);    \
  }                                                                                                                    \
  static void name##Split(const Call &call)

namespace sdlc::rt {

/// `usual`, or `finest` under SDLC_GRAIN, so that small tests reach what large problems do.
int64_t byGrain(int64_t usual, int64_t finest);

template <class T> constexpr Element elementOf() {
  if constexpr (std::is_same_v<T, bool>)
    return Element::Bool;
  else if constexpr (std::is_integral_v<T>)
    return sizeof(T) == 4 ? Element::Int32 : Element::Int64;
  else
    return sizeof(std::abs(T{})) == 4 ? Element::Float32 : Element::Float64;
}

/// An operand of a serial routine: an integer, or borrowed elements with their shape.
class Argument {
public:
  // NOLINTBEGIN(google-explicit-constructor)
  Argument(int64_t integer) : integer(integer) {}
  Argument(const View &view) : data(view.data), shape(view.shape, view.shape + view.rank), element(view.element) {}
  // NOLINTEND(google-explicit-constructor)
  /// Like `model`, but for its elements and its first extent.
  Argument(const View &model, const void *elements, int64_t rows) : Argument(model) {
    data = elements;
    shape[0] = rows;
  }
  template <class T>
  Argument(const T *elements, std::vector<int64_t> extents)
      : data(elements), shape(std::move(extents)), element(elementOf<T>()) {
    if constexpr (!std::is_arithmetic_v<T>)
      shape.push_back(2);
  }

  View view() const {
    const void *start = shape.empty() && data == nullptr ? &integer : data;
    return {const_cast<void *>(start), shape.data(), static_cast<int32_t>(shape.size()), element};
  }

private:
  const void *data = nullptr;
  std::vector<int64_t> shape;
  Element element = Element::Int64;
  int64_t integer = 0;
};

template <class T> Argument vectorOf(const T *elements, int64_t count) { return {elements, std::vector{count}}; }

void runSerial(Routine *routine, const std::vector<Argument> &inputs, const std::vector<Argument> &outputs, Team *team);

/// This rank's rows of an operand. A scalar or a whole array has no split.
struct Block : View {
  const Split *split = nullptr;
  Interval own;
  int64_t extent = 0; ///< Of the whole first axis.

  int64_t rowBytes() const { return productOf(shape + 1, rank - 1) * bytesOf(element); }
  int64_t wholeBytes() const { return extent * rowBytes(); }
};

class Call {
public:
  Call(Routine *serial, std::string_view letters, std::span<const View> inputs, std::span<const View> outputs,
       Team *team);

  /// Runs `distributed` unless the serial routine does as well.
  void run(void (*distributed)(const Call &)) const;
  /// Gathers the inputs, runs the serial routine on every rank, and keeps this rank's rows of its results.
  void runWhole() const;
  /// The same for operands that are too large for it, which `--stats` reports.
  void fallBack() const;
  /// Whether no split operand is larger than this.
  bool fitsIn(int64_t bytes) const;

  const View *inputs, *outputs;
  std::vector<Block> in, out;
  Team *team;
  Ranks &ranks;
  Group &group;

private:
  Routine *serial;
};

} // namespace sdlc::rt
