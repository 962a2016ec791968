#pragma once

#include "runtime/core/context.h"
#include "runtime/core/view.h"
#include "runtime/planner/planner.h"
#include "test/generator/dice.h"
#include "test/generator/signature.h"

#include <deque>
#include <string>

namespace sdlc::generator {

inline rt::Element elementOf(core::DType type) { return static_cast<rt::Element>(type); }

/// The part of an axis that a process holds.
struct Range {
  int64_t begin, length;
};

/// The row-major positions in a whole array of a block's elements.
std::vector<int64_t> positionsOf(std::span<const int64_t> shape, std::span<const Range> block);

/// The inputs for one run of a program. Run 0 has the largest extents, and later runs have smaller ones.
class Arguments {
public:
  Arguments(uint64_t seed, int run);
  const std::vector<rt::Slot> &slots() const { return words; }
  /// The numbers of the slots that hold buffers, and their bytes.
  std::vector<std::pair<size_t, int64_t>> arrays() const;
  /// Of the whole inputs.
  int64_t bytes() const { return wholeBytes; }
  const std::vector<rt::InputSize> &sizes() const { return inputSizes; }
  /// The extents and the kind of sparse matrix.
  const std::string &description() const { return text; }
  /// Whether every array still has the elements that it was made with.
  bool areIntact() const { return contents == originals; }

  /// Leaves only a block of a dense input in its buffer.
  void keepBlock(size_t input, std::span<const Range> block);
  /// The sparse matrix's.
  const std::vector<int64_t> &rowOffsets() const { return offsets; }
  void keepRows(Range rows);

private:
  int64_t drawExtent(int64_t lowest, int64_t highest, int run);
  void add(core::DType type, const std::vector<int64_t> &shape, const std::vector<int64_t> &elements);
  void addSparse(core::DType type, int64_t rows, int64_t columns);
  void keep(size_t value, std::span<const int64_t> shape, std::span<const Range> block);

  Dice dice;
  std::vector<rt::Slot> words;
  std::vector<std::pair<size_t, size_t>> arraySlots; ///< Each with the number of its value.
  std::deque<rt::Buffer> buffers;                    ///< With `contents`, one for each value of the IR.
  std::deque<std::vector<std::byte>> contents, originals;
  std::string text;
  std::vector<rt::InputSize> inputSizes;
  std::vector<int64_t> offsets;
  int64_t wholeBytes = 0;
};

} // namespace sdlc::generator
