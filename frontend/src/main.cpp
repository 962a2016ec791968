// The program that a user's file becomes: `TRACER OUTDIR` writes OUTDIR/kernels.mlir and OUTDIR/kernels.json.

#include "host_state.h"
#include "sdlc/core/kernel.h"

#include <fstream>
#include <set>

using namespace sdlc::core;

void *operator new(size_t bytes) {
  // Whole words, because HostStateWatch reads those.
  void *block = Untracked::allocate(std::max(bytes, (bytes + 8) / 8 * 8));
  noteAllocation(block, bytes);
  return block;
}

void *operator new(size_t bytes, const std::nothrow_t &) noexcept try { return operator new(bytes); } catch (...) {
  return nullptr;
}

void operator delete(void *block) noexcept {
  noteRelease(block);
  std::free(block);
}

void operator delete(void *block, size_t) noexcept { operator delete(block); }

static void save(const std::string &path, const std::string &text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush())
    failAt({}, "cannot write " + path);
}

int main(int argc, char **argv) try {
  if (argc != 2)
    failAt({}, "usage: TRACER OUTDIR");
  if (exportedKernels().empty())
    failAt({}, R"(the file exports no kernel; add a line such as SDLC_EXPORT(f, inputs("x"), outputs("y"));)");
  std::string mlir, json;
  std::set<std::string> names;
  for (auto *trace : exportedKernels()) {
    KernelBuilder::Traced kernel = trace();
    if (!names.insert(kernel.name).second)
      failAt({}, "two kernels are exported as " + kernel.name + "; wrap one in a function with another name");
    mlir += kernel.mlir;
    json += (json.empty() ? "" : ",") + kernel.json;
  }
  save(std::string(argv[1]) + "/kernels.mlir", mlir);
  save(std::string(argv[1]) + "/kernels.json", R"({"kernels":[)" + json + "]}\n");
  return 0;
} catch (const std::exception &error) {
  failAt(tracer().regions.empty() ? Location() : tracer().regions.back()->location,
         std::string("the kernel threw a C++ exception while it was traced: ") + error.what());
}
