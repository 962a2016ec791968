#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace sdlc::lowering {

/// The CPU that code is generated for.
struct Target {
  std::string triple, cpu, features;
  int vectorBytes = 16;
  bool hasMasks = false; ///< Whether a masked store costs no more than a plain one.
  llvm::StringRef sleefSuffix;
  bool hasFma = true;

  /// From a value of `--arch`.
  static std::optional<Target> named(llvm::StringRef arch);
  /// What every machine of this one's kind runs: for the host of a GPU.
  static Target baseline();
};

} // namespace sdlc::lowering
