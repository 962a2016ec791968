#pragma once

#include "runtime/core/context.h"
#include "runtime/distributed/grid.h"
#include "runtime/distributed/group.h"
#include "runtime/distributed/split.h"
#include "runtime/distributed/traffic.h"

#include <set>

namespace sdlc::rt {

class MpiGroup;
class Network;
class Residence;
struct MovePlans;

/// Who owns the job, which decides what becomes of it when a rank fails alone.
enum class Role {
  Program, ///< It ends: see `Ranks::endJob`. Collectives are MPI's own, with nothing added.
  Library  ///< It goes on, and every rank gets the error: see `Ranks::run`.
};

/// A context's share in a run on several ranks: the communicator, the current call's placement, and its traffic.
class Ranks {
public:
  /// A collective, as is the destructor. `communicator` points to an MPI_Comm, which is duplicated; null is the world.
  /// If nobody has initialised MPI, this does, and finalises it too: a program in the destructor, and a library when
  /// the process exits, since MPI cannot start twice.
  explicit Ranks(Role role, const void *communicator = nullptr);
  ~Ranks();

  /// Wraps all of a call that communicates. In a library, either it returns on all ranks or all throw the same error,
  /// the lowest failed rank's, and they can go on to another call. In a program it only runs `call`.
  void run(const std::function<void()> &call);
  /// For a program's rank that has caught anything but a SharedError. Of the ranks that do, one runs `report`. If all
  /// do within a moment, it returns; otherwise it ends the job with status 1, so remove temporary files first.
  void endJob(const std::function<void()> &report);

  Group &world();
  /// The ranks that differ from this one only along these axes, numbered in row-major order. Every rank of the world
  /// calls it, as the first call for some axes makes a communicator.
  Group &group(GridAxes axes);

  /// Starts a call, and clears the traffic. All classes are cut evenly, until `cut` says otherwise.
  void place(const Placement &placement);
  /// Where an axis of this class has the extent `bounds.back()`, its blocks are these.
  void cut(int axisClass, std::vector<int64_t> bounds);
  /// The blocks of an axis of a class, without ghosts. Class -1 is never split.
  Split divide(int axisClass, int64_t extent) { return divide(axisClass, extent, extent, 0); }
  /// As sdlc_rt_divide.
  Split divide(int axisClass, int64_t extent, int64_t base, int64_t ghost);
  /// Part p of `group(axes)` owns [bounds[p], bounds[p + 1]), where bounds[0] is 0. It lasts until the next `place`.
  Split blocks(GridAxes axes, std::vector<int64_t> bounds);

  GridAxes gridAxesOf(int axisClass) const { return axisClass < 0 ? 0 : classAxes[axisClass]; }
  const Grid &grid() const { return currentGrid; }
  /// No MPI call gets more than this; longer messages go in parts. For tests, which set it alike on all ranks.
  void limitMessages(int64_t bytes);

  /// "file:line" of the op to which traffic is now charged.
  const char *line = "";
  Traffic traffic{line};
  /// Null from `place` until a GPU sets it, or the first collective does.
  std::shared_ptr<const Residence> residence;

  // For this folder alone.
  MpiGroup &mpiGroup(GridAxes axes);
  MovePlans &plans() { return *movePlans; }

private:
  std::unique_ptr<Network> network;
  Grid currentGrid;
  std::vector<GridAxes> classAxes;
  std::vector<std::pair<GridAxes, MpiGroup *>> groups; ///< Of this grid.
  /// Each distinct list of bounds once, so that its address stands for its contents.
  std::set<std::vector<int64_t>> knownBounds;
  std::vector<std::pair<int, const std::vector<int64_t> *>> classBounds;
  std::unique_ptr<MovePlans> movePlans;
};

/// The part of an array that one rank holds: an interval of each axis.
using Box = std::vector<Interval>;

/// Fills `to` from the ranks' `from`. Each rank knows only its own two boxes. Two of the first boxes are equal or
/// disjoint, and the second may be any. What no rank holds stays as it is.
void redistribute(Group &group, int64_t elementBytes, const void *from, const Box &fromBox, void *to, const Box &toBox);

} // namespace sdlc::rt
