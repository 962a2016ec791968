#pragma once

#include "runtime/distributed/sparse/shared_layout.h"

namespace sdlc::rt::sparse {

/// The layouts with rings that have been made for one matrix.
class RingShelf {
public:
  using Make = std::function<std::unique_ptr<SharedLayout>()>;

  /// Null for no rings. The first count that a loop has in a call decides for the whole call, as the blocks of an
  /// s-step loop differ in length. All ranks call it.
  const SharedLayout *find(Context &context, Group &group, const RingLoop &loop, const Make &make);

  /// Ranks on which this differs, as it may after a failure, must not use their shelves again.
  int64_t changes = 0;

private:
  struct Kept {
    RingLoop loop;
    int sStep;
    int64_t lastCall;
    std::unique_ptr<SharedLayout> layout;
  };
  Kept &add(Context &context, const RingLoop &loop, const Make &make);

  std::vector<Kept> all;
};

} // namespace sdlc::rt::sparse
