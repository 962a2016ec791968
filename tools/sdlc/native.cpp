#include "tools/sdlc/native.h"

#include "configuration.h"
#include "runtime/api/architecture.h"
#include "runtime/core/error.h"
#include "runtime/program/ticker.h"
#include "tools/sdlc/installation.h"

#include <fstream>

namespace sdlc::tool {
namespace {

/// What `native` depends on: the first CPU's model and features.
std::vector<std::string> hostCpu() {
  std::vector<std::string> lines;
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line) && !line.empty();)
    for (const char *field : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU "})
      if (line.starts_with(field))
        lines.push_back(line);
  return lines;
}

/// The cached file for `key()`, which `make(path)` writes if there is none. The key is taken again afterwards, since a
/// tool that it covers may have been rebuilt meanwhile.
template <class Key, class Make> fs::path cached(Cache &cache, const char *file, const Key &key, const Make &make) {
  const Digest before = key();
  if (std::optional<fs::path> found = cache.find(before))
    return *found;
  const fs::path made = cache.scratch() / file;
  make(made.string());
  return key().hex() == before.hex() ? cache.store(before, made) : made;
}

} // namespace

NativeKernel::NativeKernel(const CompileOptions &options, Cache &cache, fs::path module, std::string name)
    : options(options), cache(cache), module(std::move(module)), name(std::move(name)) {}

Command NativeKernel::lowering() const {
  const Command command{installed("bin/sdlc-compile"), module, "--kernel", name, "--arch", options.arch};
  return options.checkFinite ? command + Command{"--check-finite"} : command;
}

std::string NativeKernel::emit(const std::string &stage) const {
  return require(lowering() + Command{"--after", stage}, options.verbose);
}

fs::path NativeKernel::object() const {
  const Command command = lowering();
  const auto key = [&] { return Digest().texts(command).contents(command[0]).contents(module).texts(hostCpu()); };
  return cached(cache, "kernel.o", key, [&](const std::string &output) {
    const program::Ticker ticker("compiling " + name);
    require(command + Command{"-o", output}, options.verbose);
  });
}

fs::path NativeKernel::loadable() const {
  const fs::path code = object();
  const auto key = [&] { return Digest().contents(code).contents(runtimeLibrary()).identity("/proc/self/exe"); };
  return cached(cache, "kernel.so", key,
                [&](const std::string &output) { link({"-shared", code, "-Wl,--exclude-libs,ALL"}, output); });
}

int NativeKernel::x86Level() const {
  if (options.arch == "native")
    return rt::hostX86Level();
  return options.arch.starts_with("x86-64-v") ? options.arch.back() - '0' : 0;
}

bool NativeKernel::isForeign() const { return (x86Level() > 0) != (rt::hostX86Level() > 0); }

std::string NativeKernel::runtimeLibrary() const {
  if (!isForeign())
    return installed("lib/libsdlc-runtime.a");
  if (options.arch != "aarch64")
    rt::fail("--arch {} needs a runtime for x86-64; build the kernel on such a machine", options.arch);
  const fs::path library = installedPath("lib/libsdlc-runtime-aarch64.a");
  if (!fs::exists(library))
    rt::fail("--arch aarch64 needs the runtime for AArch64; install g++-aarch64-linux-gnu, then run "
             "`cmake --build {} --target sdlc-runtime-aarch64`",
             installedPath("").string());
  return library;
}

Command NativeKernel::compiler() const {
  return isForeign() ? Command{configuration::kCompiler, "--target=aarch64-linux-gnu"}
                     : Command{configuration::kCompiler};
}

void NativeKernel::link(const Command &inputs, const std::string &output) const {
  // A cross toolchain lacks these libraries, so a foreign kernel that needs them gets them when its user links it.
  const Command libraries{"-lsleef", "-lhwy_contrib", "-lhwy"};
  const Command own = isForeign() ? Command{} : split(configuration::kSanitizerFlags, ';') + libraries;
  require(compiler() + split(configuration::kLinkerFlags, ';') + Command{"-Wl,--as-needed,--gc-sections"} + inputs +
              Command{runtimeLibrary(), "-lgomp", "-o", output} + own,
          options.verbose);
}

} // namespace sdlc::tool
