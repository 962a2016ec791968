#pragma once

#include "host_state.h"

#include <sys/types.h>

namespace sdlc::core {

/// Finds plain C++ state that a loop or a branch changes and later code reads, as in
/// `if_then(r < tol, [&] { converged = true; })`. Tracing runs every body, so the change would happen unconditionally.
///
/// A copy of the process traces the kernels again, and undoes such changes at the end of each construct. If that gives
/// another program, they reach it.
class HostProbe {
public:
  /// Forks the copy. `trace` traces all kernels and returns their text; it must not have run yet.
  explicit HostProbe(FunctionRef<std::string()> trace);
  /// Fails if the copy does not arrive at this text.
  void compare(const std::string &text) const;

  /// Whether this process is such a copy. It must not free memory, because undoing brings old pointers back.
  static bool isCopy();

private:
  pid_t copy;
  int channel;
};

/// Stands at the start of a loop or a branch. It does nothing except in a copy that HostProbe has made.
class HostRewind {
public:
  /// The stack frames that last as long as the construct lie above `frame`.
  HostRewind(const void *frame, Region::Kind kind, Location location);
  /// Marks the end of the first pass over a loop. A variable that toggles may be back at its start after the last.
  void noteFirstPass();
  /// Gives each word that has changed a value that it had before.
  void rewind() const;

private:
  UntrackedVector<Word> atStart, afterFirstPass;
  int replacementsAtStart;
};

} // namespace sdlc::core
