#include "runtime/routines/scan.h"

namespace sdlc::rt {
namespace {

template <class T, class Combine> void scan(const View *inputs, const View &result, int identity, Team *team) {
  const View &x = inputs[0];
  const auto axis = static_cast<int>(integerOf(inputs[1]));
  const int trailing = x.rank - axis - 1 - !std::is_arithmetic_v<T>;
  if (result.size() > 0)
    Scan<T, Combine>{x.as<T>(),
                     result.as<T>(),
                     productOf(x.shape, axis),
                     x.shape[axis],
                     productOf(x.shape + axis + 1, trailing),
                     result.shape[axis] - x.shape[axis],
                     static_cast<Total<T>>(identity)}
        .run(team);
}

} // namespace

/// (x, axis) -> running sums. Where the result is one longer along the axis, it starts with 0.
SDLC_DEFINE_ROUTINE(cumulative_sum) {
  withNumberType(inputs[0].element, [&]<class T>(T) { scan<T, std::plus<>>(inputs, outputs[0], 0, team); });
}

/// (x, axis, complex) -> running products. Where the result is one longer along the axis, it starts with 1.
SDLC_DEFINE_ROUTINE(cumulative_prod) {
  withFactorType(inputs, [&]<class T>(T) { scan<T, std::multiplies<>>(inputs, outputs[0], 1, team); });
}

} // namespace sdlc::rt
