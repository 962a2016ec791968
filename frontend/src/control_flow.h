#pragma once

#include "host_probe.h"
#include "sdlc/core/control_flow.h"
#include "tracer.h"

#include <memory>
#include <set>

namespace sdlc::core {

struct SavedVariable {
  Value value;
  int writes;
};

/// The live variables at the start of a loop or a branch, by serial.
using SavedVariables = std::map<int64_t, SavedVariable>;
SavedVariables saveVariables();
/// Undoes the assignments to those of `saved` that still live.
void restoreVariables(const SavedVariables &saved);
/// Marks the variables made since `firstSerial` that still live as unusable, and the kernel as failed.
void markEscaped(const Region &region, int64_t firstSerial);

/// An `scf.if` being traced. Its results are the variables that either side assigns.
class Branch : public Untracked {
public:
  explicit Branch(Value condition);
  void switchSides();
  void finish();

private:
  struct Side {
    Region *region = nullptr;
    std::map<int64_t, Value> assigned;
  };
  void closeSide(Side &side);
  Values mergedShape(int64_t serial) const;
  Value valueOn(const Side &side, int64_t serial) const;

  Value condition;
  SavedVariables before;
  int64_t firstSerial;
  Side sides[2];
};

/// An `sdl.loop` being traced. The body runs several times, each pass from the same values:
///   1. with the values from before the loop, to see which variables it assigns;
///   2. in the same way, until it is clear that no plain C++ state changes what it does;
///   3. with those variables carried, until no further variable or extent turns out to change.
/// Only the last pass is kept. An enclosing loop's later passes meet this loop again. It then starts at step 3 with
/// what it has learned, or the time would grow exponentially with the depth of nesting.
class Loop : public Untracked {
public:
  /// The stack frames that last as long as the loop lie above `frame`.
  Loop(Value count, const void *frame);
  /// Ends a pass, and starts another if one is needed.
  bool next();
  [[noreturn]] void failAbandoned() const;

  void breakIf(Value condition);
  /// Ends the guards that `breakIf` has opened in a side of a branch, given their number at its start.
  void closeGuards(size_t count);
  void noteDestroyed(int64_t serial);

  Value counter;
  /// Whether a break inside a branch has been taken. The rest of that branch runs under a guard.
  std::optional<Variable> broken;
  std::vector<std::unique_ptr<Branch>> guards;

private:
  /// The variables that a body assigns, each with the axes whose extents it changes.
  using Carried = std::map<int64_t, std::set<int>>;
  /// What was learned at the last meeting with a loop, and with the loops directly inside it, in order.
  struct Findings {
    int line = 0;
    int64_t firstSerial = -1;
    Carried carried;
    std::vector<Findings> inner;
  };

  void recall();
  void beginPass();
  bool needsComparisonPass();
  bool adoptSuccessors();
  Variable::Slot &holderOf(int64_t serial) const;
  Values exitValues();
  Values defineCarried() const;
  void finish(const Values &yielded);
  [[noreturn]] void failHostState(Location difference) const;

  Value count;
  Location location;
  SavedVariables before;
  int64_t firstSerial;
  int firstId;
  uint64_t firstFingerprint;
  size_t firstCheckpoint;

  Region *body = nullptr;
  std::string label;
  int pass = 0;
  bool carrying = false, learned = false;
  Carried carried;
  Findings outermost, *findings = &outermost;
  size_t innerLoopsMet = 0;

  std::vector<Checkpoint> firstTrace;
  const void *frame;
  HostStateWatch hostState;
  HostRewind hostRewind;

  /// Assigning a whole container destroys its variables and leaves others in their places. Each serial from before
  /// the loop maps to that of the variable which succeeds it.
  std::map<int64_t, int64_t> successors;
  std::vector<int64_t> destroyed, firstDestroyed;
};

} // namespace sdlc::core
