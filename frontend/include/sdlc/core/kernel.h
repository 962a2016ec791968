#pragma once

#include "sdlc/core/builder.h"

namespace sdlc::core {

/// An input or output of a kernel.
struct Parameter {
  std::string name;
  DType dtype;
  int rank;
  bool sparse;
  std::string defaultJson; ///< Empty if the input is required.
};

std::string defaultJson(const std::string &name, DType type, int rank, Value literal);

/// Traces one kernel: declare its inputs, run its code, add its outputs and finish.
class KernelBuilder {
public:
  KernelBuilder(const std::string &name, const char *file, int line);

  Value denseInput(const Parameter &parameter);
  SparseValue sparseInput(const Parameter &parameter);
  /// Puts the inputs in this order, whichever order they were declared in.
  void orderInputs(const std::vector<std::string> &names);
  void addOutput(Value value);
  void addOutput(const SparseValue &A);

  struct Traced {
    std::string name;
    std::string mlir; ///< One `func.func`.
    std::string json; ///< Its entry in kernels.json.
  };
  Traced finish(const std::vector<std::string> &outputNames);

private:
  struct Input {
    Parameter parameter;
    Values arguments; ///< Those of the `func.func` that hold it.
  };

  // Each adds to the last input.
  Value argument(DType type, int rank);
  Value denseArgument(DType type, int rank);

  std::string name;
  std::vector<Input> inputs;
  std::vector<Parameter> outputs;
  Values results;
};

/// The kernels that SDLC_EXPORT has registered, each as a function that traces it.
std::vector<KernelBuilder::Traced (*)()> &exportedKernels();

} // namespace sdlc::core
