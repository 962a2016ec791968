// Operators cannot take a std::source_location, so lines come from return addresses and debug information.

#include "tracer.h"

#include <backtrace.h>

#include <algorithm>
#include <unordered_set>

namespace sdlc::core {
namespace {

bool isUserFile(std::string_view file) {
  constexpr std::string_view kLibraryPaths[] = {"include/sdlc/", "frontend/src/", "frontend/library/", "include/c++/"};
  return std::none_of(std::begin(kLibraryPaths), std::end(kLibraryPaths),
                      [&](std::string_view path) { return file.find(path) != std::string_view::npos; });
}

void ignoreError(void *, const char *, int) {}

class Unwinder : public Untracked {
public:
  Location find() {
    found = {};
    backtrace_simple(
        state, 0, [](void *self, uintptr_t pc) -> int { return static_cast<Unwinder *>(self)->visit(pc); }, ignoreError,
        this);
    return found;
  }

private:
  bool visit(uintptr_t pc) {
    auto [entry, isNew] = byAddress.try_emplace(pc);
    if (isNew) {
      auto onLine = [](void *self, uintptr_t, const char *file, int line, const char *) -> int {
        if (!file || !isUserFile(file))
          return 0;
        auto &unwinder = *static_cast<Unwinder *>(self);
        unwinder.found = {
            unwinder.files.emplace(file + (std::string_view(file).starts_with("./") ? 2 : 0)).first->c_str(), line};
        return 1;
      };
      backtrace_pcinfo(state, pc, onLine, ignoreError, this);
      entry->second = found;
    }
    found = entry->second;
    return *found.file != 0;
  }

  backtrace_state *state = backtrace_create_state(nullptr, 0, ignoreError, nullptr);
  std::unordered_map<uintptr_t, Location> byAddress;
  std::unordered_set<std::string> files;
  Location found;
};

} // namespace

Location userLocation(Location fallback) {
  static auto *unwinder = new Unwinder;
  Location location = unwinder->find();
  return *location.file ? location : fallback;
}

} // namespace sdlc::core
