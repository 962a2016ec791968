#include "runtime/distributed/sparse/ring_calls.h"

#include "runtime/core/rounding.h"
#include "runtime/distributed/sparse/shared_layout.h"

namespace sdlc::rt {
namespace {

const sparse::SharedLayout *sharedOf(const SparseLayout *layout) {
  return layout->exchange != nullptr ? static_cast<const sparse::SharedLayout *>(layout) : nullptr;
}

sparse::Rings *ringsOf(const SparseLayout *layout) {
  const sparse::SharedLayout *shared = sharedOf(layout);
  return shared != nullptr ? shared->rings : nullptr;
}

} // namespace

const SparseLayout *sdlc_rt_add_rings(Context *context, const SparseLayout *layout, int64_t count, int64_t reach,
                                      int64_t products, int64_t vectors, int64_t isBasis) {
  const sparse::SharedLayout *shared = sharedOf(layout);
  if (shared == nullptr || reach == 0 || context->sStep == Context::kNoSteps)
    return layout;
  return &shared->withRings(*context, {count, reach, products, vectors, isBasis != 0});
}

int64_t sdlc_rt_ring_steps(const Context *, const SparseLayout *layout) {
  const sparse::Rings *rings = ringsOf(layout);
  return rings != nullptr ? rings->steps : 1;
}

int64_t sdlc_rt_ring_rows(const Context *, const SparseLayout *layout, int64_t own, int64_t rings) {
  const sparse::Rings *held = ringsOf(layout);
  if (held == nullptr)
    return own;
  return std::min(roundUp(held->exchange.lengthWith(rings), SparseLayout::kRowAlignment),
                  held->exchange.lengthWith(INT64_MAX));
}

void sdlc_rt_list_vector(const Context *, const SparseLayout *layout, Buffer *vector, int64_t, int64_t elementBytes) {
  ringsOf(layout)->exchange.list(vector, elementBytes);
}

void sdlc_rt_fill_rings(const Context *, const SparseLayout *layout, int64_t rings) {
  sparse::Rings &held = *ringsOf(layout);
  held.exchange.fill(*held.group, rings);
}

} // namespace sdlc::rt
