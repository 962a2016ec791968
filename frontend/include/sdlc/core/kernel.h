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
  std::string meaning;
  bool squeezes = false;
};

/// The first character of what `progress` and `expect` print, by which the runtime tells it from other lines.
constexpr char kProgressMark = '\1', kComplaintMark = '\2';

/// What the command line says before tracing. Kernels other than the chosen one get their defaults.
class Variant {
public:
  /// Takes a kernel's name, then words such as `method=fista`, `x0=given` and `--progress`.
  void choose(const std::vector<std::string> &words);
  void beginKernel(const std::string &name);
  /// Empty if the input has not been given.
  std::string valueOf(const std::string &input) const;
  /// Whether the code is to report progress. It notes that the kernel can.
  bool asksProgress() const;
  /// Once the kernel is traced: 0 if it has no progress to report, 1 if that was left out, and 2 if it is in the code.
  int progress() const;

private:
  std::vector<std::string> words;
  bool applies = false;
};
Variant &variant();

std::string defaultJson(const std::string &name, DType type, int rank, Value literal);

/// Traces one kernel: declare its inputs, run its code, add its outputs and finish.
class KernelBuilder {
public:
  KernelBuilder(const std::string &name, const char *file, int line);

  Value denseInput(const Parameter &parameter);
  SparseValue sparseInput(const Parameter &parameter);
  /// Gives the chosen one of `words`.
  std::string wordInput(const std::string &input, const std::string &meaning, const std::vector<std::string> &words);
  /// Whether the input is given. If so, it must be declared next.
  bool optionalInput(const std::string &input, const std::string &meaning);
  /// Puts the inputs in this order, whichever order they were declared in.
  void orderInputs(const std::vector<std::string> &names);
  void addOutput(Value value);
  void addOutput(const SparseValue &A);
  /// Passes over the name of a result that this variant lacks.
  void skipOutput();

  struct Traced {
    std::string name;
    std::string mlir; ///< One `func.func`.
    std::string json; ///< Its entry in kernels.json.
  };
  struct OutputName {
    std::string name, meaning;
    bool squeezes;
  };
  Traced finish(std::vector<OutputName> outputNames);

private:
  struct Input {
    Parameter parameter;
    Values arguments; ///< Those of the `func.func` that hold it.
  };

  /// An input that is settled while tracing.
  struct Option {
    std::string name, meaning, value; ///< The value is empty for an array that is left out.
    std::vector<std::string> words;   ///< Empty for an array.
  };
  std::string optionsJson() const;

  // Each adds to the last input.
  Value argument(DType type, int rank);
  Value denseArgument(DType type, int rank);

  std::string name;
  std::vector<Input> inputs;
  std::vector<Option> options;
  std::vector<Parameter> outputs;
  std::vector<size_t> skipped; ///< Positions among the results' names.
  Values results;
};

/// The kernels that SDLC_EXPORT has registered, each as a function that traces it.
std::vector<KernelBuilder::Traced (*)()> &exportedKernels();

} // namespace sdlc::core
