// A builder for the ops below `sdl`: `arith`, `math`, `vector` and `scf` for computing, and `llvm` for memory and
// calls.
#pragma once

#include "lowering/analysis/elements.h"
#include "lowering/analysis/maps.h"
#include "lowering/emit/target.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

#include <variant>

namespace sdlc::lowering {

/// A value, or a literal that takes the type of the value beside it.
using Term = std::variant<Value, int64_t, double>;

/// 0 for a scalar.
int lanesOf(Value value);
/// `element`, in a vector unless `lanes` is 0.
Type withLanes(Type element, int lanes);

class Emitter : public ImplicitLocOpBuilder {
public:
  /// Functions and constants go to the body of `module`.
  Emitter(Operation *module, const Target &target)
      : ImplicitLocOpBuilder(module->getLoc(), module->getContext()), symbols(&module->getRegion(0).front()),
        target(target) {}

  Value constant(Type type, Term literal);
  Value integer(int64_t value) { return constant(getI64Type(), value); }
  /// 0, 1, 2, ...
  Value iota(Type element, int lanes);
  /// A vector stays as it is.
  Value splat(Value value, int lanes);
  /// Lane k of the result is lane `from(k)` of `a` followed by `b`.
  Value shuffle(Value a, Value b, int lanes, function_ref<int(int)> from);

  // These take integers or reals, and broadcast a scalar beside a vector.
  template <class Op> Value apply(Value a, Term b) {
    const auto [x, y] = unify(a, b);
    return createOrFold<Op>(x, y);
  }
  Value add(Value a, Term b) { return isReal(a) ? apply<arith::AddFOp>(a, b) : apply<arith::AddIOp>(a, b); }
  Value sub(Value a, Term b) { return isReal(a) ? apply<arith::SubFOp>(a, b) : apply<arith::SubIOp>(a, b); }
  Value mul(Value a, Term b) { return isReal(a) ? apply<arith::MulFOp>(a, b) : apply<arith::MulIOp>(a, b); }
  /// Of `i64` values; 1 for none.
  Value product(ValueRange factors);
  /// a b + c, with one rounding where the CPU has that.
  Value mulAdd(Value a, Term b, Term c);
  /// These two propagate NaN. On bools they are "and" and "or".
  Value min(Value a, Term b);
  Value max(Value a, Term b);
  Value less(Value a, Term b);
  Value equal(Value a, Term b);
  /// 0 <= index < extent
  Value inRange(Value index, Value extent);
  Value within(Value index, Value low, Value high) { return both(equal(less(index, low), 0), less(index, high)); }
  /// Null stands for true.
  Value both(Value a, Value b) { return !a ? b : !b ? a : apply<arith::AndIOp>(a, b); }
  Value select(Value condition, Value a, Term b);
  template <class Op> Value convert(Value value, Type element) {
    return createOrFold<Op>(withLanes(element, lanesOf(value)), value);
  }

  Type pointerType() { return LLVM::LLVMPointerType::get(getContext()); }
  /// The type that an element has in memory.
  Type stored(Type element) { return element.isInteger(1) ? getI8Type() : element; }
  Value advance(Value pointer, Type element, Value count);
  Value load(Type type, Value pointer);
  void store(Value value, Value pointer);
  Value slot(Value frame, int number) { return advance(frame, getI64Type(), integer(number)); }
  /// Stack memory that lives as long as the function.
  Value variable(Type type, int64_t count = 1);
  /// The address of a constant with these bytes.
  Value data(StringRef bytes);

  /// Declares an external function if it is new. A null result is `void`.
  LLVM::LLVMFuncOp declare(const Twine &name, Type result, TypeRange arguments);
  /// Starts a function that returns nothing, and moves there.
  LLVM::LLVMFuncOp define(const Twine &name, TypeRange arguments, LLVM::Linkage linkage);
  Value call(const Twine &name, Type result, ValueRange arguments);

  void forLoop(Value begin, Value end, Term step, function_ref<void(Value)> body);
  /// Null stands for true.
  void ifThen(Value condition, function_ref<void()> then);
  void ifElse(Value condition, function_ref<void()> then, function_ref<void()> otherwise);

  Block *symbols;
  const Target &target;

private:
  static bool isReal(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }
  std::pair<Value, Value> unify(Value a, Term b);
  Value extreme(Value a, Term b, bool largest);

  llvm::StringMap<LLVM::LLVMFuncOp> declared;
  llvm::StringMap<LLVM::GlobalOp> constants;
};

} // namespace sdlc::lowering
