#pragma once

#include "runtime/gpu/session.h"

#include <map>
#include <vector>

namespace sdlc::rt::gpu {

/// The binaries of an image that a chip can run, best first: its machine code, and then PTX for the driver to compile.
std::vector<const Binary *> binariesFor(const Image &image, std::string_view chip);

/// The images that a GPU has loaded, each when first used.
class Modules {
public:
  struct Kernel {
    driver::Function function = nullptr;
    int64_t residentBlocks = 0;
  };

  explicit Modules(const Session &session) : session(session) {}
  void load(const Image &image) { loaded(image); }
  const Kernel &kernel(const Image &image, const char *name);

private:
  struct Loaded {
    Session::Owned<driver::Module> module;
    std::map<std::string, Kernel, std::less<>> kernels;
  };
  Loaded &loaded(const Image &image);

  const Session &session;
  std::map<const Image *, Loaded> images;
};

} // namespace sdlc::rt::gpu
