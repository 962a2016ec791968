#include "runtime/distributed/routines/tall_qr.h"

#include "runtime/routines/gram_qr.h"
#include "runtime/routines/least_squares.h"

namespace sdlc::rt {
namespace {

/// At the level of a `stride`, each rank that is a multiple of twice that takes over from the one so far above it.
template <class T> struct Tree {
  Tree(const Call &call, int64_t rows, int64_t n)
      : group(call.group), team(call.team), n(n), cuts(Cuts::ofLengths(group.allgather(rows))) {}

  bool handsOver(int stride) const { return (group.rank & stride) != 0; }
  /// How many rows the rank above hands over.
  int64_t rowsFrom(int stride) const {
    const auto bound = [&](int steps) { return cuts.bounds[std::min(group.rank + steps * stride, group.size)]; };
    return std::min(n, bound(2) - bound(1));
  }
  Message message(int distance, T *data, int64_t rows) const {
    return {group.rank + distance, data, rows * n * int64_t{sizeof(T)}};
  }

  void factor(T *a, T *q, int64_t rows, int stride, const std::function<void(T *)> &finish) const {
    if (rows > n)
      return factorBlocks(a, q, rows, stride, finish);
    if (handsOver(stride)) {
      sendTo(group, message(-stride, a, rows));
      return receiveFrom(group, message(-stride, q, rows));
    }
    const int64_t more = rowsFrom(stride);
    const Scratch<T> stack((rows + more) * n);
    std::copy_n(a, rows * n, stack.data());
    if (stride >= group.size) {
      finish(stack.data());
    } else {
      receiveFrom(group, message(stride, &stack[rows * n], more));
      factor(stack.data(), stack.data(), rows + more, 2 * stride, finish);
      sendTo(group, message(stride, &stack[rows * n], more));
    }
    std::copy_n(stack.data(), rows * n, q);
  }

  /// Factors blocks that fit the cache, as one batch. Rows that are left over join their triangles as they are.
  void factorBlocks(T *a, T *q, int64_t rows, int stride, const std::function<void(T *)> &finish) const {
    const int64_t cached = byGrain(std::max<int64_t>(16 * n, (256 << 10) / sizeof(T) / n), 2 * n);
    const int64_t count = std::max<int64_t>(rows / cached, 1), height = rows / count, rest = rows - count * height;
    const Scratch<T> stack((count * n + rest) * n);
    runSerial(sdlc_routine_qr, {kComplexFlag<T>, {a, {count, height, n}}},
              {{q, {count, height, n}}, {stack.data(), {count, n, n}}}, team);
    std::copy_n(a + count * height * n, rest * n, &stack[count * n * n]);
    factor(stack.data(), stack.data(), count * n + rest, stride, finish);
    std::copy_n(&stack[count * n * n], rest * n, q + count * height * n);
    forRanges(team, count * height, count * height * n * n / 16, [&](int64_t begin, int64_t end) {
      const BlasThreads threads(1);
      const int64_t strip = std::max<int64_t>(512, 8192 / n);
      const Scratch<T> product(strip * n);
      for (int64_t top = begin, length = 0; top < end; top += length) {
        length = std::min({strip, end - top, height - top % height});
        multiplyByBlas('N', T{1}, rowMajor(q + top * n, length, n), rowMajor(&stack[top / height * n * n], n, n), T{0},
                       rowMajor(product.data(), length, n));
        std::copy_n(product.data(), length * n, q + top * n);
      }
    });
  }

  Group &group;
  Team *team;
  int64_t n;
  Cuts cuts;
};

} // namespace

template <class T>
void factorTall(const Call &call, T *a, T *q, int64_t rows, int64_t n, const std::function<void(T *)> &finish) {
  if constexpr (!kIsComplex<T>) {
    const auto finishOnce = [&](T *square) {
      if (call.group.rank == 0)
        finish(square);
      call.group.broadcast(square, n * n * sizeof(T), 0);
    };
    const auto addBlocks = [&](double *gram) { allreduce(call.group, gram, n * n, Merge::Add); };
    const int64_t allRows = std::max(call.in[1].extent, call.in[1].shape[1]);
    if (suitsGramQr(allRows, n) && factorByGram<T>(a, q, rows, n, call.team, finishOnce, addBlocks))
      return;
  }
  Tree<T>(call, rows, n).factor(a, q, rows, 1, finish);
}

template <class T> Scratch<T> compressTall(const Call &call, T *a, T *b, int64_t rows, int64_t n, int64_t columns) {
  const Tree<T> tree(call, rows, columns);
  Scratch<T> stack(2 * columns * columns);
  for (int stride = 1;; stride *= 2) {
    compressRows(a, b, rows, n, columns, stack.data(), call.team);
    rows = std::min(rows, columns);
    if (tree.handsOver(stride))
      sendTo(call.group, tree.message(-stride, stack.data(), rows));
    if (tree.handsOver(stride) || stride >= call.group.size)
      return stack;
    receiveFrom(call.group, tree.message(stride, &stack[rows * columns], tree.rowsFrom(stride)));
    rows += tree.rowsFrom(stride);
    a = b = stack.data();
    n = columns;
  }
}

#define SDLC_INSTANTIATE(T)                                                                                            \
  template void factorTall(const Call &, T *, T *, int64_t, int64_t, const std::function<void(T *)> &);                \
  template Scratch<T> compressTall(const Call &, T *, T *, int64_t, int64_t, int64_t);
SDLC_FOR_MATRIX_TYPES(SDLC_INSTANTIATE)

} // namespace sdlc::rt
