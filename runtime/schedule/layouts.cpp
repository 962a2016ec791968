// Entry points for sparse layouts, which are kept with the arrays that they were made from.
#include "runtime/routines/routine.h"
#include "runtime/schedule/entry_points.h"

#include <bit>
#include <chrono>

namespace sdlc::rt {
namespace {

/// Beyond this many products, all requests get one layout.
constexpr int64_t kManyProducts = 4096;

struct KeptLayout : Derived {
  /// Everything that the layout depends on, so that using a kept one never changes a result.
  using Key = std::array<int64_t, 9>;
  Key key{};
  int64_t lastCall = 0;
  std::unique_ptr<SparseLayout> layout;
};

} // namespace

const SparseLayout *sdlc_rt_inspect(Context *context, int64_t rows, int64_t columns, Buffer *offsets, Buffer *indices,
                                    Buffer *values, int64_t element, int64_t products, int64_t transposed,
                                    int64_t reorder) {
  products = static_cast<int64_t>(std::bit_floor<uint64_t>(std::min(products, kManyProducts)));
  const KeptLayout::Key key{
      offsets->generation, indices->generation, values->generation, rows, columns, products, transposed, reorder,
      context->team.size()};
  // The youngest of the three goes first, as a rule, and takes the layout with it.
  auto &kept = std::max({values, indices, offsets}, [](const Buffer *a, const Buffer *b) {
                 return a->generation < b->generation;
               })->derived;
  for (const auto &derived : kept) {
    if (auto &known = static_cast<KeptLayout &>(*derived); known.key == key) {
      known.lastCall = context->call;
      return known.layout.get();
    }
  }
  std::erase_if(kept, [&](const auto &derived) {
    const auto &known = static_cast<const KeptLayout &>(*derived);
    return known.lastCall != context->call && known.key[6] == transposed;
  });

  const auto start = std::chrono::steady_clock::now();
  auto made = std::make_unique<KeptLayout>();
  made->key = key;
  made->lastCall = context->call;
  made->layout = inspect({rows, columns, static_cast<const int64_t *>(offsets->data),
                          static_cast<const int32_t *>(indices->data), values->data, static_cast<Element>(element)},
                         {transposed != 0, reorder != 0, products}, context->team);
  context->statistics.inspectionSeconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return static_cast<KeptLayout &>(*kept.emplace_back(std::move(made))).layout.get();
}

Buffer *sdlc_rt_permute(Context *context, const SparseLayout *layout, Buffer *vector, int64_t length, int64_t element,
                        int64_t back) {
  const int32_t *order = layout->order;
  if (order == nullptr) {
    sdlc_rt_retain(vector);
    return vector;
  }
  Buffer *result = context->pool.acquire(length * bytesOf(static_cast<Element>(element)));
  withElementType(static_cast<Element>(element), [&]<class T>(T) {
    const T *from = static_cast<const T *>(vector->data);
    T *to = static_cast<T *>(result->data);
    forRanges(&context->team, length, length, [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k)
        to[back != 0 ? order[k] : k] = from[back != 0 ? k : order[k]];
    });
  });
  return result;
}

} // namespace sdlc::rt
