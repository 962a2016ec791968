#pragma once

#include "runtime/api/invoke.h"
#include "runtime/program/command_line.h"

namespace sdlc::program {

/// The options that `sdlc run` and built programs share.
struct RunOptions {
  void declare(CommandLine &line);

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string outputFolder;
  std::string stats;
  int threads = 0;
  int repeat = 1;
};

/// Reads the inputs, calls the kernel, and saves or summarises its results. `load` provides the code, and is called
/// only once the command line is known to fit the kernel.
void run(const sdlc_kernel &kernel, const RunOptions &options,
         const std::function<std::function<rt::Schedule>()> &load);

} // namespace sdlc::program
