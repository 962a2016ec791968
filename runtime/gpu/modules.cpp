#include "runtime/gpu/modules.h"

#include "runtime/core/error.h"
#include "runtime/gpu/workspace.h"

#include <algorithm>
#include <charconv>

namespace sdlc::rt::gpu {
namespace {

constexpr const char *kTargets[] = {"cuda", "hip", "cuda-sim", "hip-sim"};
constexpr int kOldestNvidiaChip = 80;

/// The compute capability, times ten, in a name with this prefix; or 0.
int capabilityOf(std::string_view chip, std::string_view prefix) {
  int capability = 0;
  if (chip.starts_with(prefix))
    std::from_chars(chip.begin() + prefix.size(), chip.end(), capability);
  return capability;
}

/// Higher is better, and 0 cannot run. A cubin runs on later minor versions of its major one, and PTX on all later
/// ones.
int suitability(std::string_view binary, std::string_view chip) {
  constexpr int kMachineCode = 10'000;
  if (binary == chip)
    return 2 * kMachineCode;
  const int own = capabilityOf(chip, "sm_"), cubin = capabilityOf(binary, "sm_"),
            ptx = capabilityOf(binary, "compute_");
  if (cubin > 0 && cubin / 10 == own / 10 && cubin <= own)
    return kMachineCode + cubin;
  return ptx <= own ? ptx : 0;
}

[[noreturn]] void refuseChip(const Image &image, const Properties &gpu) {
  std::vector<std::string_view> chips;
  for (const Binary &binary : std::span(image.binaries, image.count))
    chips.emplace_back(binary.chip);
  const bool isSupported = isAmd(gpu.platform) ? gpu.chip == "gfx90a" || gpu.chip == "gfx942"
                                               : capabilityOf(gpu.chip, "sm_") >= kOldestNvidiaChip;
  fail("GPU {} ({}) is {}, but this code was built for {}; {}", gpu.number, gpu.name, gpu.chip, fmt::join(chips, ", "),
       isSupported           ? "build it without --arch"
       : isAmd(gpu.platform) ? "sdlc supports gfx90a and gfx942"
                             : "sdlc needs sm_80 or later");
}

} // namespace

std::vector<const Binary *> binariesFor(const Image &image, std::string_view chip) {
  std::vector<const Binary *> binaries;
  for (const Binary &binary : std::span(image.binaries, image.count))
    if (suitability(binary.chip, chip) > 0)
      binaries.push_back(&binary);
  std::ranges::sort(binaries, std::greater(), [&](const Binary *binary) { return suitability(binary->chip, chip); });
  return binaries;
}

Modules::Loaded &Modules::loaded(const Image &image) {
  if (const auto found = images.find(&image); found != images.end())
    return found->second;
  const Properties &gpu = session.properties;
  if (image.platform != gpu.platform)
    fail("this program links the static libraries of kernels for {} and for {}; use their shared libraries",
         kTargets[static_cast<int>(image.platform)], kTargets[static_cast<int>(gpu.platform)]);
  const std::vector<const Binary *> binaries = binariesFor(image, gpu.chip);
  if (binaries.empty())
    refuseChip(image, gpu);
  // A driver that is older than the ptxas that made a cubin may refuse that, and still compile the PTX.
  std::string failures;
  for (const Binary *binary : binaries) {
    driver::Module module = nullptr;
    const driver::Status status = session.driver.loadModule(&module, binary->bytes);
    if (session.driver.succeeds(status))
      return images[&image] = {session.own(module, session.driver.unloadModule)};
    failures += fmt::format("\n  {}: {}", binary->chip, session.driver.describe(status));
  }
  fail("the driver of GPU {} ({}, {}) cannot load this code; it may be too old:{}", gpu.number, gpu.name, gpu.chip,
       failures);
}

const Modules::Kernel &Modules::kernel(const Image &image, const char *name) {
  auto &[module, kernels] = loaded(image);
  if (const auto found = kernels.find(std::string_view(name)); found != kernels.end())
    return found->second;
  const driver::Driver &driver = session.driver;
  driver::Function function = nullptr;
  driver.check(driver.getFunction(&function, module.get(), name), fmt::format("find the kernel {}", name).c_str());
  int blocks = 0;
  driver.check(driver.occupancy(&blocks, function, kBlockThreads, 0), "read a kernel's occupancy");
  if (blocks < 1)
    fail("the kernel {} needs more registers or shared memory than {} has", name, session.properties.name);
  return kernels[name] = {function, int64_t{blocks} * session.properties.multiprocessors};
}

} // namespace sdlc::rt::gpu
