#include "lowering/gpu/sums.h"

#include "lowering/emit/scalar_ops.h"

namespace sdlc::lowering {
namespace {

/// 2^`shift` threads of a block share each target's terms, and so do `chunks` blocks.
struct Sharing {
  Value shift, chunks;
};

Sharing sharingOf(Launch &launch, const Team &team, const SumsByTarget &work, bool blocksMayShare) {
  Emitter &b = launch.b;
  Value shift = b.call("sdlc_device_lanes_for_terms", b.getI64Type(),
                       {work.targets, work.terms, team.members, b.integer(work.termsAreAdjacent ? 1 : 0)});
  return {shift, blocksMayShare ? b.call("sdlc_device_blocks_for_terms", b.getI64Type(),
                                         {work.targets, work.terms, team.members, shift})
                                : b.integer(1)};
}

/// `deliver` gets each chunk's part of a target's totals.
void sumChunks(Launch &launch, const Team &team, const SumsByTarget &work, const Sharing &sharing,
               function_ref<void(Value target, Value chunk, ValueRange parts)> deliver) {
  Emitter &b = launch.b;
  Value all = b.integer(kBlockThreads), one = b.integer(1);
  Value termLanes = b.apply<arith::ShLIOp>(one, sharing.shift),
        targetLanes = b.apply<arith::ShRUIOp>(all, sharing.shift);
  Value lowLanes = work.termsAreAdjacent ? termLanes : targetLanes;
  Value termLane = b.apply<arith::AndIOp>(launch.thread, b.sub(lowLanes, 1));
  Value targetLane =
      b.apply<arith::ShRUIOp>(launch.thread, math::CountTrailingZerosOp::create(b, lowLanes).getResult());
  if (!work.termsAreAdjacent)
    std::swap(termLane, targetLane);
  Value group = quotient(b, team.member, sharing.chunks), chunk = b.sub(team.member, b.mul(group, sharing.chunks));
  Value stride = b.mul(quotient(b, team.members, sharing.chunks), targetLanes);
  b.forLoop(b.mul(group, targetLanes), work.targets, stride, [&](Value first) {
    Value target = b.add(first, targetLane), exists = b.less(target, work.targets);
    for (const Sum &sum : work.sums)
      sum.reset();
    b.ifThen(exists, [&] {
      work.addTerms(target, b.add(b.mul(chunk, termLanes), termLane), b.mul(sharing.chunks, termLanes));
    });
    const auto parts = llvm::map_to_vector(work.sums, [&](const Sum &sum) {
      return joinThreads(launch, sum.how, sum.part.get(), work.termsAreAdjacent ? one : targetLanes,
                         work.termsAreAdjacent ? termLanes : all);
    });
    b.ifThen(b.both(exists, b.equal(termLane, 0)), [&] { deliver(target, chunk, parts); });
  });
}

} // namespace

Sum::Sum(Emitter &b, Combiner how, Type type) : how(how), type(type), part(b, identityOf(b, how, type)), b(&b) {}
void Sum::reset() const { part.set(identityOf(*b, how, type)); }
void Sum::add(Value term) const {
  // As on a CPU, a product and its sum share one rounding.
  auto product = term.getDefiningOp<arith::MulFOp>();
  part.set(product && how == Combiner::Add ? b->mulAdd(product.getLhs(), product.getRhs(), part.get())
                                           : combine(*b, how, part.get(), term));
}

void emitSums(Launch &launch, const Team &team, const SumsByTarget &work) {
  Emitter &b = launch.b;
  const Sharing sharing = sharingOf(launch, team, work, !work.sums.empty());
  if (work.sums.empty())
    return sumChunks(launch, team, work, sharing, [](Value, Value, ValueRange) {});
  // Blocks share terms only if each has one set of targets, so there is at most a part for each thread.
  const auto memory = llvm::map_to_vector(work.sums, [&](const Sum &sum) {
    return launch.acquire(sum.type, {launch.hostBlocks, launch.onHost.integer(kBlockThreads)});
  });
  Value shared = b.less(b.integer(1), sharing.chunks);
  sumChunks(launch, team, work, sharing, [&](Value target, Value chunk, ValueRange parts) {
    b.ifElse(
        shared,
        [&] {
          for (auto [part, copies] : llvm::zip(parts, memory))
            b.store(part, b.advance(copies, part.getType(), b.add(b.mul(chunk, work.targets), target)));
        },
        [&] { work.deliver(target, parts); });
  });
  b.ifThen(shared, [&] {
    synchronize(launch, team);
    foldCopies(launch, team, work.targets, sharing.chunks, work.sums, memory, work.deliver);
  });
}

void foldCopies(Launch &launch, const Team &team, Value targets, Value copies, ArrayRef<Sum> sums, ValueRange memory,
                function_ref<void(Value target, ValueRange totals)> deliver) {
  Emitter &b = launch.b;
  auto addTerms = [&](Value target, Value first, Value stride) {
    b.forLoop(first, copies, stride, [&](Value copy) {
      for (auto [sum, start] : llvm::zip(sums, memory))
        sum.add(b.load(sum.type, b.advance(start, sum.type, b.add(b.mul(copy, targets), target))));
    });
  };
  const SumsByTarget work{targets, copies, false, sums, addTerms, deliver};
  sumChunks(launch, team, work, sharingOf(launch, team, work, false),
            [&](Value target, Value, ValueRange totals) { deliver(target, totals); });
}

SmallVector<Value> totalsOf(Launch &launch, ArrayRef<Sum> sums) {
  Emitter &b = launch.b;
  auto joinBlock = [&] {
    for (const Sum &sum : sums)
      sum.part.set(joinThreads(launch, sum.how, sum.part.get(), b.integer(1), b.integer(kBlockThreads)));
  };
  // A block may come here again while another still reads the parts, so two sets take turns.
  Value parts = launch.acquire(b.getI64Type(), {launch.hostBlocks, launch.onHost.integer(2 * std::ssize(sums))});
  const Variable turn = Variable::atEntry(b, 0);
  joinBlock();
  b.ifThen(b.less(b.integer(1), launch.blocks), [&] {
    Value first = b.mul(turn.get(), std::ssize(sums));
    turn.set(b.apply<arith::XOrIOp>(turn.get(), 1));
    auto partOf = [&](size_t sum, Value block) {
      return b.advance(parts, b.getI64Type(),
                       b.add(b.mul(b.add(first, static_cast<int64_t>(sum)), launch.blocks), block));
    };
    b.ifThen(b.equal(launch.thread, 0), [&] {
      for (auto [number, sum] : llvm::enumerate(sums))
        b.store(sum.part.get(), partOf(number, launch.block));
    });
    synchronize(launch, Team::grid(launch));
    for (const Sum &sum : sums)
      sum.reset();
    b.forLoop(launch.thread, launch.blocks, kBlockThreads, [&](Value block) {
      for (auto [number, sum] : llvm::enumerate(sums))
        sum.add(b.load(sum.type, partOf(number, block)));
    });
    joinBlock();
  });
  return llvm::map_to_vector(sums, [](const Sum &sum) { return sum.part.get(); });
}

} // namespace sdlc::lowering
