#pragma once

// Which variant of a kernel a command line asks for: see <sdlc/variants.h>.

#include "runtime/program/command_line.h"
#include "tools/sdlc/options.h"
#include "tools/sdlc/signature.h"

namespace sdlc::tool {

/// The macro that tells each `Stored<"NAME">` of the source file how that input is stored, if it has any.
Command storedTypes(const CompileOptions &options);

bool hasVariants(const Signatures &signatures);

/// The tracer's words for the variant, given the default one. They are empty if that is the one.
Command variantOf(const sdlc_kernel &kernel, const CompileOptions &options);

/// For a command that runs nothing: refuses the inputs that have no bearing on the code.
void refuseRunTimeInputs(const program::CommandLine &line, const Signatures &signatures, const CompileOptions &options);

} // namespace sdlc::tool
