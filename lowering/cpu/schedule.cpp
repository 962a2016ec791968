// The code between sweeps, which one thread runs: scalars, checks, control flow and reference counts.
#include "lowering/cpu/schedule.h"

#include "lowering/cpu/collectives.h"
#include "lowering/passes.h"

#include "lowering/cpu/scalar_ops.h"
#include "lowering/cpu/sweep_plan.h"
#include "lowering/neighbours/footprint.h"

namespace sdlc::lowering {
namespace {

/// Fewer rows than this may leave threads idle, or give each a private copy of a result as large as its whole share.
constexpr int kFewRows = 64, kLeastAspect = 32;

class Schedule {
public:
  /// The builder is at the start of an rt::Schedule.
  Schedule(Emitter &b, func::FuncOp kernel) : b(b), kernel(kernel), entry(b.getBlock()), host(b) {}

  LogicalResult emit() {
    SmallVector<Value> inputs;
    for (Type type : host.flatTypes(kernel.getArguments()))
      inputs.push_back(b.load(type, b.slot(entry->getArgument(1), static_cast<int>(inputs.size()))));
    host.bindAll(kernel.getArguments(), inputs);
    for (auto [slot, part] : llvm::enumerate(emitBlock(kernel.front())))
      b.store(part, b.slot(entry->getArgument(2), static_cast<int>(slot)));
    LLVM::ReturnOp::create(b, ValueRange());
    return success(complete);
  }

private:
  /// Returns the parts of what the block passes on.
  SmallVector<Value> emitBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      TypeSwitch<Operation *>(&op)
          .Case<SweepOp, LoopOp, BreakIfOp, scf::IfOp, SameOp, RequireOp, PrintOp, LoadOp, InspectOp, PermuteOp>(
              [&](auto known) { lower(known); })
          .Case([&](CallOp call) { lowerCall(call); })
          .Case<EmptyOp, FullOp>([&](auto fresh) { bindArray(fresh, {}, fresh.getExtents()); })
          .Case([&](ReshapeOp reshape) { bindArray(reshape, host[reshape.getArray()], reshape.getExtents()); })
          .Case([&](DimOp dim) { host.bind(dim, {host.partsOf(dim.getArray())[1 + dim.getAxis()]}); })
          .Case([&](HostOp call) { callHost(call); })
          .Case([&](RetainOp retain) { take(retain.getArray()); })
          .Case([&](ReleaseOp release) { drop(release.getArray()); })
          .Default([&](Operation *) { lowerOther(&op); });
      if (!complete)
        return {};
    }
    return host.flatten(block.getTerminator()->getOperands());
  }

  void lowerCall(CallOp call) {
    if (llvm::any_of(call.getInputs().getTypes(), llvm::IsaPred<SplitType>))
      markLine(b, host);
    emitSweep(b, host, call, nextName());
  }

  void lowerOther(Operation *op) {
    if (emitPartitionOp(b, host, op))
      return;
    if (op->getNumResults() == 1 && op->getResult(0).getType().isIntOrFloat() && op->getNumRegions() == 0)
      return host.bind(op->getResult(0), {emitScalarOp(b, op, host.flatten(op->getOperands()))});
    op->emitOpError("cannot stand outside a sweep");
    complete = false;
  }

  std::string nextName() { return (kernel.getName() + "." + Twine(sweeps++)).str(); }

  void lower(SweepOp sweep) {
    auto map = dyn_cast<MapOp>(sweep.getBody()->front());
    if (map && !isDeferred(sweep) && map.getExtents().empty() && llvm::hasSingleElement(*map.getBody()) &&
        !sweep.getDonors().empty() && sweep.getDonors()[0] == map.getInits()[0])
      return updateElement(sweep, map);
    const std::optional<Stage> across = splitAcrossRows(sweep);
    if (!across)
      return emitSweep(b, host, sweep, nextName());
    auto version = [&](const Stage *only) {
      emitSweep(b, host, sweep, nextName(), only);
      return host.flatten(sweep.getResults());
    };
    Value rows = host[sweep.getRows()], longEnough = b.mul(rows, kLeastAspect);
    choose(b.both(b.less(rows, kFewRows), b.less(longEnough, host[across->rows()])), sweep.getResults(),
           [&](bool few) { return version(few ? &*across : nullptr); });
  }

  /// Recurrences change one element at a time, which costs far less here than as a sweep.
  void updateElement(SweepOp sweep, MapOp map) {
    HostValues::Parts parts = host.partsOf(map.getInits()[0]);
    Value bytes = b.integer(bytesOf(getElementTypeOrSelf(map.getResult(0))));
    for (Value extent : ArrayRef(parts).drop_front())
      bytes = b.mul(bytes, extent);
    parts[0] = b.call("sdlc_rt_own", b.pointerType(), {host.context, parts[0], bytes});
    host.bind(sweep.getResult(0), parts);
    StoreOp store = map.getStores()[0];
    const Place place = elementAt(sweep.getResult(0), store.getIndices(), store.getInbounds());
    place.write(b, combine(b, store.getCombiner(), place.read(b), host[store.getValue()]));
  }

  void bindArray(Value array, Value buffer, ValueRange extents) {
    HostValues::Parts parts{buffer};
    parts.append(host.flatten(extents));
    host.bind(array, parts);
  }

  void callHost(HostOp call) {
    SmallVector<Value> arguments{host.context};
    arguments.append(host.flatten(call.getArguments()));
    Value result = call.getResult();
    Value answer = b.call("sdlc_rt_" + call.getFunction(), result ? result.getType() : Type(), arguments);
    if (result)
      host.bind(result, {answer});
  }

  void take(Value array) { b.call("sdlc_rt_retain", nullptr, host[array]); }
  void drop(Value array) { b.call("sdlc_rt_release", nullptr, {host.context, host[array]}); }

  Block *addBlock(ArrayRef<Type> types = {}) {
    const OpBuilder::InsertionGuard guard(b);
    return b.createBlock(entry->getParent(), {}, types, SmallVector<Location>(types.size(), b.getLoc()));
  }

  /// Emits `taken`, which ends its block, under a condition, and goes on where that is false.
  void branchOff(Value condition, function_ref<void()> taken) {
    Block *aside = addBlock(), *next = addBlock();
    LLVM::CondBrOp::create(b, condition, aside, next);
    b.setInsertionPointToStart(aside);
    taken();
    b.setInsertionPointToStart(next);
  }

  void lower(LoopOp loop) {
    Block *head = addBlock(host.flatTypes(loop.getBody()->getArguments())),
          *exit = addBlock(host.flatTypes(loop.getResults()));
    auto jumpToHead = [&](Value counter, SmallVector<Value> carried) {
      carried.insert(carried.begin(), counter);
      LLVM::BrOp::create(b, carried, head);
    };
    jumpToHead(b.integer(0), host.flatten(loop.getInits()));
    b.setInsertionPointToStart(head);
    Value counter = head->getArgument(0);
    branchOff(arith::CmpIOp::create(b, arith::CmpIPredicate::sge, counter, host[loop.getCount()]),
              [&] { LLVM::BrOp::create(b, head->getArguments().drop_front(), exit); });
    host.bindAll(loop.getBody()->getArguments(), head->getArguments());
    exits[loop] = exit;
    const SmallVector<Value> next = emitBlock(*loop.getBody());
    jumpToHead(b.add(counter, 1), next);
    b.setInsertionPointToStart(exit);
    host.bindAll(loop.getResults(), exit->getArguments());
  }

  void lower(BreakIfOp exit) {
    branchOff(host[exit.getCondition()], [&] {
      for (Value array : llvm::make_filter_range(exit.getValues(), isArray))
        take(array);
      for (Value array : exit.getReleased())
        drop(array);
      LLVM::BrOp::create(b, host.flatten(exit.getValues()), exits.at(exit->getParentOp()));
    });
  }

  /// Binds `results` to the parts that `side(true)` or `side(false)` gives.
  void choose(Value condition, ValueRange results, function_ref<SmallVector<Value>(bool)> side) {
    Block *join = addBlock(host.flatTypes(results));
    branchOff(condition, [&] { LLVM::BrOp::create(b, side(true), join); });
    LLVM::BrOp::create(b, side(false), join);
    b.setInsertionPointToStart(join);
    host.bindAll(results, join->getArguments());
  }

  void lower(scf::IfOp branch) {
    choose(host[branch.getCondition()], branch.getResults(), [&](bool holds) {
      Block *block = holds ? branch.thenBlock() : branch.elseBlock();
      return block != nullptr ? emitBlock(*block) : SmallVector<Value>();
    });
  }

  void say(StringRef function, StringRef message, ValueRange values) {
    Frame frame(0);
    const auto operands = llvm::map_to_vector(values, [&](Value value) { return frame.operandOf(value); });
    b.call(function, nullptr,
           {b.data(message), b.integer(std::ssize(message)), b.data(bytesOfAll<rt::Operand>(operands)),
            b.integer(std::ssize(operands)), host.write(frame), host.context});
  }

  void failUnless(Value condition, StringRef message, ValueRange values) {
    // A file's name is text, whatever braces it holds.
    std::string text;
    for (char letter : sourcePrefix(b.getLoc()))
      text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
    branchOff(b.equal(condition, 0), [&] {
      say("sdlc_rt_fail", text + message.str(), values);
      LLVM::UnreachableOp::create(b);
    });
  }

  void lower(SameOp same) {
    failUnless(b.equal(host[same.getLhs()], host[same.getRhs()]), same.getMessage(), same->getOperands());
    host.bind(same, {host[same.getLhs()]});
  }
  void lower(RequireOp require) { failUnless(host[require.getCondition()], require.getMessage(), require.getValues()); }
  void lower(PrintOp print) { say("sdlc_rt_print", print.getMessage(), print.getValues()); }

  void lower(LoadOp load) {
    host.bind(load, {elementAt(load.getArray(), load.getIndices(), load.getInbounds()).read(b)});
  }

  Place elementAt(Value value, ValueRange subscripts, bool inBounds) {
    const ArrayInMemory array = host.memoryOf(value);
    const SmallVector<Value> indices = host.flatten(subscripts);
    Place place{array.element, array.address(b, indices)};
    if (!inBounds)
      for (auto [index, extent] : llvm::zip(indices, array.extents))
        place.valid = b.both(place.valid, b.inRange(index, extent));
    return place;
  }

  Value elementCode(Value array) { return b.integer(static_cast<int64_t>(elementOf(array))); }

  void lower(InspectOp op) {
    const bool split = !op.getSplits().empty();
    if (split)
      markLine(b, host);
    const ValueRange axes = split ? op.getSplits() : op.getOperands().take_front(2);
    host.bind(op, {b.call(split ? "sdlc_rt_inspect_rows" : "sdlc_rt_inspect", b.pointerType(),
                          {host.context, host[axes[0]], host[axes[1]], host[op.getOffsets()], host[op.getIndices()],
                           host[op.getValues()], elementCode(op.getValues()), host[op.getProducts()],
                           b.integer(op.getTransposed() ? 1 : 0), b.integer(op.getReorder() ? 1 : 0)})});
  }

  void lower(PermuteOp op) {
    HostValues::Parts parts = host.partsOf(op.getVector());
    parts[0] = b.call(
        "sdlc_rt_permute", b.pointerType(),
        {host.context, host[op.getLayout()], parts[0], parts[1], elementCode(op), b.integer(op.getBack() ? 1 : 0)});
    host.bind(op, parts);
  }

  Emitter &b;
  func::FuncOp kernel;
  Block *entry;
  HostValues host;
  DenseMap<Operation *, Block *> exits;
  int sweeps = 0;
  bool complete = true;
};

/// Threads that wait between sweeps repay their start in a loop, but would compete with a routine's own.
bool keepsThreads(func::FuncOp kernel) {
  bool loops = false, threaded = false;
  kernel.walk([&](Operation *op) {
    loops |= isa<LoopOp>(op);
    threaded |= isa<CallOp>(op) && cast<CallOp>(op).getThreaded();
  });
  return loops && !threaded;
}

} // namespace

LogicalResult lowerToCpu(ModuleOp module, const Target &target) {
  Emitter b(module, target);
  const SmallVector<Type> signature(3, b.pointerType());
  for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>())) {
    b.setLoc(kernel.getLoc());
    if (auto model = kernel->getAttrOfType<StringAttr>(kModelAttribute)) {
      const std::string text = model.str() + '\0';
      b.setInsertionPointToStart(module.getBody());
      LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), text.size()), true, LLVM::Linkage::External,
                             ("sdlc_model_" + kernel.getName()).str(), b.getStringAttr(text));
    }
    auto exported = b.define("sdlc_schedule_" + kernel.getName(), signature, LLVM::Linkage::External);
    if (keepsThreads(kernel)) {
      auto resident = b.define(kernel.getName() + ".resident", signature, LLVM::Linkage::Internal);
      const OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(&exported.front());
      SmallVector<Value> arguments(exported.getArguments());
      arguments.push_back(LLVM::AddressOfOp::create(b, resident));
      b.call("sdlc_rt_reside", nullptr, arguments);
      LLVM::ReturnOp::create(b, ValueRange());
    }
    if (failed(Schedule(b, kernel).emit()))
      return failure();
    kernel.erase();
  }
  return success();
}

} // namespace sdlc::lowering
