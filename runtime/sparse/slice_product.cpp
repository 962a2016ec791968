#include "runtime/sparse/slices.h"

#include <cmath>

namespace sdlc::rt::sparse {
namespace {

/// Multiplies by one window after another. Operands are fetched by scalar loads, which beat gather instructions on
/// most processors.
template <class T, class Stored, Pass pass> class SliceProduct {
public:
  SDLC_INLINE explicit SliceProduct(const T *x) : x(x) {}

  /// Returns whether a result may be NaN.
  SDLC_INLINE bool run(const Window *windows, T *y, int64_t begin, int64_t end) {
    T spare[kSliceWindow];
    for (int64_t first = begin - begin % kSliceWindow; first < end; first += kSliceWindow) {
      const bool whole = first >= begin && first + kSliceWindow <= end;
      multiply(windows[first / kSliceWindow], whole ? y + first : spare);
      if (!whole) {
        const int64_t from = std::max(first, begin);
        std::copy_n(spare + (from - first), std::min(first + kSliceWindow, end) - from, y + from);
      }
    }
    return std::isnan(sumLanes(total));
  }

private:
  using Quad = Simd<T, 4>;
  using Pair = Simd<T, 2>;

  /// Writes all rows of the window to `results`.
  SDLC_INLINE void multiply(const Window &window, T *results) {
    values = reinterpret_cast<const Stored *>(window.values);
    indices = window.indices;
    for (int64_t slice = window.slices; slice > 0; --slice) {
      const auto &header = *reinterpret_cast<const SliceHeader *>(indices);
      indices += sizeof header;
      if (header.kind == SliceKind::Diagonal)
        diagonal(header, results);
      else if (header.wide)
        indexed<uint32_t>(header, results);
      else
        indexed<uint16_t>(header, results);
    }
  }

  SDLC_INLINE Quad add(Quad sum, int value, Quad operand) const {
    return addProduct<pass>(sum, load<T, 4>(values + value), operand);
  }

  template <int Count> SDLC_INLINE void advance() {
    if constexpr (pass == Pass::Streamed) {
      prefetchLines<Count>(values);
      prefetch(indices);
    }
    values += Count;
  }

  template <class Index> SDLC_INLINE std::array<uint64_t, 4> nextIndices() {
    return readIndices<Index>(std::exchange(indices, indices + 4 * sizeof(Index)));
  }

  SDLC_INLINE void diagonal(const SliceHeader &header, T *results) {
    Quad low{};
    Quad high{};
#pragma GCC unroll 1
    for (int32_t step = header.steps; step > 0; --step) {
      const T *operands = x + read<int32_t>(indices);
      low = add(low, 0, load<T, 4>(operands));
      high = add(high, 4, load<T, 4>(operands + 4));
      indices += sizeof(int32_t);
      advance<kSliceRows>();
    }
    write(results + header.rows[0], low);
    write(results + header.rows[0] + 4, high);
    total += low + high;
  }

  template <class Index> SDLC_INLINE void indexed(const SliceHeader &header, T *results) {
    const T *operands = x + header.base;
    Quad sums[2];
    if (header.kind == SliceKind::Single)
      singles<Index>(operands, header.steps, sums);
    else if (header.kind == SliceKind::Pair)
      pairs<Index>(operands, header.steps, sums);
    else if (header.kind == SliceKind::Triple)
      runs<Index, 3>(operands, header.steps, sums);
    else if (header.kind == SliceKind::Quad)
      runs<Index, 4>(operands, header.steps, sums);
    else
      return longRow<Index>(operands, header.steps, results[header.rows[0]]);
#pragma GCC unroll 8
    for (int lane = kSliceRows - 1; lane >= 0; --lane)
      results[header.rows[lane]] = sums[lane / 4][lane % 4];
    total += sums[0] + sums[1];
  }

  template <class Index> SDLC_INLINE void singles(const T *operands, int32_t steps, Quad *sums) {
    sums[0] = sums[1] = Quad{};
#pragma GCC unroll 1
    for (; steps > 0; --steps) {
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        const auto at = nextIndices<Index>();
        sums[half] =
            add(sums[half], 4 * half, Quad{operands[at[0]], operands[at[1]], operands[at[2]], operands[at[3]]});
      }
      advance<kSliceRows>();
    }
  }

  template <class Index> SDLC_INLINE void pairs(const T *operands, int32_t steps, Quad *sums) {
    Quad partial[4] = {};
#pragma GCC unroll 1
    for (; steps > 0; --steps) {
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        const auto at = nextIndices<Index>();
#pragma GCC unroll 2
        for (int part = 0; part < 2; ++part) {
          const Quad operand = __builtin_shufflevector(read<Pair>(operands + at[2 * part]),
                                                       read<Pair>(operands + at[2 * part + 1]), 0, 1, 2, 3);
          partial[2 * half + part] = add(partial[2 * half + part], 8 * half + 4 * part, operand);
        }
      }
      advance<2 * kSliceRows>();
    }
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half)
      sums[half] = __builtin_shufflevector(partial[2 * half], partial[2 * half + 1], 0, 2, 4, 6) +
                   __builtin_shufflevector(partial[2 * half], partial[2 * half + 1], 1, 3, 5, 7);
  }

  /// With a width of three, the fourth lane holds the next row's value, and its sum is dropped.
  template <class Index, int Width> SDLC_INLINE void runs(const T *operands, int32_t steps, Quad *sums) {
    Quad partial[kSliceRows] = {};
#pragma GCC unroll 1
    for (; steps > 0; --steps) {
#pragma GCC unroll 2
      for (int first = 0; first < kSliceRows; first += 4) {
        const auto at = nextIndices<Index>();
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; ++lane)
          partial[first + lane] = add(partial[first + lane], Width * (first + lane), load<T, 4>(operands + at[lane]));
      }
      advance<Width * kSliceRows>();
    }
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      Quad halves[2];
#pragma GCC unroll 2
      for (int pair = 0; pair < 2; ++pair) {
        const Quad *rows = partial + 4 * half + 2 * pair;
        const Quad odd = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7);
        halves[pair] = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6) +
                       (Width == 3 ? __builtin_shufflevector(odd, Quad{}, 0, 1, 6, 7) : odd);
      }
      sums[half] = __builtin_shufflevector(halves[0], halves[1], 0, 1, 4, 5) +
                   __builtin_shufflevector(halves[0], halves[1], 2, 3, 6, 7);
    }
  }

  /// Short stretches are summed in double, so that long float rows stay accurate.
  template <class Index> SDLC_INLINE void longRow(const T *operands, int32_t steps, T &result) {
    constexpr int32_t kStretch = 64;
    double sum = 0;
    for (; steps > 0; steps -= kStretch) {
      Quad sums[2];
      singles<Index>(operands, std::min(steps, kStretch), sums);
      sum += sumLanes(sums[0] + sums[1]);
    }
    result = static_cast<T>(sum);
    total += result;
  }

  const T *x;
  const Stored *values = nullptr;
  const char *indices = nullptr;
  Quad total{};
};

} // namespace

template <class T, class Stored>
void SliceLayout<T, Stored>::multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &) const {
  if (begin == end)
    return;
  runPasses([&]<Pass pass>() SDLC_INLINE_LAMBDA {
    return SliceProduct<T, Stored, pass>(static_cast<const T *>(x))
        .run(windows.data(), static_cast<T *>(y), begin, end);
  });
}

template class SliceLayout<float, float>;
template class SliceLayout<double, float>;
template class SliceLayout<double, double>;

} // namespace sdlc::rt::sparse
