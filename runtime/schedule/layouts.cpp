#include "runtime/schedule/layouts.h"

#include "runtime/routines/routine.h"
#include "runtime/schedule/entry_points.h"

#include <bit>
#include <chrono>
#include <ranges>
#include <utility>

namespace sdlc::rt {
namespace {

/// Beyond this many products, all requests get one layout.
constexpr int64_t kManyProducts = 4096;

Buffer *renumber(Context &context, const int32_t *order, const Buffer *vector, int64_t length, Element element,
                 bool back) {
  Buffer *result = context.pool.acquire(length * bytesOf(element));
  withElementType(element, [&]<class T>(T) {
    const T *from = static_cast<const T *>(vector->data);
    T *to = static_cast<T *>(result->data);
    forRanges(&context.team, length, length, [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k)
        to[back ? order[k] : k] = from[back ? k : order[k]];
    });
  });
  return result;
}

} // namespace

struct Inspection::KeptLayout : Derived {
  Key key{};
  bool transposed = false;
  int64_t lastCall = 0;
  std::shared_ptr<void> layout;
};

Inspection::Inspection(Context &context, int64_t rows, int64_t columns, Buffer *offsets, Buffer *indices,
                       Buffer *values, Element element, InspectionRequest asked, const Setting &setting)
    : matrix{rows,
             columns,
             static_cast<const int64_t *>(offsets->data),
             static_cast<const int32_t *>(indices->data),
             values->data,
             element},
      request{asked.transposed, asked.mayReorder,
              static_cast<int64_t>(std::bit_floor<uint64_t>(std::min(asked.products, kManyProducts)))},
      context(context), key{{offsets->generation, indices->generation, values->generation, rows, columns,
                             request.products, request.transposed, request.mayReorder, context.team.size()},
                            setting},
      // The youngest of the three goes first, as a rule, and takes the layout with it.
      shelf(std::ranges::max({values, indices, offsets}, {}, &Buffer::generation)->derived) {}

void *Inspection::findKept() const {
  for (const auto &derived : shelf | std::views::reverse) {
    if (auto *known = dynamic_cast<KeptLayout *>(derived.get()); known != nullptr && known->key == key) {
      known->lastCall = context.call;
      return known->layout.get();
    }
  }
  return nullptr;
}

void *Inspection::keepAny(const std::function<std::shared_ptr<void>()> &make) const {
  std::erase_if(shelf, [&](const auto &derived) {
    const auto *known = dynamic_cast<const KeptLayout *>(derived.get());
    return known != nullptr && known->lastCall != context.call && known->transposed == request.transposed;
  });

  const auto start = std::chrono::steady_clock::now();
  auto made = std::make_unique<KeptLayout>();
  made->key = key;
  made->transposed = request.transposed;
  made->lastCall = context.call;
  made->layout = make();
  context.statistics.inspectionSeconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return static_cast<KeptLayout &>(*shelf.emplace_back(std::move(made))).layout.get();
}

const SparseLayout *sdlc_rt_inspect(Context *context, int64_t rows, int64_t columns, Buffer *offsets, Buffer *indices,
                                    Buffer *values, int64_t element, int64_t products, int64_t transposed,
                                    int64_t reorder) {
  const Inspection inspection(*context, rows, columns, offsets, indices, values, static_cast<Element>(element),
                              {transposed != 0, reorder != 0, products});
  if (const SparseLayout *layout = inspection.kept())
    return layout;
  return inspection.keep([&] { return inspect(inspection.matrix, inspection.request, context->team); });
}

Buffer *sdlc_rt_permute(Context *context, const SparseLayout *layout, Buffer *vector, int64_t length, int64_t element,
                        int64_t back) {
  const auto type = static_cast<Element>(element);
  const auto replace = [&](Buffer *next) { sdlc_rt_release(context, std::exchange(vector, next)); };
  sdlc_rt_retain(vector);
  if (layout->migration != nullptr && back == 0)
    replace(layout->migration->apply(context->pool, vector, length, type, false));
  if (layout->order != nullptr)
    replace(renumber(*context, layout->order, vector, length, type, back != 0));
  if (layout->migration != nullptr && back != 0)
    replace(layout->migration->apply(context->pool, vector, length, type, true));
  return vector;
}

} // namespace sdlc::rt
