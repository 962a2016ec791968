#pragma once

#include "runtime/distributed/sparse/halo.h"

namespace sdlc::rt::sparse {

/// Fills the rings of several vectors with one message for each neighbour. A vector holds a rank's own elements, and
/// then one ring after another.
class RingExchange {
public:
  explicit RingExchange(int64_t ownRows) : ends{ownRows} {}

  /// The next ring is what `halo` receives. `places` is empty, or says where each own element lies in the vectors.
  void addRing(const Halo &halo, std::span<const int32_t> places);

  /// The length of a vector up to so many rings, or with all that there are.
  int64_t lengthWith(int64_t rings) const { return ends[std::clamp<int64_t>(rings, 0, std::ssize(ends) - 1)]; }

  /// Adds a vector to the next exchange, unless it is there already.
  void list(Buffer *vector, int64_t elementBytes);
  void clearList() { listed.clear(); }
  /// Fills the first rings of the vectors that are listed. All ranks call it.
  void fill(Group &group, int64_t rings);

private:
  /// The elements that go to one rank, or come from it.
  struct Peer {
    struct Run {
      int32_t first, length, ring;
    };
    void add(int64_t place, int64_t ring);
    std::vector<Run> runs;
  };
  struct Listed {
    Buffer *buffer;
    int64_t elementBytes;
  };
  template <class Visit> void forRuns(const Peer &peer, int64_t rings, const Visit &visit) const;

  std::vector<int64_t> ends; ///< Of the own elements, and of each ring.
  std::map<int, Peer> receivers, senders;
  std::vector<Listed> listed;
  std::vector<Message> sends, receives;
  Memory packed;
};

} // namespace sdlc::rt::sparse
