#include "dialect/interpreter/tape.h"

using namespace mlir;

namespace sdlc::interp {

Tape::Tape(sdl::MapOp map) : map(map) {
  for (BlockArgument argument : map.getBody()->getArguments())
    arguments.push_back(registerOf(argument));
  for (Operation &op : *map.getBody()) {
    Step step{&op, isa<sdl::LoadOp, sdl::StoreOp, sdl::DimOp>(op) ? nullptr : translateScalar(&op),
              op.getNumResults() > 0 ? registerOf(op.getResult(0)) : nullptr};
    for (mlir::Value operand : op.getOperands())
      if (!sdl::isArray(operand))
        step.operands.push_back(registerOf(operand));
    steps.push_back(std::move(step));
  }
}

Word *Tape::registerOf(mlir::Value scalar) {
  std::unique_ptr<Word[]> &words = registers[scalar];
  if (!words) {
    words = std::make_unique_for_overwrite<Word[]>(kRunLength);
    if (scalar.getParentBlock() != map.getBody())
      captured.push_back(scalar);
  }
  return words.get();
}

void Tape::run(const Environment &values, MutableArrayRef<Accumulator> accumulators) {
  environment = &values;
  results = accumulators;
  extents.clear();
  for (mlir::Value extent : map.getExtents())
    extents.push_back(values.at(extent).word().integer);
  if (llvm::any_of(extents, [](int64_t extent) { return extent < 0; }))
    throw InternalError(map, "has a negative extent");
  if (llvm::is_contained(extents, 0))
    return;
  for (mlir::Value scalar : captured)
    std::fill_n(registerOf(scalar), kRunLength, values.at(scalar).word());
  point.assign(arguments.size(), 0);
  if (map.isSparse())
    visitEntries();
  else
    visitDense(0);
  flush();
}

void Tape::visitDense(size_t axis) {
  if (axis == extents.size())
    return addPoints(1);
  if (axis + 1 == extents.size()) {
    for (point[axis] = 0; point[axis] < extents[axis];) {
      const int64_t length = std::min<int64_t>(extents[axis] - point[axis], kRunLength - pending);
      for (int k = 0; k < length; ++k)
        arguments[axis][pending + k].integer = point[axis]++;
      for (size_t other = 0; other < arguments.size(); ++other)
        if (other != axis)
          std::fill_n(arguments[other] + pending, length, toWord(point[other]));
      addPoints(length);
    }
    return;
  }
  for (point[axis] = 0; point[axis] < extents[axis]; ++point[axis])
    visitDense(axis + 1);
}

void Tape::visitEntries() {
  const Value &offsets = environment->at(map.getPattern()[0]), &columns = environment->at(map.getPattern()[1]);
  if (offsets.size() != extents[0] + 1 || offsets.assigned || columns.assigned)
    throw InternalError(map, "runs along a pattern that is incomplete or has another row count");
  for (int64_t row = 0; row < extents[0]; ++row) {
    const int64_t begin = offsets.data<int64_t>()[row], end = offsets.data<int64_t>()[row + 1];
    if (begin < 0 || begin > end || end > columns.shape[0])
      throw InternalError(map, "runs along a pattern with bad offsets at row " + Twine(row));
    int64_t previous = -1;
    for (int64_t entry = begin; entry < end; ++entry) {
      const int64_t column = columns.data<int32_t>()[entry];
      if (std::exchange(previous, column) >= column || column >= extents[1])
        throw InternalError(map, "runs along a pattern whose row " + Twine(row) + " is not ascending and in range");
      arguments[0][pending].integer = point[0] = row;
      arguments[1][pending].integer = point[1] = column;
      arguments.back()[pending].integer = point.back() = entry;
      if (extents.size() == 2)
        addPoints(1);
      else
        visitDense(2);
    }
  }
}

void Tape::addPoints(int64_t length) {
  pending += static_cast<int>(length);
  if (pending == kRunLength)
    flush();
}

void Tape::flush() {
  const int count = std::exchange(pending, 0);
  Accumulator *result = results.begin();
  for (const Step &step : steps) {
    const Word *const *operands = step.operands.data();
    if (step.function)
      step.function(step.result, operands, count);
    else if (auto read = dyn_cast<sdl::LoadOp>(step.op))
      load(read, environment->at(read.getArray()), operands, count, step.result);
    else if (auto dim = dyn_cast<sdl::DimOp>(step.op))
      std::fill_n(step.result, count, toWord(environment->at(dim.getArray()).shape[dim.getAxis()]));
    else
      (result++)->store(operands[0], operands + 1, count);
  }
}

} // namespace sdlc::interp
