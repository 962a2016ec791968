#include "lowering/emit/target.h"

#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/Triple.h>

namespace sdlc::lowering {
namespace {

Target host() {
  const llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  const char *level = llvm::Triple(llvm::sys::getProcessTriple()).isAArch64() ? "aarch64"
                      : present.lookup("avx512vl") && present.lookup("avx512bw") && present.lookup("avx512dq")
                          ? "x86-64-v4"
                      : present.lookup("avx2") && present.lookup("fma") ? "x86-64-v3"
                                                                        : "x86-64-v2";
  Target target = *Target::named(level);
  llvm::SubtargetFeatures features;
  for (const auto &feature : present)
    features.AddFeature(feature.first(), feature.second);
  target.features = features.getString();
  if (const llvm::StringRef cpu = llvm::sys::getHostCPUName(); cpu != "generic")
    target.cpu = cpu;
  return target;
}

} // namespace

std::optional<Target> Target::named(llvm::StringRef arch) {
  const std::string x86 = "x86_64-unknown-linux-gnu";
  if (arch == "native")
    return host();
  if (arch == "x86-64-v2")
    return Target{x86, arch.str(), "", 16, false, "sse4", false};
  if (arch == "x86-64-v3")
    return Target{x86, arch.str(), "", 32, false, "avx2"};
  if (arch == "x86-64-v4")
    return Target{x86, arch.str(), "", 64, true, "avx512f"};
  if (arch == "aarch64")
    return Target{"aarch64-unknown-linux-gnu", "generic", "+neon", 16, false, "advsimd"};
  return std::nullopt;
}

Target Target::baseline() {
  return *named(llvm::Triple(llvm::sys::getProcessTriple()).isX86() ? "x86-64-v2" : "aarch64");
}

} // namespace sdlc::lowering
