#pragma once

#include <llvm/ADT/StringRef.h>

namespace sdlc::lowering {

/// Marks a kernel that will run on one node, and with no fixed s. The cost model then never chooses blocks of steps,
/// so only forms with a hoisted Gram matrix are worth their compile time.
constexpr llvm::StringLiteral kOnlyHoistAttribute = "sdl.only_hoist";

} // namespace sdlc::lowering
