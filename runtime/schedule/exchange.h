#pragma once

#include <cstdint>

namespace sdlc::rt {

/// Fetches from other ranks the elements that a stage reads beside its own. A sweep starts it when the array's own
/// elements are complete, and runs the interior rows before it finishes it. One thread drives it, on every rank, even
/// where the rank has no rows.
class Exchange {
public:
  virtual ~Exchange() = default;

  /// Copies what the neighbours need, so the array may be overwritten afterwards.
  virtual void start(const void *array) = 0;
  virtual void finish(void *array) = 0;

  /// The least of the numbers that the ranks of a sparse product give, so that all plan their time tiles alike.
  virtual int64_t leastOf(int64_t own) { return own; }

  /// The rows that read nothing from another rank. There may be none. Of a sparse product's, none is sent either.
  int64_t interiorBegin = 0, interiorEnd = 0;
};

} // namespace sdlc::rt
