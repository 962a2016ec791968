#pragma once

#include "runtime/program/parameters.h"

#include <functional>

namespace sdlc::program {

/// Puts the argument's name before the message of any failure.
void asArgument(const std::string &name, const std::function<void()> &body);

/// Which word of the command line gives each of a kernel's inputs.
class Inputs {
public:
  /// Refuses unknown, repeated and missing inputs, bad numbers and absent files. It reads no file.
  Inputs(const sdlc_kernel &kernel, std::span<const std::string> words);

  /// Gets a file's name and selection, and the kinds and positions of the inputs that it gives.
  using Reader = std::function<void(const std::string &, std::span<const formats::Wanted>, std::span<const size_t>)>;
  void forEachFile(const Reader &read) const;

  std::vector<formats::Array> typed; ///< By position; the scalars and vectors that were typed as numbers.

private:
  struct File {
    Assignment word;
    std::vector<size_t> positions;
  };
  void assign(const Assignment &word, const std::vector<size_t> &positions);

  const sdlc_kernel &kernel;
  std::vector<File> files;
};

} // namespace sdlc::program
