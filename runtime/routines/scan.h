#pragma once

#include "runtime/routines/routine.h"

#include <complex>
#include <functional>
#include <numeric>
#include <vector>

namespace sdlc::rt {

/// Running totals are kept in double precision, or unsigned so that integers wrap around.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, uint64_t,
                                 std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>>;

/// An array seen as (outer, length, inner), scanned along the middle. With `initial`, each scan starts with the
/// identity.
template <class T, class Combine> struct Scan {
  /// How many columns are scanned side by side when the axis is not the last.
  static constexpr int64_t kColumns = 1024;

  const T *x;
  T *result;
  int64_t outer, length, inner, initial;
  Total<T> identity;
  /// To continue a scan whose `outer` is 1: each column's total so far. Products leave their new totals here.
  Total<T> *carried = nullptr;

  Total<T> startOf(int64_t column) const { return carried != nullptr ? carried[column] : identity; }

  void run(Team *team) const {
    // Only sums are regrouped: partial products could overflow to infinity and then meet a zero.
    const int parts = threadsFor(team, length / 4);
    if (std::is_same_v<Combine, std::plus<>> && outer * inner == 1 && parts > 1)
      return sumInParallel(team, parts);
    const int64_t work = outer * length * inner, threads = threadsFor(team, work);
    const int64_t width = std::min(kColumns, outer < threads ? (inner + threads - 1) / threads : inner);
    const int64_t strips = (inner + width - 1) / width;
    forRanges(team, outer * strips, work, [&](int64_t begin, int64_t end) {
      Total<T> totals[kColumns];
      for (int64_t task = begin; task < end; ++task) {
        const int64_t block = task / strips, left = task % strips * width, columns = std::min(width, inner - left);
        const T *from = x + block * length * inner + left;
        T *to = result + block * (length + initial) * inner + left;
        std::fill_n(to, initial * columns, static_cast<T>(identity));
        for (int64_t j = 0; j < columns; ++j)
          totals[j] = startOf(left + j);
        if (inner == 1)
          totals[0] = scanLine(from, to + initial, length, totals[0]);
        else
          scanStrip(from, to + initial * inner, columns, totals);
        if (carried != nullptr)
          std::copy_n(totals, columns, carried + left);
      }
    });
  }

  static Total<T> scanLine(const T *from, T *to, int64_t count, Total<T> total) {
    for (int64_t i = 0; i < count; ++i) {
      total = Combine()(total, static_cast<Total<T>>(from[i]));
      to[i] = static_cast<T>(total);
    }
    return total;
  }

  void scanStrip(const T *from, T *to, int64_t columns, Total<T> *__restrict totals) const {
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
               std::accumulate(pieces.begin(), pieces.begin() + part * parts, startOf(0)));
    });
  }
};

/// Calls `function(T{})` with the type that a running product of these inputs multiplies.
template <class Function> void withFactorType(const View *inputs, Function function) {
  withNumberType(inputs[0].element, [&]<class T>(T zero) {
    if constexpr (std::is_floating_point_v<T>)
      if (integerOf(inputs[2]))
        return function(std::complex<T>{});
    function(zero);
  });
}

} // namespace sdlc::rt
