#include "test/generator/program.h"

#include "sdlc/core/kernel.h"
#include "test/generator/operations.h"
#include "test/generator/signature.h"

#include <sstream>

namespace sdlc::generator {
namespace {

constexpr int kMostStatements = 16;

void declareInputs(Scope &scope, const Signature &signature, core::KernelBuilder &kernel) {
  scope.inputAxes.resize(signature.highest.size());
  for (const Signature::Dense &input : signature.dense) {
    const std::string name = "x" + std::to_string(scope.entries.size() + scope.indices.size());
    Term term{kernel.denseInput({name, input.dtype, static_cast<int>(input.axes.size())}), {}, kInputBound};
    for (int axis : input.axes) {
      if (!scope.inputAxes[axis])
        scope.inputAxes[axis] =
            newAxis(term.value.extent(term.rank()), signature.lowest[axis], signature.highest[axis]);
      term.shape.push_back(scope.inputAxes[axis]);
    }
    if (scope.indices.size() < 2)
      scope.indices.push_back(term.value);
    else
      scope.entries.push_back({term, true});
  }
  if (signature.sparse) {
    const core::SparseValue A = kernel.sparseInput({"A", signature.dtype, 2, true});
    scope.sparse = {A, scope.inputAxes[(*signature.sparse)[0]], scope.inputAxes[(*signature.sparse)[1]],
                    newAxis(A.entries.extent(0), 0, signature.mostEntries())};
  }
}

/// Each program dwells on a few kinds of operation, so that these meet each other.
void chooseOperations(Scope &scope) {
  scope.likeSolver = scope.dice.percent(scope.sparse ? 45 : 20);
  if (scope.likeSolver) {
    scope.operations = solverOperations();
    return;
  }
  scope.operations = arithmeticOperations();
  for (Operation operation : movementOperations())
    scope.operations.push_back(operation);
  const std::vector<Operation> all = scope.operations;
  for (int favourite = 0; favourite < 3; ++favourite)
    scope.operations.insert(scope.operations.end(), all.size() / 3, scope.dice.among(all));
}

/// The variables, and the last results that nothing has used.
Values observed(Scope &scope) {
  Values outputs;
  for (size_t k = scope.entries.size(); k-- > 0 && outputs.size() < 3;)
    if (const Scope::Entry &entry = scope.entries[k]; entry.variable < 0 && (!entry.used || scope.dice.percent(4)))
      outputs.push_back(entry.term.value);
  for (const Variable &variable : scope.variables)
    if (outputs.empty() || scope.dice.percent(90))
      outputs.push_back(variable.slot->get());
  return outputs;
}

/// The source lines would all be the generator's.
std::string withoutLocations(const std::string &ir) {
  std::istringstream lines(ir);
  std::string text;
  for (std::string line; std::getline(lines, line);)
    text += line.substr(0, line.rfind(" loc(")) + '\n';
  return text;
}

} // namespace

std::string traceProgram(uint64_t seed, uint32_t omitted) {
  const Signature signature(seed);
  core::KernelBuilder kernel(kernelName(seed), __FILE__, __LINE__);
  Scope scope{.dice = Dice(~seed), .dtype = signature.dtype, .omitted = omitted};
  declareInputs(scope, signature, kernel);
  chooseOperations(scope);
  const Term first = scope.sparse && scope.dice.percent(70) ? scope.filling({scope.sparse->columns}) : scope.pickAny();
  declareVariable(scope, first);
  for (int more = scope.dice.between(0, 2); more > 0; --more)
    declareVariable(scope, scope.likeSolver || scope.dice.percent(50) ? scope.filling(first.shape) : scope.pickAny());
  const bool isLong = scope.dice.percent(scope.likeSolver ? 40 : 10);
  traceStatements(scope, isLong ? scope.dice.between(9, kMostStatements) : scope.dice.between(3, 8));

  const Values outputs = observed(scope);
  std::vector<core::KernelBuilder::OutputName> names;
  for (size_t k = 0; k < outputs.size(); ++k) {
    const bool isLastChance = names.empty() && k + 1 == outputs.size();
    if ((uint64_t{omitted} >> (kMostStatements + k) & 1) != 0 && !isLastChance)
      continue;
    kernel.addOutput(outputs[k]);
    names.push_back({"y" + std::to_string(k)});
  }
  return withoutLocations(kernel.finish(names).mlir);
}

} // namespace sdlc::generator
