// Sparse layouts are kept with the arrays that they were made from, for as long as those keep their contents.
#pragma once

#include "runtime/core/context.h"

#include <functional>

namespace sdlc::rt {

/// Moves the elements of a vector to other ranks. Every rank's block keeps its length.
class Migration {
public:
  virtual ~Migration() = default;
  /// All ranks call it. Returns a new buffer.
  virtual Buffer *apply(BufferPool &pool, const Buffer *vector, int64_t length, Element element, bool back) const = 0;
};

/// One request for a layout.
class Inspection {
public:
  /// What else a layout of one rank's rows depends on.
  using Setting = std::array<int64_t, 10>;

  Inspection(Context &context, int64_t rows, int64_t columns, Buffer *offsets, Buffer *indices, Buffer *values,
             Element element, InspectionRequest asked, const Setting &setting = {});

  /// The latest layout that an equal request has left, or null.
  template <class Layout = SparseLayout> Layout *kept() const { return static_cast<Layout *>(findKept()); }
  /// Makes a layout and keeps it, in place of those of earlier calls.
  template <class Layout = SparseLayout, class Make> const Layout *keep(const Make &make) const {
    return static_cast<const Layout *>(keepAny([&] { return std::shared_ptr<Layout>(make()); }));
  }

  const Csr matrix;
  const InspectionRequest request;

private:
  /// Everything that the layout depends on, so that using a kept one never changes a result.
  using Key = std::pair<std::array<int64_t, 9>, Setting>;
  struct KeptLayout;
  void *findKept() const;
  void *keepAny(const std::function<std::shared_ptr<void>()> &make) const;

  Context &context;
  const Key key;
  std::vector<std::unique_ptr<Derived>> &shelf;
};

} // namespace sdlc::rt
