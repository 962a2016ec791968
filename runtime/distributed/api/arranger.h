#pragma once

#include "runtime/distributed/api/held_rows.h"
#include "runtime/distributed/api/holding.h"
#include "runtime/distributed/api/member.h"

#include <deque>

namespace sdlc::rt::api {

/// An input of a C call, as this rank has it.
struct Argument {
  Part part;
  Slot *slots;
  sdlc_sparse *matrix = nullptr;
};

/// Brings one kernel's arguments from the caller's blocks to those of a plan. It remembers the latest call, so that
/// another like it costs one small allreduce.
class Arranger : public Derived {
public:
  explicit Arranger(const sdlc_kernel &kernel);

  /// A collective. It refuses arguments on which the ranks do not agree, and starts the call. `anyRank` is a flag that
  /// is then set on all ranks if it was on any.
  const Arrangement &arrange(sdlc_context &context, Member &member, std::span<const Argument> arguments, bool &anyRank);
  /// A collective. Points the arguments' slots at the blocks that the schedule expects; `views` keeps new buffers.
  void fetch(sdlc_context &context, Ranks &ranks, std::span<const Argument> arguments, std::deque<Buffer> &views) const;

private:
  void gatherHoldings(sdlc_context &context, Member &member, std::span<const Argument> arguments);
  Placement placementFor(const sdlc_context &context, std::vector<InputSize> sizes,
                         const std::vector<int64_t> &newChoices, int ranks);
  void cutAlongHoldings(Group &world, std::span<const Argument> arguments);
  HeldRows rowsOf(const Argument &argument, size_t input, int rank) const;
  sdlc_sparse &movedMatrix(sdlc_context &context, Ranks &ranks, const Argument &argument, size_t input) const;

  const sdlc_kernel &kernel;
  const Planner planner;
  const int64_t identity;

  // Of the latest call, unless that failed.
  std::vector<int64_t> ownBlocks; ///< What this rank told the others.
  std::vector<int64_t> choices;   ///< What else the plan depended on.
  std::vector<std::optional<Holding>> holdings;
  std::optional<Arrangement> arrangement;
  std::vector<int64_t> travels; ///< For each input, whether any rank lacks its block.

  struct Planned {
    std::vector<int64_t> choices;
    std::vector<InputSize> sizes;
    Placement placement;
  };
  std::deque<Planned> recent;
};

} // namespace sdlc::rt::api
