#include "tools/sdlc/build.h"

#include "configuration.h"
#include "runtime/core/error.h"
#include "tools/sdlc/c_source.h"
#include "tools/sdlc/installation.h"

namespace sdlc::tool {
namespace {

/// The functions of sdlc/runtime.h. A shared library exports these and the kernel's own, and nothing else.
constexpr const char *kInterface[] = {"sdlc_context_create",  "sdlc_context_destroy", "sdlc_last_error",
                                      "sdlc_last_statistics", "sdlc_sparse_create",   "sdlc_sparse_destroy",
                                      "sdlc_sparse_view"};

/// A kernel's name is often that of the user's own header or script, which `-o .` must not replace.
void refuseUsersFiles(const fs::path &folder, const std::string &name) {
  for (const auto &[file, mark] : {std::pair{name + ".h", kHeaderMark}, {name, "\177ELF"}})
    if (fs::is_regular_file(folder / file) && !readFile(folder / file).starts_with(mark))
      rt::fail("{} exists and was not made by sdlc build; move it, or choose another folder with -o",
               (folder / file).string());
}

class Builder {
public:
  Builder(const sdlc_kernel &kernel, const NativeKernel &code, const fs::path &folder, bool verbose)
      : kernel(kernel), name(kernel.name), code(code), folder(folder), work(folder), verbose(verbose) {}

  void makeAll(const fs::path &object) {
    writeFile(product(name + ".h"), headerSource(kernel));
    fs::copy_file(inSourceTree("runtime/include/sdlc/runtime.h"), product("sdlc/runtime.h"));
    fs::copy_file(configuration::kDlpackHeader, product("sdlc/dlpack/dlpack.h"));
    const Command objects{work / "sdlc_schedule.o", compileC("sdlc_glue", glueSource(kernel))};
    fs::copy_file(object, objects[0]);
    makeStaticLibrary(objects);
    makeSharedLibrary(objects);
    if (code.isForeign())
      fmt::print(stderr, "sdlc: built the libraries only; for the program, build on a machine of that architecture\n");
    else
      makeProgram(objects);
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

  std::string compileC(const std::string &stem, const std::string &text) const {
    const std::string source = work / (stem + ".c"), object = work / (stem + ".o");
    writeFile(source, text);
    require(code.compiler() + Command{"-x", "c", "-O1", "-fPIC", "-I", inSourceTree(""), "-I", work / "products", "-c",
                                      source, "-o", object},
            verbose);
    return object;
  }

  void makeStaticLibrary(const Command &objects) {
    const std::string library = product("lib" + name + ".a");
    fs::copy_file(code.runtimeLibrary(), library);
    require(Command{configuration::kArchiver, "qs", library} + objects, verbose);
  }

  void makeSharedLibrary(const Command &objects) {
    const std::string file = "lib" + name + ".so", exports = work / "exports";
    writeFile(exports, fmt::format("{{ global: sdlc_run_{}; {}; local: *; }};\n", name, fmt::join(kInterface, "; ")));
    Command flags{"-shared", "-Wl,-soname," + file, "-Xlinker", "--version-script=" + exports};
    for (const std::string symbol : kInterface)
      flags.push_back("-Wl,-u," + symbol);
    code.link(flags + objects, product(file));
  }

  void makeProgram(const Command &objects) {
    const Command own{compileC("sdlc_main", mainSource(kernel)), installed("lib/libsdlc-program.a"),
                      installed("lib/libsdlc-formats.a")};
    code.link(objects + own + split(configuration::kFormatsLibraries, ';'), product(name));
  }

  const sdlc_kernel &kernel;
  const std::string name;
  const NativeKernel &code;
  const fs::path folder;
  const Scratch work;
  const bool verbose;
  std::vector<fs::path> products;
};

} // namespace

void build(sdlc_kernel kernel, const NativeKernel &code, const fs::path &folder, bool verbose) {
  if (!isCName(kernel.name) || std::string_view(kernel.name) == "sdlc")
    rt::fail("the kernel's name '{}' cannot name a C function and its files; export a function with another name, of "
             "ASCII letters, digits and underscores",
             kernel.name);
  refuseUsersFiles(folder, kernel.name);
  // Whatever is slow or likely to fail comes before the folder is touched.
  code.runtimeLibrary();
  const fs::path object = code.object();
  kernel.x86_level = code.x86Level();
  std::error_code error;
  if (fs::create_directories(folder, error); error)
    rt::fail("-o {}: {}", folder.string(), error.message());
  Builder builder(kernel, code, folder, verbose);
  builder.makeAll(object);
  builder.publish();
}

} // namespace sdlc::tool
