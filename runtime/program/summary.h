#pragma once

#include "runtime/formats/formats.h"

#include <array>
#include <string>

namespace sdlc::program {

/// What a summary needs of some of an array's elements. It is plain data, which ranks can send each other.
struct Sample {
  /// A longer array shows only `kEdge` elements at each end.
  static constexpr int64_t kWhole = 10, kEdge = 3;
  /// Holds any element type.
  struct Value {
    std::array<char, 16> bytes{};
    bool known = false;
  };
  std::array<Value, kWhole> shown;
  Value low, high;
  int64_t counted = 0; ///< True values, or NaNs.
};

/// One line about a result: a scalar exactly; an array's type, shape, outer elements and range.
class Summary {
public:
  explicit Summary(const formats::Array &whole);
  /// Of an array of this shape with `size` stored values, none of which has been seen yet.
  Summary(formats::Dtype dtype, std::vector<int64_t> shape, bool sparse, int64_t size);

  /// Of a block that starts at `origin`. For rows of a sparse matrix, that is the number of entries before them.
  Sample sample(const formats::Array &block, std::span<const int64_t> origin) const;
  /// Samples must be of disjoint blocks.
  void add(const Sample &sample);

  std::string text(const std::string &name) const;

private:
  /// Row-major, of the elements that are shown.
  std::vector<int64_t> positions() const;

  formats::Dtype dtype;
  std::vector<int64_t> shape;
  bool sparse;
  int64_t size;
  Sample total;
};

} // namespace sdlc::program
