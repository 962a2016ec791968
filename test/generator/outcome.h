#pragma once

#include "runtime/core/context.h"
#include "test/generator/arguments.h"

#include <functional>

namespace sdlc::generator {

constexpr int kRuns = 3;
constexpr int kSecondsBeforeHang = 60;

/// What one call of a program gave.
struct Outcome {
  struct Array {
    std::vector<int64_t> shape;
    std::vector<Range> block;          ///< Which part of the array the elements are.
    std::vector<long double> elements; ///< Wide enough for any int64.
  };
  std::vector<Array> outputs;
  std::string failure;
};

/// A traced program.
class Program {
public:
  using BlockOf = std::function<Range(size_t output, size_t axis, int64_t extent)>;

  Program(const std::string &folder, uint64_t seed);
  /// The symbol PREFIX + name in a library, to which the program has been compiled.
  void *symbol(void *library, const std::string &prefix) const;
  Outcome call(const std::function<rt::Schedule> &schedule, rt::Context &context, const Arguments &arguments,
               const BlockOf &blockOf = nullptr, void *library = nullptr) const;
  /// Calls the program in a library, on a GPU if it was compiled for one.
  Outcome callIn(void *library, rt::Context &context, const Arguments &arguments,
                 const BlockOf &blockOf = nullptr) const;

  /// The interpreter's outcomes, one for each run, pass to the ranks in a file.
  void saveExpected(const std::vector<Outcome> &outcomes) const;
  std::vector<Outcome> loadExpected() const;

  const uint64_t seed;
  const std::string name, path;

private:
  struct OutputType {
    rt::Element element;
    int rank;
  };
  std::vector<OutputType> types;
};

/// Empty if there is none. Checks may be reordered, so any two failures agree.
std::string difference(const Outcome &expected, const Outcome &actual);

} // namespace sdlc::generator
