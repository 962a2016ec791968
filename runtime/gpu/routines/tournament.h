// The order of the rotations in Jacobi's methods. Only device code includes this.
#pragma once

#include "runtime/gpu/routines/crew.h"
#include "runtime/routines/rotation.h"

namespace sdlc::rt::gpu {

/// A round robin of n columns: each round has disjoint pairs, and in one sweep of rounds all columns meet.
class Tournament {
public:
  /// p < q. If n is odd, one pair of each round has q = n, which is no column.
  struct Pair {
    int64_t p, q;
  };

  SDLC_INLINE Tournament(const Crew &crew, int64_t n) : pairs(sharesOf(n, 2)), crew(crew) {}

  SDLC_INLINE Pair pair(int64_t k) const {
    const int64_t rounds = 2 * pairs - 1, ahead = round + k, behind = round - k;
    const int64_t first = ahead < rounds ? ahead : ahead - rounds;
    const int64_t second = k == 0 ? rounds : behind < 0 ? behind + rounds : behind;
    return {lesser(first, second), greater(first, second)};
  }

  SDLC_INLINE void noteRotation() const { atomicStore(&crew.status().moved[sweep % 2], sweep); }

  /// Calls `playRound()`, with a barrier after each call, until a sweep has no rotation. Convergence is quadratic, so
  /// reaching the limit is a failure.
  template <class Function> SDLC_INLINE void play(Function playRound) {
    constexpr int kMostSweeps = 100;
    for (sweep = 1; sweep <= kMostSweeps; ++sweep) {
      for (round = 0; round < 2 * pairs - 1; ++round) {
        playRound();
        crew.sync();
      }
      if (atomicLoad(&crew.status().moved[sweep % 2]) != sweep)
        return;
    }
    if (crew.leads())
      crew.status().info = 1;
    crew.sync();
  }

  const int64_t pairs;

private:
  const Crew &crew;
  int64_t round = 0;
  int sweep = 0;
};

} // namespace sdlc::rt::gpu
