#include "runtime/api/architecture.h"

#include "runtime/api/status.h"

namespace sdlc::rt {

int hostX86Level() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4"))
    return 4;
  if (__builtin_cpu_supports("x86-64-v3"))
    return 3;
  return __builtin_cpu_supports("x86-64-v2") ? 2 : 1;
#else
  return 0;
#endif
}

void requireX86Level(const char *kernel, int level) {
  const int host = hostX86Level();
  if (level <= host)
    return;
  const std::string remedy =
      host >= 2 ? fmt::format("build it with --arch x86-64-v{}", host) : "sdlc needs at least x86-64-v2";
  throw StatusError(SDLC_INCOMPATIBLE, fmt::format("{} was built for x86-64-v{}, but this CPU runs only x86-64-v{}; {}",
                                                   kernel, level, host, remedy));
}

} // namespace sdlc::rt
