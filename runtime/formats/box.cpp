#include "runtime/formats/box.h"

#include "runtime/formats/storage.h"

namespace sdlc::formats {

Box Box::along(size_t axis, int64_t begin, int64_t end) const {
  Box part = *this;
  part.origin[axis] = begin;
  part.shape[axis] = end - begin;
  return part;
}

Window::Window(std::vector<int64_t> extents, Box part)
    : whole(std::move(extents)), box(std::move(part)), count(countOf(box.shape)) {
  for (size_t axis = whole.size(); axis-- > 0;) {
    run *= box.shape[axis];
    if (box.shape[axis] < whole[axis])
      break;
  }
}

int64_t Window::countBefore(int64_t position) const {
  if (count == 0)
    return 0;
  // From the last axis on: the count within one slice, of the elements before the position's indices along later axes.
  int64_t before = 0, slice = 1;
  for (size_t axis = whole.size(); axis-- > 0;) {
    const int64_t index = position % whole[axis] - box.origin[axis];
    before = index < 0 ? 0 : index >= box.shape[axis] ? box.shape[axis] * slice : index * slice + before;
    position /= whole[axis];
    slice *= box.shape[axis];
  }
  return position > 0 ? count : before;
}

int64_t Window::positionOf(int64_t element) const {
  int64_t position = 0, stride = 1;
  for (size_t axis = whole.size(); axis-- > 0;) {
    position += (box.origin[axis] + element % box.shape[axis]) * stride;
    element /= box.shape[axis];
    stride *= whole[axis];
  }
  return position;
}

} // namespace sdlc::formats
