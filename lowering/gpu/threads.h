// How the threads of a kernel wait for each other and join their values.
#pragma once

#include "lowering/gpu/launch.h"
#include "runtime/gpu/workspace.h"

namespace sdlc::lowering {

using rt::gpu::kBlockThreads;

/// A register that may be assigned.
class Variable {
public:
  Variable(Emitter &b, Type type) : b(&b), type(type), address(b.variable(type)) {}
  Variable(Emitter &b, Value first) : Variable(b, first.getType()) { set(first); }
  /// One that is set only once for the whole kernel, to a parameter or an `i64` literal.
  static Variable atEntry(Emitter &b, Term first);
  Value get() const { return LLVM::LoadOp::create(*b, type, address); }
  void set(Value value) const { LLVM::StoreOp::create(*b, value, address); }

private:
  Emitter *b;
  Type type;
  Value address;
};

/// Blocks that work on something together: one alone, or the whole grid.
struct Team {
  Value member, members;

  static Team grid(const Launch &launch) { return {launch.block, launch.blocks}; }
  Value thread(Launch &launch) const { return launch.b.add(launch.b.mul(member, kBlockThreads), launch.thread); }
  Value threads(Emitter &b) const { return b.mul(members, kBlockThreads); }
};

/// The block's memory of this name, which all its uses share.
Value sharedMemory(Emitter &b, StringRef name, unsigned bytes);

void synchronize(Launch &launch, const Team &team);

/// Joins the values of a block's threads whose numbers differ only in the bits from `low` up to `high`, two powers of
/// two. All threads call it. The first of each set gets the result; where the sets span warps, all get the same bits.
Value joinThreads(Launch &launch, Combiner how, Value value, Value low, Value high);

/// Of integers that are not negative.
Value quotient(Emitter &b, Value a, Term divisor);
Value roundedUpQuotient(Emitter &b, Value a, Term divisor);

} // namespace sdlc::lowering
