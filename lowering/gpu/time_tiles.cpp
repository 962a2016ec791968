// A block copies a tile and its margins to shared memory, and takes it through several steps there. Each step spoils
// the margins by its reach, so neighbouring tiles overlap, and only the middle of each goes back. Places outside the
// arrays hold zero, as a load out of range gives.
#include "lowering/gpu/time_tiles.h"

#include "lowering/emit/scalar_ops.h"
#include "lowering/gpu/device_loops.h"
#include "lowering/gpu/point.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

namespace sdlc::lowering {
namespace {

/// Two blocks fit into the 64 KiB of an AMD compute unit.
constexpr int kTileBytes = 30 << 10;

class TimeTiles {
public:
  TimeTiles(Launch &launch, const StencilLoop &stencil)
      : launch(launch), b(launch.b), stencil(stencil), loop(stencil.loop) {
    for (Value array : stencil.arrays)
      elementBytes = std::max(elementBytes, bytesOf(array.getType()));
    const int64_t points = kTileBytes / (std::ssize(stencil.arrays) * elementBytes);
    width = points >= 24 * int64_t{64} ? 64 : 32;
    rows = points / width;
    shape = stencil.extents.size() == 2 ? Offsets{rows, width} : Offsets{rows * width};
  }

  Value emit(MutableArrayRef<Value> carried, MutableArrayRef<Value> spares) {
    Value steps = launch.pass(chooseSteps()), count = launch.values[loop.getCount()];
    Value tiled = b.less(b.integer(1), steps), last = b.select(tiled, count, 0);
    current = llvm::map_to_vector(carried, [&](Value first) { return Variable(b, first); });
    for (Value spare : spares)
      next.push_back(spare ? std::optional(Variable(b, spare)) : std::nullopt);
    b.forLoop(b.integer(0), last, steps,
              [&](Value first) { emitPass(first, b.add(first, b.min(steps, b.sub(last, first)))); });
    for (auto [k, variable] : llvm::enumerate(current)) {
      carried[k] = variable.get();
      spares[k] = next[k] ? next[k]->get() : Value();
    }
    return b.select(tiled, b.integer(0), count);
  }

private:
  using Offsets = StencilLoop::Reach;
  using Indices = SmallVector<Value, 2>;

  Value chooseSteps() {
    Emitter &h = launch.onHost;
    Value count = launch.onHostOrNull(loop.getCount());
    const bool flat = shape.size() == 1;
    return launch.host.call("tile_steps", h.getI64Type(),
                            {launch.host.context, count ? count : h.integer(0), h.integer(flat ? 1 : shape[0]),
                             h.integer(flat ? 0 : stencil.reach[0]), h.integer(shape.back()),
                             h.integer(stencil.reach.back())});
  }

  void emitPass(Value first, Value end) {
    Indices margins, middles, tiles;
    for (auto [extent, size, reach] : llvm::zip(stencil.extents, shape, stencil.reach)) {
      margins.push_back(b.mul(b.sub(end, first), reach));
      middles.push_back(b.sub(b.integer(size), b.mul(margins.back(), 2)));
      tiles.push_back(roundedUpQuotient(b, launch.values[extent], middles.back()));
    }
    b.forLoop(launch.block, b.product(tiles), launch.blocks, [&](Value tile) {
      Value row = quotient(b, tile, tiles.back());
      const Indices numbers{row, b.sub(tile, b.mul(row, tiles.back()))};
      origin.clear();
      for (auto [number, middle, margin] : llvm::zip(ArrayRef(numbers).take_back(shape.size()), middles, margins))
        origin.push_back(b.sub(b.mul(number, middle), margin));
      emitTile(first, end, margins);
    });
    // Every block follows the scalars, whether or not it had a tile.
    b.forLoop(first, end, 1, [&](Value step) { emitStep(step, current, false); });
    for (auto [now, then] : llvm::zip(current, next)) {
      if (!then)
        continue;
      Value old = now.get();
      now.set(then->get());
      then->set(old);
    }
    synchronize(launch, Team::grid(launch));
  }

  void emitTile(Value first, Value end, const Indices &margins) {
    slots.clear();
    for (int64_t k = 0; k < std::ssize(stencil.arrays); ++k)
      slots.emplace_back(b, b.integer(k * rows * width * elementBytes));
    auto forCarried = [&](const Indices &at,
                          function_ref<void(Value array, Type element, size_t k, Value position)> visit) {
      for (auto [k, array] : llvm::enumerate(loop.getCarried()))
        if (isArray(array))
          visit(array, getElementTypeOrSelf(array), k,
                ArrayInMemory{{}, {}, llvm::to_vector<4>(launch.values.flatten(stencil.extents))}.position(b, at));
    };
    forPlaces(Indices(shape.size(), b.integer(0)), [&](Value place, const Indices &at, Value inside) {
      forCarried(at, [&](Value array, Type element, size_t k, Value position) {
        b.store(readOrZero(
                    launch,
                    {.element = element, .address = b.advance(current[k].get(), element, position), .valid = inside}),
                shared(array, place));
      });
    });
    const auto scalars = llvm::map_to_vector(current, [&](const Variable &start) { return Variable(b, start.get()); });
    b.forLoop(first, end, 1, [&](Value step) { emitStep(step, scalars, true); });
    forPlaces(margins, [&](Value place, const Indices &at, Value inside) {
      b.ifThen(inside, [&] {
        forCarried(at, [&](Value array, Type element, size_t k, Value position) {
          b.store(b.load(element, shared(array, place)), b.advance(next[k]->get(), element, position));
        });
      });
    });
  }

  /// Visits the places of the tile but its margins, with their indices and whether those are within the arrays. A
  /// barrier follows.
  void forPlaces(const Indices &margins, function_ref<void(Value place, const Indices &at, Value inside)> visit) {
    Value column = b.apply<arith::AndIOp>(launch.thread, width - 1);
    b.forLoop(quotient(b, launch.thread, width), b.integer(rows), kBlockThreads / width, [&](Value row) {
      Value place = b.add(b.mul(row, width), column), wanted, inside;
      Indices at = shape.size() == 2 ? Indices{row, column} : Indices{place};
      for (auto [index, margin, size, start, extent] : llvm::zip(at, margins, shape, origin, stencil.extents)) {
        wanted = b.both(wanted, b.within(index, margin, b.sub(b.integer(size), margin)));
        index = b.add(start, index);
        inside = b.both(inside, b.inRange(index, launch.values[extent]));
      }
      b.ifThen(wanted, [&] { visit(place, at, inside); });
    });
    mlir::gpu::BarrierOp::create(b);
  }

  const Variable &slotOf(Value array) const {
    return slots[llvm::find(stencil.arrays, madeBy(array)) - stencil.arrays.begin()];
  }
  Value shared(Value array, Value place) {
    Value start = b.advance(sharedMemory(b, "sdlc_time_tile", kTileBytes), b.getI8Type(), slotOf(array).get());
    return b.advance(start, getElementTypeOrSelf(array), place);
  }

  void emitStep(Value step, ArrayRef<Variable> scalars, bool withArrays) {
    launch.values.bind(loop.getBody()->getArgument(0), {step});
    for (auto [carried, variable] : llvm::zip(loop.getCarried(), scalars))
      if (!isArray(carried))
        launch.values.bind(carried, {variable.get()});
    for (Operation &op : loop.getBody()->without_terminator()) {
      if (auto sweep = dyn_cast<SweepOp>(op); sweep && withArrays)
        llvm::for_each(sweep.getBody()->getOps<MapOp>(), [&](MapOp map) { emitMap(map); });
      else if (isArithmetic(&op))
        launch.values.bind(op.getResult(0), {emitScalarOp(b, &op, launch.values.flatten(op.getOperands()))});
    }
    SetVector<Value> order;
    for (auto [passed, variable] : llvm::zip(loop.getBody()->getTerminator()->getOperands(), scalars)) {
      if (isArray(passed))
        order.insert(madeBy(passed));
      else
        variable.set(launch.values[passed]);
    }
    if (!withArrays)
      return;
    // What is passed on keeps its slots, and the next step's results get the others.
    order.insert_range(stencil.arrays);
    const auto renamed = llvm::map_to_vector(order, [&](Value array) { return slotOf(array).get(); });
    for (auto [slot, offset] : llvm::zip(slots, renamed))
      slot.set(offset);
  }

  void emitMap(MapOp map) {
    const IndexSpace space = map.describe();
    const auto margins = llvm::map_to_vector<2>(stencil.reachOfMap.at(map), [&](int64_t x) { return b.integer(x); });
    forPlaces(margins, [&](Value place, const Indices &at, Value inside) {
      auto assign = [&](function_ref<Value(Value)> valueOf) {
        for (auto [store, result] : llvm::zip(map.getStores(), map.getResults()))
          b.store(valueOf(store.getValue()), shared(result, place));
      };
      auto compute = [&] {
        Point point(launch, map, at);
        for (const Access &read : space.reads) {
          if (!stencil.arrays.contains(madeBy(read.array)))
            continue;
          int64_t offset = 0;
          for (const Subscript &subscript : read.subscripts)
            offset = offset * width + subscript.offset.value_or(0);
          Value loaded = read.op->getResult(0);
          point.set(loaded, b.load(loaded.getType(), shared(read.array, b.add(place, offset))));
        }
        assign([&](Value value) { return point[value]; });
      };
      b.ifElse(inside, compute, [&] { assign([&](Value value) { return b.constant(value.getType(), 0); }); });
    });
  }

  Launch &launch;
  Emitter &b;
  const StencilLoop &stencil;
  LoopOp loop;
  int elementBytes = 1;
  int64_t rows, width; ///< How threads and shared memory see a tile.
  Offsets shape;       ///< How the arrays do.
  SmallVector<Variable> current;
  SmallVector<std::optional<Variable>> next;
  SmallVector<Variable> slots; ///< Where each array lies in shared memory, in bytes.
  Indices origin;
};

} // namespace

Value emitTimeTiles(Launch &launch, const StencilLoop &stencil, MutableArrayRef<Value> carried,
                    MutableArrayRef<Value> spares) {
  return TimeTiles(launch, stencil).emit(carried, spares);
}

} // namespace sdlc::lowering
