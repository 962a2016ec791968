#pragma once

#include "test/generator/dice.h"
#include "test/generator/terms.h"

#include <functional>

namespace sdlc::generator {

/// No array grows past this, which keeps the interpreter quick.
constexpr double kMostElements = 100000;
constexpr int kHighestRank = 3;

struct Variable {
  std::shared_ptr<core::Variable> slot;
  Shape shape;
  bool elastic; ///< Whether assignments may change its first extent.
};

struct SparseInput {
  core::SparseValue matrix;
  Axis rows, columns, entries;
};

/// What the statements of one block can see. A nested block works on a copy, so that it traces alike each time.
struct Scope {
  struct Entry {
    Term term;
    bool used;
    int variable = -1; ///< The variable that held it.
  };

  Dice dice;
  DType dtype;
  Shape inputAxes;
  std::optional<SparseInput> sparse;
  std::vector<Entry> entries;
  std::vector<Variable> variables;
  Values indices;                                           ///< Small int64 scalars: inputs, then loop counters.
  std::vector<std::optional<Term> (*)(Scope &)> operations; ///< To draw from.
  int trips = 1;                                            ///< The most times that this block runs.
  bool inLoop = false;
  bool likeSolver = false; ///< One loop of whole-array updates, inner products and operators.
  uint32_t omitted = 0;    ///< A bit for each statement to leave out, which shrinks a failing program.
  int statement = 0;       ///< The number of the next one.

  using Filter = std::function<bool(const Term &)>;
  /// A term that passes the filter, most often a recent one. A bool one is converted to a number.
  std::optional<Term> pick(const Filter &filter);
  Term pickAny();
  /// A number that broadcasts against `shape`.
  Term partner(const Shape &shape);
  /// A number with exactly that shape.
  Term filling(const Shape &shape) { return spread(partner(shape), shape); }
  /// A bool that broadcasts against `shape`.
  Term condition(const Shape &shape);

  /// An int64 scalar of either sign: a constant, an input, a counter, or part of an extent or of the data.
  Value index();
  /// Indices into an axis that is never empty, with repeats and sometimes negative.
  Term positions(const Axis &axis, const Shape &shape);
  core::Subscript anySlice();
  /// An axis of an input or of another term, or a short constant one.
  Axis anyAxis();

private:
  Term use(Entry &entry);
};

/// Traces `count` statements, nested ones included.
void traceStatements(Scope &scope, int count);
void declareVariable(Scope &scope, Term start);

} // namespace sdlc::generator
