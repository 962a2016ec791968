#include "runtime/distributed/grid.h"

namespace sdlc::rt {
namespace {

bool has(GridAxes axes, int axis) { return (axes >> axis & 1) != 0; }

} // namespace

int Grid::parts(GridAxes axes) const {
  int count = 1;
  for (int axis = 0; axis < std::ssize(extents); ++axis)
    count *= has(axes, axis) ? extents[axis] : 1;
  return count;
}

int Grid::partOf(int anyRank, GridAxes axes) const {
  int part = 0, weight = 1;
  for (int axis = static_cast<int>(extents.size()) - 1; axis >= 0; anyRank /= extents[axis--]) {
    if (has(axes, axis)) {
      part += anyRank % extents[axis] * weight;
      weight *= extents[axis];
    }
  }
  return part;
}

int Grid::withPart(int anyRank, GridAxes axes, int part) const {
  int stride = 1;
  for (int axis = static_cast<int>(extents.size()) - 1; axis >= 0; stride *= extents[axis--]) {
    if (has(axes, axis)) {
      anyRank += (part % extents[axis] - anyRank / stride % extents[axis]) * stride;
      part /= extents[axis];
    }
  }
  return anyRank;
}

} // namespace sdlc::rt
