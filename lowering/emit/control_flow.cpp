#include "lowering/emit/control_flow.h"

#include "lowering/emit/scalar_ops.h"

namespace sdlc::lowering {

SmallVector<Value> ControlFlow::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    if (!lowerOwn(&op))
      lowerCommon(&op);
    if (!complete)
      return {};
  }
  return passOn(block.getTerminator(), block.getTerminator()->getOperands());
}

void ControlFlow::lowerCommon(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](LoopOp loop) { emitLoop(loop, values[loop.getCount()], passOn(loop, loop.getInits())); })
      .Case<BreakIfOp, scf::IfOp, SameOp, RequireOp>([&](auto known) { lower(known); })
      .Case<EmptyOp, FullOp>([&](auto fresh) { values.bindArray(fresh, {}, values.flatten(fresh.getExtents())); })
      .Case([&](ReshapeOp reshape) {
        values.bindArray(reshape, values[reshape.getArray()], values.flatten(reshape.getExtents()));
      })
      .Case([&](DimOp dim) { values.bind(dim, {values.extentsOf(dim.getArray())[dim.getAxis()]}); })
      .Default([&](Operation *) {
        if (op->getNumResults() == 1 && op->getResult(0).getType().isIntOrFloat() && op->getNumRegions() == 0)
          return values.bind(op->getResult(0), {emitScalarOp(b, op, values.flatten(op->getOperands()))});
        op->emitOpError("cannot stand outside a sweep");
        complete = false;
      });
}

Block *ControlFlow::addBlock(ArrayRef<Type> types) {
  const OpBuilder::InsertionGuard guard(b);
  return b.createBlock(b.getBlock()->getParent(), {}, types, SmallVector<Location>(types.size(), b.getLoc()));
}

void ControlFlow::branchOff(Value condition, function_ref<void()> taken) {
  Block *aside = addBlock(), *next = addBlock();
  LLVM::CondBrOp::create(b, condition, aside, next);
  b.setInsertionPointToStart(aside);
  taken();
  b.setInsertionPointToStart(next);
}

void ControlFlow::choose(Value condition, ValueRange results, function_ref<SmallVector<Value>(bool)> side) {
  Block *join = addBlock(values.flatTypes(results));
  branchOff(condition, [&] { LLVM::BrOp::create(b, side(true), join); });
  LLVM::BrOp::create(b, side(false), join);
  b.setInsertionPointToStart(join);
  values.bindAll(results, join->getArguments());
}

void ControlFlow::emitLoop(LoopOp loop, Value count, ValueRange first) {
  Block *head = addBlock(values.flatTypes(loop.getBody()->getArguments())),
        *exit = addBlock(values.flatTypes(loop.getResults()));
  auto jumpToHead = [&](Value counter, SmallVector<Value> carried) {
    carried.insert(carried.begin(), counter);
    LLVM::BrOp::create(b, carried, head);
  };

  jumpToHead(b.integer(0), first);
  b.setInsertionPointToStart(head);
  Value counter = head->getArgument(0);
  branchOff(arith::CmpIOp::create(b, arith::CmpIPredicate::sge, counter, count),
            [&] { LLVM::BrOp::create(b, head->getArguments().drop_front(), exit); });
  values.bindAll(loop.getBody()->getArguments(), head->getArguments());
  exits[loop] = exit;
  const SmallVector<Value> next = emitBlock(*loop.getBody());
  jumpToHead(b.add(counter, 1), next);
  b.setInsertionPointToStart(exit);
  values.bindAll(loop.getResults(), exit->getArguments());
}

void ControlFlow::lower(BreakIfOp exit) {
  branchOff(values[exit.getCondition()],
            [&] { LLVM::BrOp::create(b, passOn(exit, exit.getValues()), exits.at(exit->getParentOp())); });
}

void ControlFlow::lower(scf::IfOp branch) {
  choose(values[branch.getCondition()], branch.getResults(), [&](bool holds) {
    Block *block = holds ? branch.thenBlock() : branch.elseBlock();
    return block != nullptr ? emitBlock(*block) : SmallVector<Value>();
  });
}

void ControlFlow::failUnless(Value condition, StringRef message, ValueRange operands) {
  // A file's name is text, whatever braces it holds.
  std::string text;
  for (char letter : sourcePrefix(b.getLoc()))
    text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  branchOff(b.equal(condition, 0), [&] { fail(text + message.str(), operands); });
}

void ControlFlow::lower(SameOp same) {
  failUnless(b.equal(values[same.getLhs()], values[same.getRhs()]), same.getMessage(), same->getOperands());
  values.bind(same, {values[same.getLhs()]});
}

void ControlFlow::lower(RequireOp require) {
  failUnless(values[require.getCondition()], require.getMessage(), require.getValues());
}

} // namespace sdlc::lowering
