#pragma once

#include "runtime/program/parameters.h"

namespace sdlc::program {

/// Which word of the command line gives each of a kernel's inputs.
class Inputs {
public:
  /// Refuses unknown, repeated and missing inputs, bad numbers and absent files. It reads no file.
  Inputs(const sdlc_kernel &kernel, std::span<const std::string> words);

  /// One array for each input.
  std::vector<formats::Array> read(rt::Team &team) const;

private:
  struct File {
    Assignment word;
    std::vector<size_t> positions;
  };
  void assign(const Assignment &word, const std::vector<size_t> &positions);

  const sdlc_kernel &kernel;
  std::vector<formats::Array> scalars; ///< By position; those typed as numbers.
  std::vector<File> files;
};

} // namespace sdlc::program
