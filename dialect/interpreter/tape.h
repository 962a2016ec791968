#pragma once

#include "dialect/interpreter/access.h"
#include "dialect/interpreter/scalar.h"

namespace sdlc::interp {

using Environment = llvm::DenseMap<mlir::Value, Value>;

/// The body of one map, as steps that each evaluate one op at a run of consecutive points. That gives the same
/// results as going point by point, because loads read only values from outside and each result has one store.
class Tape {
public:
  explicit Tape(sdl::MapOp map);
  /// Visits the whole index space. `results` has an entry per store.
  void run(const Environment &environment, llvm::MutableArrayRef<Accumulator> results);

private:
  struct Step {
    mlir::Operation *op;
    ScalarFunction function; ///< Null for a load, a store or an extent.
    Word *result;
    llvm::SmallVector<const Word *, 3> operands; ///< The scalar ones.
  };

  Word *registerOf(mlir::Value scalar);
  void visitDense(size_t axis);
  void visitEntries();
  void addPoints(int64_t length);
  void flush();

  sdl::MapOp map;
  llvm::DenseMap<mlir::Value, std::unique_ptr<Word[]>> registers;
  llvm::SmallVector<mlir::Value> captured;
  llvm::SmallVector<Word *> arguments;
  std::vector<Step> steps;

  // The run in progress.
  const Environment *environment = nullptr;
  llvm::MutableArrayRef<Accumulator> results;
  llvm::SmallVector<int64_t> extents;
  llvm::SmallVector<int64_t> point; ///< A value per block argument.
  int pending = 0;                  ///< Points in `arguments` that have not been evaluated.
};

} // namespace sdlc::interp
