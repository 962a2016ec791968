#include "lowering/emit/collectives.h"

#include "lowering/analysis/source_line.h"
#include "runtime/distributed/reduction.h"
#include "runtime/distributed/split.h"

namespace sdlc::lowering {
namespace {

class PartitionOps {
public:
  PartitionOps(Emitter &b, HostValues &host) : b(b), host(host) {}

  bool emit(Operation *op) {
    if (isa<Collective>(op))
      markLine(b, host);
    return TypeSwitch<Operation *, bool>(op)
        .Case<GridAxesOp, DivideOp, PartOp, AllreduceOp, Move, NeighboursOp, HaloOp, EntriesOp, RouteOp, GatherOp,
              ScatterOp>([&](auto known) {
          lower(known);
          return true;
        })
        .Case<CoverOp, PreimageOp, ScaleOp, FenceOp>([&](Operation *) {
          SmallVector<Value> arguments{newSplit(op->getResult(0))};
          arguments.append(host.flatten(op->getOperands()));
          b.call("sdlc_rt_" + op->getName().stripDialect(), nullptr, arguments);
          return true;
        })
        .Default(false);
  }

private:
  /// A split is never carried by a loop, so its op's own part of the stack outlives its uses.
  Value newSplit(Value split) {
    Value memory = b.variable(b.getI64Type(), rt::Split::kWords);
    host.bind(split, {memory});
    return memory;
  }

  Value listOf(ValueRange splits) {
    Value list = b.variable(b.getI64Type(), std::ssize(splits));
    for (auto [number, split] : llvm::enumerate(splits))
      b.store(host[split], b.slot(list, static_cast<int>(number)));
    return list;
  }

  template <class Enum> Value code(Enum value) { return b.integer(static_cast<int64_t>(value)); }

  void lower(GridAxesOp op) {
    host.bind(op, {b.call("sdlc_rt_grid_axes", b.getI64Type(), {host.context, code(op.getAxisClass())})});
  }

  void lower(DivideOp op) {
    b.call("sdlc_rt_divide", nullptr,
           {host.context, newSplit(op), code(op.getAxisClass()), host[op.getExtent()], host[op.getBase()],
            host[op.getGhost()]});
  }

  void lower(PartOp op) {
    host.bind(op, {b.load(b.getI64Type(), b.slot(host[op.getSplit()], static_cast<int>(op.getBound())))});
  }

  void lower(AllreduceOp op) {
    // Results take the slots, as one value may be an operand twice.
    Frame frame(0);
    SmallVector<rt::Reduction> reductions;
    for (auto [value, result, combiner, gridAxes] : llvm::zip(
             op.getValues(), op.getResults(), op.getCombiners().getAsValueRange<CombinerAttr>(), op.getGridAxes())) {
      host.bind(result, host.partsOf(value));
      reductions.push_back(
          {frame.operandOf(result), static_cast<rt::PlannedValue::Merge>(combiner), frame.slotOf(gridAxes)});
    }
    Value slots = host.write(frame);
    b.call("sdlc_rt_allreduce", nullptr,
           {host.context, b.data(bytesOfAll<rt::Reduction>(reductions)), b.integer(std::ssize(reductions)), slots});
    for (Value result : op.getResults())
      host.bindArray(result, b.load(host.flatTypes(result).front(), b.slot(slots, frame.slotOf(result))),
                     host.extentsOf(result));
  }

  void lower(Move op) {
    Value element = code(elementOf(op.getArray())), rank = b.integer(rankOf(op.getArray())),
          from = listOf(op.getFrom());
    if (op->hasAttr("fallback"))
      b.call("sdlc_rt_fall_back", nullptr, {host.context, element, rank, from});
    SmallVector<Value> arguments{host.context, host[op.getArray()], element, rank, from, listOf(op.getTo())};
    auto sum = dyn_cast<ReduceScatterOp>(*op);
    if (sum)
      arguments.append({code(sum.getCombiner()), host[sum.getGridAxes()]});
    host.bindArray(op->getResult(0),
                   b.call(sum ? "sdlc_rt_reduce_scatter" : "sdlc_rt_move", b.pointerType(), arguments),
                   host.flatten(op.getExtents()));
  }

  void lower(NeighboursOp op) {
    Value splits = listOf(op.getSplits());
    host.bind(op, {b.call("sdlc_rt_neighbours", b.pointerType(),
                          {host.context, splits, code(elementOf(op.getElement())),
                           b.integer(std::ssize(op.getSplits())), splits, code(op.getCorners())})});
  }

  void lower(HaloOp op) {
    b.call("sdlc_rt_halo", nullptr, {host[op.getExchange()], host[op.getArray()]});
    host.bind(op, host.partsOf(op.getArray()));
  }

  void lower(EntriesOp op) {
    Value offsets = b.call("sdlc_rt_entries", b.pointerType(),
                           {host.context, newSplit(op.getEntries()), host[op.getOffsets()], host[op.getRows()]});
    host.bindArray(op.getResult(), offsets, host.extentsOf(op.getOffsets()));
  }

  void lower(RouteOp op) {
    Value route = b.variable(b.getI64Type(), op->getNumResults());
    const HostValues::Parts extents = host.extentsOf(op.getIndices());
    b.call("sdlc_rt_route", nullptr,
           {host.context, route, host[op.getSplit()], host[op.getIndices()], code(elementOf(op.getIndices())),
            b.product(extents), host[op.getVaries()], code(op.getPurpose())});
    host.bindArray(op.getPlan(), b.load(b.pointerType(), b.slot(route, 0)), b.integer(0));
    host.bindArray(op.getPositions(), b.load(b.pointerType(), b.slot(route, 1)), extents);
    host.bind(op.getLength(), {b.load(b.getI64Type(), b.slot(route, 2))});
  }

  /// The array's type, and its elements before and after an axis.
  SmallVector<Value> slicesOf(Value array, size_t axis) {
    const HostValues::Parts extents = host.extentsOf(array);
    return {code(elementOf(array)), b.product(ArrayRef(extents).take_front(axis)),
            b.product(ArrayRef(extents).drop_front(axis + 1))};
  }

  void lower(GatherOp op) {
    SmallVector<Value> arguments{host.context, host[op.getPlan()], host[op.getArray()]};
    arguments.append(slicesOf(op.getArray(), op.getAxis()));
    host.bindArray(op, b.call("sdlc_rt_gather", b.pointerType(), arguments), host.flatten(op.getExtents()));
  }

  void lower(ScatterOp op) {
    SmallVector<Value> arguments{host.context, host[op.getPlan()], host[op.getWindow()], host[op.getArray()]};
    arguments.append(slicesOf(op.getArray(), op.getAxis()));
    arguments.push_back(code(op.getCombiner()));
    host.bindArray(op, b.call("sdlc_rt_scatter", b.pointerType(), arguments), host.extentsOf(op.getArray()));
  }

  Emitter &b;
  HostValues &host;
};

} // namespace

bool emitPartitionOp(Emitter &b, HostValues &host, Operation *op) { return PartitionOps(b, host).emit(op); }

void markLine(Emitter &b, HostValues &host) {
  b.call("sdlc_rt_at", nullptr, {host.context, b.data(sourceLine(b.getLoc()) + '\0')});
}

} // namespace sdlc::lowering
