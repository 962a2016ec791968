#pragma once

#include "runtime/api/kernel.h"
#include "tools/sdlc/trace.h"

namespace sdlc::tool {

/// One traced kernel on its way to machine code.
class NativeKernel {
public:
  NativeKernel(const CompileOptions &options, Cache &cache, fs::path module, std::string name);

  /// The IR or assembly after a stage.
  std::string emit(const std::string &stage) const;
  fs::path object() const;
  /// A shared library with the runtime in it, which exports the kernel's schedule.
  fs::path loadable() const;

  /// The kernel's program, which takes the inputs and options of a run.
  fs::path program(const sdlc_kernel &kernel) const;
  /// Links the same program for SimGrid's `smpirun`.
  void linkSimulated(const sdlc_kernel &kernel, const std::string &output) const;
  /// Compiles what C callers and the program call, in `work`, and returns the object file.
  std::string glue(const sdlc_kernel &kernel, const Scratch &work) const;

  /// Refuses code that this machine cannot run.
  void requireRunnable() const;
  /// The N of x86-64-vN that the code needs, or 0.
  int x86Level() const;
  /// Whether the code is for another instruction set than this machine's.
  bool isForeign() const;
  std::string runtimeLibrary() const;
  /// The archives that code for a GPU links too; none for the CPU.
  Command gpuLibraries() const;
  /// The compiler for the kernel's instruction set.
  Command compiler() const;
  /// Links `inputs` with the runtime and what that needs.
  void link(const Command &inputs, const std::string &output) const;

private:
  Command lowering() const;
  /// Adds what the options decide.
  sdlc_kernel described(sdlc_kernel kernel) const;
  std::string compileC(const std::string &text, const std::string &stem) const;

  const CompileOptions &options;
  Cache &cache;
  fs::path module;
  std::string name;
  mutable bool remarked = false;
};

} // namespace sdlc::tool
