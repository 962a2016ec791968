#include "dialect/ops.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

using namespace mlir;
using sdlc::sdl::Combiner;
using sdlc::sdl::CombinerAttr;

namespace {

// Results that have the types of their inits are not spelled out.
ParseResult parseSameTypes(OpAsmParser &, ArrayRef<Type> inits, SmallVectorImpl<Type> &results) {
  results.assign(inits.begin(), inits.end());
  return success();
}
void printSameTypes(OpAsmPrinter &, Operation *, TypeRange, TypeRange) {}

ParseResult parseCombiners(OpAsmParser &parser, ArrayAttr &combiners) {
  SmallVector<Attribute> all;
  const ParseResult parsed = parser.parseCommaSeparatedList([&]() -> ParseResult {
    const FailureOr<Combiner> combiner = FieldParser<Combiner>::parse(parser);
    if (failed(combiner))
      return failure();
    all.push_back(CombinerAttr::get(parser.getContext(), *combiner)); // NOLINT(bugprone-unchecked-optional-access)
    return success();
  });
  combiners = parser.getBuilder().getArrayAttr(all);
  return parsed;
}
void printCombiners(OpAsmPrinter &printer, Operation *, ArrayAttr combiners) {
  llvm::interleaveComma(combiners.getAsValueRange<CombinerAttr>(), printer,
                        [&](Combiner combiner) { printer << stringifyCombiner(combiner); });
}

} // namespace

#include "dialect/dialect.cpp.inc"
#include "dialect/enums.cpp.inc"
#include "dialect/interfaces.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/types.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/ops.cpp.inc"

namespace sdlc::sdl {

void SdlDialect::initialize() {
  addTypes<LayoutType, SplitType, ExchangeType>();
  addOperations<
#define GET_OP_LIST
#include "dialect/ops.cpp.inc"
      >();
}

Operation *SdlDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location location) {
  return arith::ConstantOp::materialize(builder, value, type, location);
}

void MapOp::build(OpBuilder &builder, OperationState &state, ValueRange extents, ValueRange pattern, ValueRange inits) {
  build(builder, state, inits.getTypes(), extents, pattern, inits);
  Block &body = state.regions.front()->emplaceBlock();
  for (size_t index = 0; index < extents.size() + (pattern.empty() ? 0 : 1); ++index)
    body.addArgument(builder.getI64Type(), state.location);
}

SmallVector<StoreOp, 4> MapOp::getStores() { return llvm::to_vector(getBody()->getOps<StoreOp>()); }

SmallVector<MutableOperandRange> LoopOp::getPassedValues() {
  SmallVector<MutableOperandRange> passed;
  for (BreakIfOp exit : getBody()->getOps<BreakIfOp>())
    passed.push_back(exit.getValuesMutable());
  passed.push_back(cast<YieldOp>(getBody()->getTerminator()).getValuesMutable());
  return passed;
}

RankedTensorType arrayType(size_t rank, Type element) {
  return RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic), element);
}

std::string sourcePrefix(Location location) {
  auto line = location->findInstanceOf<FileLineColLoc>();
  return line && line.getLine() > 0 ? line.getFilename().str() + ":" + std::to_string(line.getLine()) + ": " : "";
}

} // namespace sdlc::sdl
