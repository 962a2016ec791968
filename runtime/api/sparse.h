#pragma once

#include "runtime/api/context.h"
#include "runtime/api/tensor.h"

#include <array>
#include <atomic>

/// Canonical CSR arrays. To generated code all three are borrowed, even those whose memory the handle owns, and the
/// layouts that it derives from them stay on these buffers between calls.
struct sdlc_sparse {
  enum Part { Offsets, Indices, Values };

  /// Borrows arrays that are known to be canonical.
  sdlc_sparse(DLDataType dtype, int64_t rows, int64_t columns, const int64_t *offsets, const int32_t *indices,
              const void *values);
  /// The arrays come later, through `own`.
  sdlc_sparse(DLDataType dtype, int64_t rows, int64_t columns, int64_t entries);

  void own(Part part, sdlc::rt::Memory memory);
  int64_t length(Part part) const { return part == Offsets ? rows + 1 : entries; }
  int64_t bytes(Part part) const;
  bool overlaps(sdlc::rt::Footprint range) const;

  /// Reserves the handle for a call on `context`. False if another call has it.
  bool hold(sdlc_context &context);
  void drop() { holder.store(nullptr, std::memory_order_release); }

  DLDataType dtype;
  int64_t rows;
  int64_t columns;
  int64_t entries;
  std::array<sdlc::rt::Buffer, 3> parts;
  /// Where these are only some rows of a matrix that ranks share; otherwise `wholeRows` is negative.
  int64_t firstRow = 0, wholeRows = -1;
  /// What partitioned calls on one context keep with the handle.
  std::unique_ptr<sdlc::rt::Derived> distribution;

private:
  std::array<sdlc::rt::Memory, 3> owned;
  std::atomic<const sdlc_context *> holder{nullptr};
  std::shared_ptr<const int> lastContext;
};
