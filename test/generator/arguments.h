#pragma once

#include "runtime/core/context.h"
#include "runtime/core/view.h"
#include "test/generator/dice.h"
#include "test/generator/signature.h"

#include <deque>
#include <string>

namespace sdlc::generator {

inline rt::Element elementOf(core::DType type) { return static_cast<rt::Element>(type); }

/// The inputs for one run of a program. Run 0 has the largest extents, and later runs have smaller ones.
class Arguments {
public:
  Arguments(uint64_t seed, int run);
  const rt::Slot *slots() const { return words.data(); }
  int64_t bytes() const;
  /// The extents and the kind of sparse matrix.
  const std::string &description() const { return text; }
  /// Whether every array still has the elements that it was made with.
  bool areIntact() const { return contents == originals; }

private:
  int64_t drawExtent(int64_t lowest, int64_t highest, int run);
  void add(core::DType type, const std::vector<int64_t> &shape, const std::vector<int64_t> &elements);
  void addSparse(core::DType type, int64_t rows, int64_t columns);

  Dice dice;
  std::vector<rt::Slot> words;
  std::deque<rt::Buffer> buffers;
  std::deque<std::vector<std::byte>> contents, originals;
  std::string text;
};

} // namespace sdlc::generator
