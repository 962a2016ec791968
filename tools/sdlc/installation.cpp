#include "tools/sdlc/installation.h"

#include "configuration.h"
#include "runtime/core/error.h"

namespace sdlc::tool {

fs::path installedPath(const fs::path &relative) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

std::string installed(const fs::path &relative) {
  const fs::path path = installedPath(relative);
  if (!fs::exists(path))
    rt::fail("{} is missing; build it with `cmake --build {}`", path.string(), installedPath("").string());
  return path;
}

std::string inSourceTree(const fs::path &relative) { return configuration::kSourceFolder / relative; }

Command ownLinker() { return Command{configuration::kCompiler} + split(configuration::kLinkerFlags, ';'); }

} // namespace sdlc::tool
