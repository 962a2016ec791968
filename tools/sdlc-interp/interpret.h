#pragma once

#include "runtime/core/context.h"

/// Interprets the function `kernel` of a traced module, with the conventions of rt::Schedule. This is all that
/// libsdlc-interp.so exports, so a program can load it on demand and link no LLVM itself.
extern "C" [[gnu::visibility("default")]] void sdlc_interpret(const char *mlirPath, const char *kernel,
                                                              bool checkFinite, sdlc::rt::Context *context,
                                                              const sdlc::rt::Slot *inputs, sdlc::rt::Slot *outputs);
