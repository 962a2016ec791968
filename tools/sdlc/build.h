#pragma once

#include "runtime/api/kernel.h"
#include "tools/sdlc/native.h"

namespace sdlc::tool {

/// Writes a kernel's header, libraries and program into `folder`. A failure leaves older files as they were.
void build(const sdlc_kernel &kernel, const NativeKernel &code, const fs::path &folder, const CompileOptions &options);

} // namespace sdlc::tool
