#include "runtime/routines/routine.h"

#include <complex>
#include <functional>
#include <numeric>
#include <vector>

namespace sdlc::rt {
namespace {

/// Running totals are kept in double precision, or unsigned so that integers wrap around.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, uint64_t,
                                 std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>>;

/// How many columns are scanned side by side when the axis is not the last.
constexpr int64_t kColumns = 1024;

/// An array seen as (outer, length, inner), scanned along the middle. With `initial`, each scan starts with the
/// identity.
template <class T, class Combine> struct Scan {
  const T *x;
  T *result;
  int64_t outer, length, inner, initial;
  Total<T> identity;

  void run(Team *team) const {
    // Only sums are regrouped: partial products could overflow to infinity and then meet a zero.
    const int parts = threadsFor(team, length / 4);
    if (std::is_same_v<Combine, std::plus<>> && outer * inner == 1 && parts > 1)
      return sumInParallel(team, parts);
    const int64_t work = outer * length * inner, threads = threadsFor(team, work);
    const int64_t width = std::min(kColumns, outer < threads ? (inner + threads - 1) / threads : inner);
    const int64_t strips = (inner + width - 1) / width;
    forRanges(team, outer * strips, work, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t block = task / strips, left = task % strips * width, columns = std::min(width, inner - left);
        const T *from = x + block * length * inner + left;
        T *to = result + block * (length + initial) * inner + left;
        std::fill_n(to, initial * columns, static_cast<T>(identity));
        if (inner == 1)
          scanLine(from, to + initial, length, identity);
        else
          scanStrip(from, to + initial * inner, columns);
      }
    });
  }

  static void scanLine(const T *from, T *to, int64_t count, Total<T> total) {
    for (int64_t i = 0; i < count; ++i) {
      total = Combine()(total, static_cast<Total<T>>(from[i]));
      to[i] = static_cast<T>(total);
    }
  }

  void scanStrip(const T *from, T *to, int64_t columns) const {
    Total<T> totals[kColumns];
    std::fill_n(totals, columns, identity);
    for (int64_t i = 0; i < length; ++i, from += inner, to += inner)
      for (int64_t j = 0; j < columns; ++j) {
        totals[j] = Combine()(totals[j], static_cast<Total<T>>(from[j]));
        to[j] = static_cast<T>(totals[j]);
      }
  }

  /// Every thread helps to total each share but the last, which no other share needs; then each scans its own.
  void sumInParallel(Team *team, int parts) const {
    const auto bound = [&](int part) { return length * part / parts; };
    std::vector<Total<T>> pieces(static_cast<size_t>(parts) * parts);
    team->run(parts, [&](int helper) {
      for (int part = 0; part + 1 < parts; ++part) {
        const int64_t size = bound(part + 1) - bound(part);
        pieces[part * parts + helper] = std::transform_reduce(
            x + bound(part) + size * helper / parts, x + bound(part) + size * (helper + 1) / parts, identity, Combine(),
            [](T value) { return static_cast<Total<T>>(value); });
      }
    });
    std::fill_n(result, initial, static_cast<T>(identity));
    forParts(team, parts, length, [&](int part, int64_t begin, int64_t end) {
      scanLine(x + begin, result + initial + begin, end - begin,
               std::accumulate(pieces.begin(), pieces.begin() + part * parts, identity));
    });
  }
};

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
  withNumberType(inputs[0].element, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>)
      if (integerOf(inputs[2]))
        return scan<std::complex<T>, std::multiplies<>>(inputs, outputs[0], 1, team);
    scan<T, std::multiplies<>>(inputs, outputs[0], 1, team);
  });
}

} // namespace sdlc::rt
