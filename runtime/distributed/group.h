// All that the runtime asks of MPI. Sizes are 64-bit, and one thread makes every call.
#pragma once

#include "runtime/core/buffer.h"
#include "runtime/core/error.h"
#include "runtime/core/view.h"
#include "runtime/schedule/plan.h"

#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace sdlc::rt {

struct Message {
  int peer;
  void *data;
  int64_t bytes;
};

struct Parcel {
  int peer;
  Memory contents;
  int64_t bytes;
};

/// One rank's exception, which all have now thrown.
class RankFailure : public SharedError {
public:
  RankFailure(int status, const std::string &message) : SharedError(message), status(status) {}
  int status; ///< That of a StatusError, and otherwise SDLC_ERROR.
};

/// Messages in flight. Their memory must outlive it, also when an exception unwinds: declare the memory first.
class Transfer {
public:
  virtual ~Transfer() = default;
  virtual void wait() = 0;
};

/// Ranks that communicate. All of them make the same calls in the same order. A group may have one rank, and a rank may
/// send to itself. Any call may throw because another rank has failed; let that exception pass.
class Group {
public:
  virtual ~Group() = default;

  /// In place, with the same bits on every rank. Integers wrap around, and NaN wins a comparison.
  virtual void allreduce(const View &values, PlannedValue::Merge how) = 0;
  virtual void broadcast(void *data, int64_t bytes, int root) = 0;
  /// Rank r's part is bytes [bounds[r], bounds[r + 1]) of `all`, and is already in place on that rank.
  virtual void allgather(void *all, std::span<const int64_t> bounds) = 0;
  /// Each rank's number, in the order of the ranks.
  virtual std::vector<int64_t> allgather(int64_t own) = 0;
  /// For peers that know of each other; a pair has at most one message each way. Others need not call it.
  virtual std::unique_ptr<Transfer> start(std::span<const Message> sends, std::span<const Message> receives) = 0;
  /// For receivers that do not know who sends. Parcels come in the order of the senders; empty ones are dropped.
  virtual std::vector<Parcel> deliver(std::span<const Message> sends) = 0;
  /// Runs work that does not communicate. If it throws on any rank, all throw the lowest such rank's error; in the
  /// world, as a RankFailure.
  virtual void together(const std::function<void()> &work) = 0;
  /// Points to the MPI_Comm, for libraries that take one. They cannot learn of another rank's failure, so allocate in
  /// `together` just before calling one, and let nothing throw between the two.
  virtual const void *communicator() const = 0;

  int rank = 0, size = 1;
};

} // namespace sdlc::rt
