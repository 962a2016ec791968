#include "lowering/gpu/threads.h"

#include "lowering/emit/scalar_ops.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

namespace sdlc::lowering {
namespace {

constexpr unsigned kSharedSpace = 3;

/// The hardware shuffles 32 bits at a time.
Value shuffleXor(Emitter &b, Value value, int mask, int lanes) {
  auto shuffle = [&](Value word) {
    return mlir::gpu::ShuffleOp::create(b, word, mask, lanes, mlir::gpu::ShuffleMode::XOR).getShuffleResult();
  };
  Type type = value.getType();
  if (type.isInteger(1))
    return b.convert<arith::TruncIOp>(shuffle(b.convert<arith::ExtUIOp>(value, b.getI32Type())), type);
  if (bytesOf(type) == 4)
    return shuffle(value);
  auto halves = VectorType::get(2, b.getI32Type());
  Value words = LLVM::BitcastOp::create(b, halves, value);
  const std::array<Value, 2> moved{shuffle(vector::ExtractOp::create(b, words, 0)),
                                   shuffle(vector::ExtractOp::create(b, words, 1))};
  return LLVM::BitcastOp::create(b, type, vector::FromElementsOp::create(b, halves, moved));
}

} // namespace

Variable Variable::atEntry(Emitter &b, Term first) {
  const OpBuilder::InsertionGuard guard(b);
  Region *body = b.getBlock()->getParent();
  while (!isa<LLVM::LLVMFuncOp>(body->getParentOp()))
    body = body->getParentRegion();
  b.setInsertionPoint(body->front().getTerminator());
  return {b, b.constant(b.getI64Type(), first)};
}

Value quotient(Emitter &b, Value a, Term divisor) { return b.apply<arith::DivUIOp>(a, divisor); }

Value roundedUpQuotient(Emitter &b, Value a, Term divisor) { return quotient(b, b.sub(b.add(a, divisor), 1), divisor); }

Value sharedMemory(Emitter &b, StringRef name, unsigned bytes) {
  if (SymbolTable::lookupSymbolIn(b.symbols->getParentOp(), name) == nullptr) {
    const OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(b.symbols);
    LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), bytes), false, LLVM::Linkage::Internal, name,
                           Attribute(), 8, kSharedSpace);
  }
  Value memory = LLVM::AddressOfOp::create(b, LLVM::LLVMPointerType::get(b.getContext(), kSharedSpace), name);
  return LLVM::AddrSpaceCastOp::create(b, b.pointerType(), memory);
}

void synchronize(Launch &launch, const Team &team) {
  Emitter &b = launch.b;
  launch.together = true;
  b.ifElse(
      b.equal(team.members, 1), [&] { mlir::gpu::BarrierOp::create(b); },
      [&] { b.call("sdlc_device_sync_grid", nullptr, launch.workspace); });
}

Value joinThreads(Launch &launch, Combiner how, Value value, Value low, Value high) {
  Emitter &b = launch.b;
  const Variable joined(b, value);
  for (int mask = 1; mask < launch.lanes; mask *= 2)
    b.ifThen(b.within(b.integer(mask), low, high),
             [&] { joined.set(combine(b, how, joined.get(), shuffleXor(b, joined.get(), mask, launch.lanes))); });
  Value step = b.max(low, launch.lanes);
  b.ifThen(b.less(step, high), [&] {
    Value words = sharedMemory(b, "sdlc_thread_words", kBlockThreads * sizeof(int64_t));
    auto wordOf = [&](Value thread) { return b.advance(words, b.getI64Type(), thread); };
    b.store(joined.get(), wordOf(launch.thread));
    mlir::gpu::BarrierOp::create(b);
    Value first = b.apply<arith::AndIOp>(launch.thread, b.apply<arith::XOrIOp>(b.sub(high, low), -1));
    joined.set(b.load(value.getType(), wordOf(first)));
    b.forLoop(step, high, step, [&](Value offset) {
      joined.set(combine(b, how, joined.get(), b.load(value.getType(), wordOf(b.add(first, offset)))));
    });
    mlir::gpu::BarrierOp::create(b);
  });
  return joined.get();
}

} // namespace sdlc::lowering
