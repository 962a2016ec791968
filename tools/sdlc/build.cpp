#include "tools/sdlc/build.h"

#include "configuration.h"
#include "runtime/core/error.h"
#include "tools/sdlc/c_source.h"
#include "tools/sdlc/installation.h"

namespace sdlc::tool {
namespace {

/// The functions of the headers in sdlc/. A shared library exports these and the kernel's own, and nothing else.
constexpr const char *kInterface =
    "sdlc_context_create sdlc_context_destroy sdlc_set_option sdlc_set_stream sdlc_last_error sdlc_last_gpu_counters "
    "sdlc_last_statistics sdlc_last_counters sdlc_sparse_create sdlc_sparse_destroy sdlc_sparse_view";
constexpr const char *kMpiInterface =
    "sdlc_mpi_attach sdlc_mpi_attach_fortran sdlc_mpi_sparse_create sdlc_mpi_sparse_rows";

/// A kernel's name is often that of the user's own header or script, which `-o .` must not replace.
void refuseUsersFiles(const fs::path &folder, const std::string &name) {
  for (const auto &[file, mark] : {std::pair{name + ".h", kHeaderMark}, {name, "\177ELF"}})
    if (fs::is_regular_file(folder / file) && !readFile(folder / file).starts_with(mark))
      rt::fail("{} exists and was not made by sdlc build; move it, or choose another folder with -o",
               (folder / file).string());
}

class Builder {
public:
  Builder(const sdlc_kernel &kernel, const NativeKernel &code, const fs::path &folder, const CompileOptions &options)
      : kernel(kernel), name(kernel.name), code(code), folder(folder), work(folder), options(options) {}

  void makeAll(const fs::path &object) {
    writeFile(product(name + ".h"), headerSource(kernel, options.mpi));
    fs::copy_file(inSourceTree("runtime/include/sdlc/runtime.h"), product("sdlc/runtime.h"));
    if (options.mpi)
      for (const std::string header : {"sdlc/blocks.h", "sdlc/communicator.h"})
        fs::copy_file(inSourceTree("runtime/include/" + header), product(header));
    fs::copy_file(configuration::kDlpackHeader, product("sdlc/dlpack/dlpack.h"));
    const Command objects{work / "sdlc_schedule.o", code.glue(kernel, work)};
    fs::copy_file(object, objects[0]);
    makeStaticLibrary(objects);
    makeSharedLibrary(objects);
    if (code.isForeign())
      fmt::print(stderr, "sdlc: built the libraries only; for the program, build on a machine of that architecture\n");
    else
      fs::copy_file(code.program(kernel), product(name));
    if (options.smpi)
      code.linkSimulated(kernel, product(name + ".smpi"));
  }

  void publish() const {
    for (const fs::path &file : products) {
      if (fs::is_directory(folder / file))
        rt::fail("{} is a folder; remove it, or choose another with -o", (folder / file).string());
      fs::create_directories((folder / file).parent_path());
    }
    for (const fs::path &file : products)
      fs::rename(work / ("products" / file), folder / file);
  }

private:
  /// Where to write a file that is to appear in the folder.
  std::string product(const fs::path &file) {
    products.push_back(file);
    const fs::path draft = work / ("products" / file);
    fs::create_directories(draft.parent_path());
    return draft;
  }

  void makeStaticLibrary(const Command &objects) {
    const std::string library = product("lib" + name + ".a");
    fs::copy_file(code.runtimeLibrary(), library);
    // Only LLVM's archiver can add the members of other archives.
    require(options.isGpu() ? Command{configuration::kLlvmArchiver, "qsL", library} + objects + code.gpuLibraries()
                            : Command{configuration::kArchiver, "qs", library} + objects,
            options.verbose);
  }

  void makeSharedLibrary(const Command &objects) {
    const std::string file = "lib" + name + ".so", exports = work / "exports";
    Command symbols = split(kInterface, ' ') + Command{"sdlc_run_" + name};
    Command flags{"-shared", "-Wl,-soname," + file, "-Xlinker", "--version-script=" + exports};
    if (options.mpi) {
      symbols = symbols + split(kMpiInterface, ' ') + Command{"sdlc_mpi_run_" + name};
      flags.emplace_back("-Wl,-z,nodelete"); // If it starts MPI, it finalises that when the process exits.
    }
    writeFile(exports, fmt::format("{{ global: {}; local: *; }};\n", fmt::join(symbols, "; ")));
    for (const std::string &symbol : symbols)
      flags.push_back("-Wl,-u," + symbol);
    code.link(flags + objects, product(file));
  }

  const sdlc_kernel &kernel;
  const std::string name;
  const NativeKernel &code;
  const fs::path folder;
  const Scratch work;
  const CompileOptions &options;
  std::vector<fs::path> products;
};

} // namespace

void build(const sdlc_kernel &kernel, const NativeKernel &code, const fs::path &folder, const CompileOptions &options) {
  if (!isCName(kernel.name) || std::string_view(kernel.name) == "sdlc")
    rt::fail("the kernel's name '{}' cannot name a C function and its files; export a function with another name, of "
             "ASCII letters, digits and underscores",
             kernel.name);
  refuseUsersFiles(folder, kernel.name);
  // Whatever is slow or likely to fail comes before the folder is touched.
  code.runtimeLibrary();
  const fs::path object = code.object();
  std::error_code error;
  if (fs::create_directories(folder, error); error)
    rt::fail("-o {}: {}", folder.string(), error.message());
  Builder builder(kernel, code, folder, options);
  builder.makeAll(object);
  builder.publish();
}

} // namespace sdlc::tool
