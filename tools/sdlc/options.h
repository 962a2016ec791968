#pragma once

#include "tools/sdlc/process.h"

namespace sdlc::tool {

/// How a source file becomes code: what `run`, `build` and `emit` share.
struct CompileOptions {
  std::string source;
  std::vector<std::string> includeFolders;
  std::vector<std::string> definitions;
  std::string kernel;
  std::string target = "cpu";
  std::string arch = "native";
  bool checkFinite = false;
  bool verbose = false;
};

} // namespace sdlc::tool
