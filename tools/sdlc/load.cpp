#include "tools/sdlc/load.h"

#include "runtime/core/error.h"
#include "tools/sdlc-interp/interpret.h"
#include "tools/sdlc/installation.h"
#include "tools/sdlc/native.h"

#include <dlfcn.h>

namespace sdlc::tool {

/// The library stays loaded: exceptions and sparse layouts refer to its code.
template <class Function> static Function *functionIn(const std::string &library, const std::string &symbol) {
  void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *address = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr;
  if (address == nullptr)
    rt::fail("cannot load the kernel: {}", dlerror());
  return reinterpret_cast<Function *>(address);
}

std::function<rt::Schedule> load(const CompileOptions &options, Cache &cache, const fs::path &module,
                                 const std::string &name) {
  if (options.target == "interp") {
    auto *interpret = functionIn<decltype(sdlc_interpret)>(installed("lib/libsdlc-interp.so"), "sdlc_interpret");
    return [=, checkFinite = options.checkFinite](rt::Context *context, const rt::Slot *inputs, rt::Slot *outputs) {
      interpret(module.c_str(), name.c_str(), checkFinite, context, inputs, outputs);
    };
  }
  const NativeKernel kernel(options, cache, module, name);
  kernel.requireRunnable();
  return functionIn<rt::Schedule>(kernel.loadable(), "sdlc_schedule_" + name);
}

} // namespace sdlc::tool
