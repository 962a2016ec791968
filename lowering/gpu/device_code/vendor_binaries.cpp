// Cubins and PTX from ptxas, and AMD's code objects from lld.
#include "lowering/gpu/device_code/steps.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

using namespace llvm;

namespace sdlc::lowering {
namespace {

/// Runs `TOOL OPTIONS... INPUT -o OUTPUT` in the background, on files in a folder of its own.
class Job {
public:
  struct Result {
    std::string output, messages;
  };

  Job(const std::string &tool, ArrayRef<StringRef> options, StringRef input) : tool(tool) {
    if (const std::error_code error = sys::fs::createUniqueDirectory("sdlc-device", folder)) {
      failure = "cannot make a temporary folder: " + error.message();
      return;
    }
    const std::string from = path("input"), to = path("output"), log = path("messages");
    if (Error error = writeToOutput(from, [&](raw_ostream &file) { return file << input, Error::success(); })) {
      failure = toString(std::move(error));
      return;
    }
    SmallVector<StringRef> words{tool, from, "-o", to};
    append_range(words, options);
    process = sys::ExecuteNoWait(tool, words, std::nullopt, {StringRef(), StringRef(log), StringRef(log)}, 0, &failure);
  }
  Job(const Job &) = delete;
  ~Job() {
    wait();
    if (!folder.empty())
      (void)sys::fs::remove_directories(folder); // NOLINT(bugprone-unused-return-value)
  }

  Expected<Result> finish() {
    if (!wait())
      return createStringError(tool + " failed: " + failure + read("messages"));
    return Result{read("output"), read("messages")};
  }

private:
  std::string path(StringRef name) const { return (folder + "/" + name).str(); }
  std::string read(StringRef name) const {
    const auto file = MemoryBuffer::getFile(path(name));
    return file ? (*file)->getBuffer().str() : "";
  }
  bool wait() {
    const sys::ProcessInfo started = std::exchange(process, {});
    return started.Pid != sys::ProcessInfo::InvalidPid && sys::Wait(started, std::nullopt, &failure).ReturnCode == 0;
  }

  std::string tool, failure;
  SmallString<64> folder;
  sys::ProcessInfo process;
};

/// From the messages of `ptxas -v`, in which the functions that a kernel calls follow it.
std::vector<KernelResources> nvidiaResources(StringRef messages) {
  SmallVector<StringRef> kernels;
  messages.split(kernels, "Compiling entry function '");
  std::vector<KernelResources> resources;
  for (StringRef text : drop_begin(kernels)) {
    auto sum = [&](const char *unit) {
      const Regex pattern(std::string("([0-9]+) ") + unit + "(.*)");
      uint64_t total = 0;
      for (SmallVector<StringRef> match{"", "", text}; pattern.match(match[2], &match);)
        total += std::stoull(match[1].str());
      return total;
    };
    resources.push_back({text.split('\'').first.str(), sum("registers"), sum("bytes spill stores"),
                         sum("bytes stack frame"), sum("bytes smem")});
  }
  return resources;
}

/// From the note that tells the driver about the kernels. Scalar registers spill into vector ones, not into memory.
std::vector<KernelResources> amdResources(StringRef codeObject) {
  const auto file = cantFail(object::ObjectFile::createELFObjectFile({codeObject, "code object"}));
  constexpr size_t kNoteHeader = 12 + sizeof("AMDGPU\0");
  msgpack::Document note;
  for (const object::SectionRef &section : file->sections())
    if (cantFail(section.getName()) == ".note")
      note.readFromBlob(cantFail(section.getContents()).drop_front(kNoteHeader), false);
  std::vector<KernelResources> resources;
  for (msgpack::DocNode &node : note.getRoot().getMap(true)["amdhsa.kernels"].getArray(true)) {
    msgpack::MapDocNode &kernel = node.getMap();
    resources.push_back({kernel[".name"].getString().str(), kernel[".vgpr_count"].getUInt(),
                         4 * kernel[".vgpr_spill_count"].getUInt(), kernel[".private_segment_fixed_size"].getUInt(),
                         kernel[".group_segment_fixed_size"].getUInt()});
  }
  return resources;
}

Expected<std::vector<VendorBinary>> compileOnce(const Module &optimized, const GpuTarget &target) {
  Expected<std::string> tool = findVendorFile(target.isAmd() ? VendorFile::Lld : VendorFile::Ptxas);
  if (!tool)
    return tool.takeError();
  std::vector<std::unique_ptr<Job>> jobs;
  std::string code;
  for (const std::string &chip : target.chips) {
    // PTX for the first chip serves them all.
    if (target.isAmd() || code.empty()) {
      const auto type = target.isAmd() ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
      if (Error error = generateCode(*CloneModule(optimized), *deviceMachine(target, chip), type).moveInto(code))
        return error;
    }
    const SmallVector<StringRef> options = target.isAmd() ? SmallVector<StringRef>{"-shared", "--no-undefined"}
                                                          : SmallVector<StringRef>{"-v", "-arch", chip};
    jobs.push_back(std::make_unique<Job>(*tool, options, code));
  }
  std::vector<VendorBinary> binaries;
  for (const auto &[chip, job] : zip(target.chips, jobs)) {
    Expected<Job::Result> result = job->finish();
    if (!result)
      return result.takeError();
    binaries.push_back(
        {chip, result->output, target.isAmd() ? amdResources(result->output) : nvidiaResources(result->messages)});
  }
  if (!target.isAmd())
    binaries.push_back({"compute_" + target.chips.front().substr(3), code});
  return binaries;
}

} // namespace

/// A multiprocessor hides the latency of memory better the more blocks it holds, but each then gets fewer registers.
/// Left alone, ptxas spills to gain blocks. So each kernel starts with room for several, and one that spills on any
/// chip is compiled again with room for as many as would leave registers for what it spilled.
Expected<std::vector<VendorBinary>> compileForChips(Module &optimized, const GpuTarget &target) {
  constexpr uint64_t kMostBlocks = 4;
  // A block has one wavefront on each of a compute unit's four execution units.
  const char *bound = target.isAmd() ? "amdgpu-waves-per-eu" : "nvvm.minctasm";
  const uint64_t registersForOneBlock = target.isAmd() ? 512 : 256;
  std::map<std::string, uint64_t> blocks;
  for (const Function &function : optimized)
    if (function.hasKernelCallingConv())
      blocks[function.getName().str()] = kMostBlocks;
  for (;;) {
    for (const auto &[name, count] : blocks)
      optimized.getFunction(name)->addFnAttr(bound, std::to_string(count));
    Expected<std::vector<VendorBinary>> binaries = compileOnce(optimized, target);
    if (!binaries)
      return binaries;
    const std::map<std::string, uint64_t> tried = blocks;
    for (const VendorBinary &binary : *binaries)
      for (const KernelResources &kernel : binary.kernels)
        if (kernel.spilledBytes > 0) {
          const uint64_t needed = kernel.registers + std::min(kernel.spilledBytes, kernel.stackBytes) / 4;
          uint64_t &count = blocks[kernel.name];
          count = std::max<uint64_t>(1, std::min({count, tried.at(kernel.name) - 1, registersForOneBlock / needed}));
        }
    if (blocks == tried)
      return binaries;
  }
}

} // namespace sdlc::lowering
