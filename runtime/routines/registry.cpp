#include "runtime/routines/registry.h"

#define SDLC_ROUTINE(name) extern "C" sdlc::rt::Routine sdlc_routine_##name;
#include "runtime/routines/routines.def"
#undef SDLC_ROUTINE

namespace sdlc::rt {

Routine *findRoutine(std::string_view name) {
#define SDLC_ROUTINE(routine)                                                                                          \
  if (name == #routine)                                                                                                \
    return sdlc_routine_##routine;
#include "runtime/routines/routines.def"
#undef SDLC_ROUTINE
  return nullptr;
}

} // namespace sdlc::rt
