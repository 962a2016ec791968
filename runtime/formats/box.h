#pragma once

// Rectangular parts of arrays.

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sdlc::formats {

struct Box {
  static Box whole(const std::vector<int64_t> &shape) { return {std::vector<int64_t>(shape.size()), shape}; }
  /// The same, but for the indices [begin, end) of one axis.
  Box along(size_t axis, int64_t begin, int64_t end) const;
  /// Its place in the array with the axes reversed.
  Box reversed() const { return {{origin.rbegin(), origin.rend()}, {shape.rbegin(), shape.rend()}}; }
  auto operator<=>(const Box &) const = default;

  std::vector<int64_t> origin, shape;
};

/// Relates a box's elements, numbered in row-major order, to their positions in the row-major array around it. Those
/// within a range of positions have consecutive numbers.
class Window {
public:
  Window(std::vector<int64_t> whole, Box box);

  int64_t size() const { return count; }
  /// How many elements lie side by side in the array, wherever some do.
  int64_t runLength() const { return run; }
  int64_t countBefore(int64_t position) const;
  int64_t positionOf(int64_t element) const;

  /// Calls `visit(element, position, count)` for each run of the elements [begin, end).
  template <class Visit> void forEachRun(int64_t begin, int64_t end, const Visit &visit) const {
    while (begin < end) {
      const int64_t length = std::min(end - begin, run - begin % run);
      visit(begin, positionOf(begin), length);
      begin += length;
    }
  }

private:
  std::vector<int64_t> whole;
  Box box;
  int64_t count, run = 1;
};

} // namespace sdlc::formats
