#include "lowering/sstep/span.h"

#include "lowering/sstep/records.h"

#include <llvm/ADT/EquivalenceClasses.h>

namespace sdlc::lowering::sstep {
namespace {

Value indexOf(MapOp map, int axis) { return axis < 0 ? Value() : map.getBody()->getArgument(axis); }

Value withoutWidening(Value value) {
  auto widened = value.getDefiningOp<arith::ExtFOp>();
  return widened ? widened.getIn() : value;
}

/// Whether two panels' loads compute these values alike.
bool areAlike(const Panel &p, Value a, const Panel &q, Value b) {
  if (a.getParentBlock() != p.map().getBody() || b.getParentBlock() != q.map().getBody())
    return a == b;
  Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
  if (x == nullptr || y == nullptr)
    return x == y && (a == indexOf(p.map(), p.wide)) == (b == indexOf(q.map(), q.wide));
  return x->getName() == y->getName() && a.getType() == b.getType() &&
         (isa<LoadOp>(x) || x->getAttrDictionary() == y->getAttrDictionary()) &&
         llvm::equal(x->getOperands(), y->getOperands(), [&](Value u, Value v) { return areAlike(p, u, q, v); });
}

bool areAlike(Panel p, Panel q) {
  auto width = [](const Panel &panel) { return panel.free < 0 ? Value() : panel.map().getExtents()[panel.free]; };
  return width(p) == width(q) && llvm::equal(p.map().getPattern(), q.map().getPattern()) &&
         (!p.map().isSparse() || p.wide == q.wide) && areAlike(p, p.load, q, q.load);
}

class Analysis {
public:
  explicit Analysis(Span &span) : span(span), loop(span.loop) {}

  Verdict run() {
    if (!visit(*loop.getBody()))
      return verdict;
    findOrigins();
    for (size_t next = 0; next < vectors.size(); ++next)
      if (!explain(vectors[next]))
        return verdict;
    for (Operation *op : span.ahead.batched)
      if (isa<MapOp>(op) && span.wide.indicesOf(cast<MapOp>(op)) != 0 && !span.isWide(op->getResult(0)))
        readFromGram(cast<MapOp>(op));
    return chooseKind() && numberPhases() ? linkPhases(span) : verdict;
  }

private:
  bool decline(Operation *op, StringRef reason) {
    verdict = Obstacle{op, reason};
    return false;
  }

  void join(Value a, Value b) {
    vectors.insert(a);
    vectors.insert(b);
    phases.unionSets(a, b);
  }

  /// Records that a vector has these extents wherever the loop uses it.
  void setShape(Value vector, SmallVector<Value> extents) {
    join(vector, vector);
    shapes.emplace_back(vector, std::move(extents));
  }

  SmallVector<Value> wideExtents(MapOp map) const {
    return span.wide.hasOneAxis() ? SmallVector<Value>{span.wide.extent} : SmallVector<Value>(map.getExtents());
  }

  /// Whether an access names exactly the wide indices, in order.
  bool isAlongWide(MapOp map, const Access &access) const {
    if (!span.wide.hasOneAxis())
      return !map.isSparse() && !access.subscripts.empty() && access.isIdentity(map.getExtents().size());
    return access.subscripts.size() == 1 && access.subscripts[0].is(span.wide.indices.lookup(map));
  }

  /// Whether a body's value follows from indices and from what is known before the block.
  bool isForeseen(MapOp map, Value value, bool &varies) const {
    if (value.getParentBlock() == map.getBody())
      return isa<BlockArgument>(value) || llvm::all_of(value.getDefiningOp()->getOperands(),
                                                       [&](Value operand) { return isForeseen(map, operand, varies); });
    if (span.isInvariant(value))
      return true;
    varies = true;
    if (!span.ahead.values.contains(value))
      return span.ahead.isBatched(value) && span.isWide(value);
    return map.isSparse() || steadyExtents(loop, value);
  }

  /// With `mayAdd` false, only a panel that is in the basis already will do.
  std::optional<Factor> factorOf(MapOp map, const Access &read, bool mayAdd) {
    if (isAlongWide(map, read) && (span.isState(read.array) || span.isInvariant(read.array))) {
      if (!mayAdd)
        return std::nullopt;
      setShape(read.array, wideExtents(map));
      return Factor{read.array};
    }
    if (!span.wide.hasOneAxis())
      return std::nullopt;
    Panel panel{cast<LoadOp>(read.op), span.wide.indices.lookup(map)};
    const AxisSet others = read.axes() & ~axisBit(panel.wide);
    if (others != 0)
      panel.free = std::countr_zero(others);
    auto foreseen = [&](Value value) { return isForeseen(map, value, panel.varies); };
    const bool readsEntries = read.subscripts[0].kind == Subscript::Kind::Entry;
    if (std::popcount(others) > 1 || !foreseen(panel.load) || !llvm::all_of(map.getPattern(), foreseen) ||
        map.isSparse() != readsEntries || (others != 0 && !span.isInvariant(map.getExtents()[panel.free])))
      return std::nullopt;
    const auto number =
        llvm::find_if(span.panels, [&](const Panel &known) { return areAlike(known, panel); }) - span.panels.begin();
    if (number == std::ssize(span.panels) && !mayAdd)
      return std::nullopt;
    if (number == std::ssize(span.panels))
      span.panels.push_back(panel);
    return Factor{{}, static_cast<int>(number), panel.free};
  }

  /// The two factors whose product a map's body stores, perhaps through an element-wise map before it.
  std::optional<std::array<Factor, 2>> factorsIn(MapOp map, const IndexSpace &space, bool mayAdd) {
    auto readOf = [&](Value value) {
      Operation *load = withoutWidening(value).getDefiningOp();
      const Access *read = llvm::find_if(space.reads, [&](const Access &each) { return each.op == load; });
      return load != nullptr && read != space.reads.end() && (read->axes() & span.wide.indicesOf(map)) != 0 ? read
                                                                                                            : nullptr;
    };
    Value stored = withoutWidening(map.getStores()[0].getValue());
    if (auto product = stored.getDefiningOp<arith::MulFOp>()) {
      const Access *left = readOf(product.getLhs()), *right = readOf(product.getRhs());
      if (left == nullptr || right == nullptr)
        return std::nullopt;
      const std::optional<Factor> a = factorOf(map, *left, mayAdd), b = factorOf(map, *right, mayAdd);
      return a && b && (!map.isSparse() || (a->panel < 0) != (b->panel < 0)) ? std::optional(std::array{*a, *b})
                                                                             : std::nullopt;
    }
    const Access *read = readOf(stored);
    auto producer = read != nullptr && span.isWide(read->array) ? read->array.getDefiningOp<MapOp>() : nullptr;
    if (!producer || map.isSparse() || producer.getNumResults() != 1 || !covers(space, *read, map))
      return std::nullopt;
    const IndexSpace inner = producer.describe();
    if (!definesElements(producer, inner, 0) || !inner.writes[0].isIdentity(inner.rank()) ||
        (!span.wide.hasOneAxis() && inner.rank() != space.rank()))
      return std::nullopt;
    std::optional<std::array<Factor, 2>> factors = factorsIn(producer, inner, mayAdd);
    if (factors)
      for (Factor &factor : *factors)
        factor.free = factor.free < 0 ? -1 : read->subscripts[factor.free].axis;
    return factors;
  }

  std::optional<std::array<Factor, 2>> matchProduct(MapOp map, bool mayAdd) {
    const IndexSpace space = map.describe();
    const Access &write = space.writes[0];
    auto isIndex = [](const Subscript &each) { return each.is(each.axis) || each.kind == Subscript::Kind::Uniform; };
    if (map.getNumResults() != 1 || map.getStores()[0].getCombiner() != Combiner::Add ||
        (write.axes() & span.wide.indicesOf(map)) != 0 || !llvm::all_of(write.subscripts, isIndex) ||
        (isArray(write.array) && !isZeros(map.getInits()[0])))
      return std::nullopt;
    return factorsIn(map, space, mayAdd);
  }

  /// A sum over sampled data alone needs no work of its own if the Gram matrix holds it.
  void readFromGram(MapOp map) {
    if (std::optional<std::array<Factor, 2>> factors = matchProduct(map, false))
      span.products[map] = *factors;
  }

  /// Checks what is done with wide values, and collects those that need coordinates.
  bool visit(Block &block) {
    auto isWide = [&](Value value) { return span.isWide(value); };
    auto isUnknown = [&](Value value) { return span.isWide(value) && !span.ahead.values.contains(value); };
    for (Operation &op : block) {
      if (isa<SameOp>(op))
        return decline(&op, "extents are compared in each iteration");
      if (isa<YieldOp, BreakIfOp, scf::YieldOp>(op)) {
        const ValueRange names = isa<scf::YieldOp>(op) ? ValueRange(op.getParentOp()->getResults()) : loop.getCarried();
        for (auto [name, value] : llvm::zip(names, op.getOperands().take_back(names.size())))
          if (isWide(name) && !span.records.contains(name))
            join(name, value);
      } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
        if (!visit(*branch.thenBlock()) || (branch.elseBlock() != nullptr && !visit(*branch.elseBlock())))
          return false;
      } else if (isa<LoopOp>(op) &&
                 (llvm::any_of(usedValues(&op), isUnknown) || llvm::any_of(op.getResults(), isWide))) {
        return decline(&op, "an inner loop works on wide values");
      } else if (auto store = dyn_cast<MapOp>(op); store && span.records.contains(store.getResult(0))) {
        setShape(span.records.at(store.getResult(0)).vector, wideExtents(store));
      } else if (llvm::any_of(op.getResults(), isWide)) {
        if (!llvm::all_of(op.getResults(), isWide))
          return decline(&op, "one operation has wide and narrow results");
      } else if (!span.ahead.batched.contains(&op) && llvm::any_of(usedValues(&op), isUnknown)) {
        auto map = dyn_cast<MapOp>(op);
        const std::optional<std::array<Factor, 2>> factors = map ? matchProduct(map, true) : std::nullopt;
        if (!factors)
          return decline(&op, isa<PrintOp>(op) ? "a wide value is printed"
                                               : "a wide value is read by something other than an inner product");
        span.products[&op] = *factors;
      }
    }
    return true;
  }

  /// The state that an op reads, if the op is a linear function of it that is the same in every iteration.
  SmallVector<Value> inputsOfInvariantMap(Operation *op) const {
    SmallVector<Value> inputs;
    for (Value value : usedValues(op)) {
      if (span.isState(value))
        inputs.push_back(value);
      else if (!span.isInvariant(value))
        return {};
    }
    auto described = dyn_cast<IndexSpaceInterface>(op);
    const bool linear = op->getNumResults() == 1 && (described ? described.isLinearIn(inputs) : isa<ReshapeOp>(op));
    return linear && span.isState(op->getResult(0)) ? inputs : SmallVector<Value>();
  }

  /// An operator is the largest run of invariant linear ops with one input whose inner values nothing else needs.
  void findOrigins() {
    if (span.wide.hasOneAxis())
      return;
    llvm::MapVector<Operation *, SmallVector<Value>> linear;
    DenseSet<Value> needed(vectors.begin(), vectors.end());
    loop.getBody()->walk([&](Operation *op) {
      if (!isa<MapOp, ReshapeOp>(op))
        return;
      if (SmallVector<Value> inputs = inputsOfInvariantMap(op); !inputs.empty())
        linear[op] = inputs;
      else
        needed.insert_range(usedValues(op));
    });
    for (const auto &[op, inputs] : linear) {
      auto base = [&](Value input) { return needed.contains(input) ? input : origins.lookup_or(input, input); };
      if (llvm::all_equal(llvm::map_range(inputs, base)))
        origins[op->getResult(0)] = base(inputs.front());
    }
  }

  /// The loads of a map that only adds wide vectors with narrow coefficients.
  std::optional<SmallVector<Access>> termsOf(Operation *op) const {
    auto map = dyn_cast<MapOp>(op);
    if (!map || map.getNumResults() != 1 || span.wide.indicesOf(map) == 0)
      return std::nullopt;
    const IndexSpace space = map.describe();
    const AxisSet wide = span.wide.indicesOf(map);
    StoreOp store = map.getStores()[0];
    const bool adds = store.getCombiner() == Combiner::Add && isZeros(map.getInits()[0]);
    if (!isAlongWide(map, space.writes[0]) || !covers(space, space.writes[0], map) ||
        (!adds && !definesElements(map, space, 0)))
      return std::nullopt;
    const DenseSet<Value> dependent = dependentValues(map, wide);
    SetVector<Value> pending;
    pending.insert(store.getValue());
    SmallVector<Access> terms;
    for (size_t next = 0; next < pending.size(); ++next) {
      Operation *inner = pending[next].getDefiningOp();
      if (!dependent.contains(pending[next]))
        continue;
      if (inner == nullptr)
        return std::nullopt;
      if (isa<LoadOp>(inner))
        terms.push_back(*llvm::find_if(space.reads, [&](const Access &read) { return read.op == inner; }));
      else
        pending.insert_range(inner->getOperands());
    }
    const bool fits =
        space.allAxes() == wide
            ? span.wide.hasOneAxis() || llvm::all_of(terms, [&](const Access &term) { return isAlongWide(map, term); })
            : terms.size() == 1 && space.rank() == 2 && terms[0].axes() == space.allAxes();
    const auto arrays = llvm::map_to_vector(terms, [](const Access &term) { return term.array; });
    return fits && map.isLinearIn(arrays) ? std::optional(terms) : std::nullopt;
  }

  void collect(Operator &linear, Value value) const {
    Operation *op = value.getDefiningOp();
    if (value == linear.input || !span.isState(value) || linear.ops.contains(op))
      return;
    for (Value operand : usedValues(op))
      collect(linear, operand);
    linear.ops.insert(op);
  }

  /// Finds how a vector's coordinates follow from those of others.
  bool explain(Value vector) {
    Operation *op = vector.getDefiningOp();
    const Type element = getElementTypeOrSelf(vector);
    if (!isa<FloatType>(element) || (span.element && span.element != element))
      return decline(op != nullptr ? op : loop, "the wide values are not all of one floating-point type");
    span.element = element;
    if (span.isInvariant(vector) || op == nullptr || isa<scf::IfOp>(op))
      return true;
    if (!span.isState(vector))
      return decline(op, "sampled data are carried to the next iteration");
    const std::optional<SmallVector<Value>> extents = steadyExtents(loop, vector);
    if (!extents)
      return decline(op, "a wide value changes its extents");
    setShape(vector, *extents);
    if (auto reshape = dyn_cast<ReshapeOp>(op); reshape && rankOf(reshape.getArray()) == rankOf(vector)) {
      join(vector, reshape.getArray());
      return true;
    }
    const std::optional<SmallVector<Access>> terms = termsOf(op);
    if (Operator linear{origins.lookup(vector)}; linear.input && !(terms && terms->size() == 1)) {
      collect(linear, vector);
      if (llvm::any_of(linear.ops,
                       [&](Operation *part) { return getElementTypeOrSelf(part->getResult(0)) != element; }))
        return decline(op, "an operator changes the precision");
      if (!llvm::all_of(linear.ops, [&](Operation *part) { return termsOf(part).has_value(); })) {
        join(linear.input, linear.input);
        span.applications[op] = linear;
        return true;
      }
    }
    if (!terms)
      return decline(op, "a wide value is neither a linear combination of others nor an invariant linear map of one");
    for (const Access &term : *terms) {
      const std::optional<Factor> factor = factorOf(cast<MapOp>(op), term, true);
      if (!factor)
        return decline(op, "which data a step reads is not known before the steps that precede it");
      if (factor->vector)
        join(vector, factor->vector);
      span.combinations[op][term.op] = *factor;
    }
    return true;
  }

  bool chooseKind() {
    const bool sumsAhead = llvm::any_of(span.ahead.batched, [&](Operation *op) {
      return isa<MapOp>(op) && span.wide.indicesOf(cast<MapOp>(op)) != 0 && !span.isWide(op->getResult(0));
    });
    if (span.products.empty() && !sumsAhead)
      return decline(loop, "it takes no inner product");
    if (!span.wide.hasOneAxis())
      return !span.applications.empty() || decline(loop, "it applies no operator to the values that it sums");
    const bool sampled =
        !span.ahead.batched.empty() || llvm::any_of(span.panels, [](const Panel &panel) { return panel.varies; });
    span.kind = sampled ? BasisKind::Samples : BasisKind::Constant;
    const bool readsAll =
        llvm::any_of(span.panels, [](const Panel &panel) { return !panel.varies && panel.free >= 0; });
    if (sampled == readsAll)
      return decline(loop, sampled ? "each iteration reads a whole matrix as well as a sample" : "it reads no matrix");
    if (!span.element && !span.panels.empty())
      span.element = span.panels[0].load.getType();
    return true;
  }

  bool numberPhases() {
    DenseMap<Value, int> numbers;
    if (!span.panels.empty() || (span.wide.hasOneAxis() && !vectors.empty()))
      span.phases.push_back({{span.wide.extent}});
    for (Value vector : vectors) {
      int number = 0;
      if (!span.wide.hasOneAxis())
        number = numbers.try_emplace(phases.getLeaderValue(vector), numbers.size()).first->second;
      span.phaseOf[vector] = number;
    }
    span.phases.resize(std::max<size_t>(span.phases.size(), numbers.size()));
    for (const auto &[vector, extents] : shapes) {
      SmallVector<Value> &shape = span.phases[span.phaseOf[vector]].shape;
      if ((!shape.empty() && shape != extents) || !areValuesDefinedAbove(extents, loop.getRegion()))
        return decline(loop, "the extents of its wide values are not known to agree");
      shape = extents;
    }
    for (auto [vector, number] : span.phaseOf)
      if (std::ssize(span.phases[number].shape) != rankOf(vector))
        return decline(loop, "the extents of its wide values are not known to agree");
    return true;
  }

  Span &span;
  LoopOp loop;
  Verdict verdict;
  SetVector<Value> vectors;
  llvm::EquivalenceClasses<Value> phases;
  SmallVector<std::pair<Value, SmallVector<Value>>, 0> shapes;
  DenseMap<Value, Value> origins; ///< The input of the operator that ends in a value.
};

} // namespace

DenseSet<Value> dependentValues(MapOp map, AxisSet indices) {
  DenseSet<Value> dependent;
  for (BlockArgument index : map.getBody()->getArguments())
    if ((indices & (index.getArgNumber() < map.getExtents().size() ? axisBit(index.getArgNumber()) : 3)) != 0)
      dependent.insert(index);
  for (Operation &op : *map.getBody())
    if (llvm::any_of(op.getOperands(), [&](Value operand) { return dependent.contains(operand); }))
      dependent.insert_range(op.getResults());
  return dependent;
}

Verdict findSpan(Span &span) {
  if (span.wide.hasOneAxis())
    span.ahead = Ahead(span.loop, span.wide);
  else
    findRecords(span);
  return Analysis(span).run();
}

Verdict findSamples(Span &span) {
  LoopOp loop = span.loop;
  span.kind = BasisKind::Samples;
  span.ahead = Ahead(loop, span.wide);
  span.wide.arrays.clear();
  bool samples = false;
  for (Operation &op : *loop.getBody()) {
    auto map = dyn_cast<MapOp>(op);
    const bool isSparse = map && map.isSparse();
    if (isSparse ? span.ahead.values.contains(map.getPattern()[0]) : span.ahead.batched.contains(&op))
      samples |= isSparse || readsMatrix(loop, &op);
    else if (isSparse || isa<LoopOp>(op) || readsMatrix(loop, &op))
      return Obstacle{&op, "a step reads more than its samples"};
  }
  if (!samples || llvm::any_of(loop.getCarried(), [](Value carried) { return rankOf(carried) > 1; }))
    return Obstacle{loop, "it samples no matrix, or carries one"};
  return std::nullopt;
}

} // namespace sdlc::lowering::sstep
