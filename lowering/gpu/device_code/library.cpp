#include "lowering/gpu/device_code/library.h"

#define SDLC_EMBED(vendor)                                                                                             \
  asm(".pushsection .rodata\n.balign 8\n" #vendor "Begin: .incbin \"" SDLC_LIBRARY_FOLDER "/library." #vendor          \
      ".bc\"\n" #vendor "End:\n.popsection");                                                                          \
  extern "C" [[gnu::visibility("hidden")]] const char vendor##Begin[], vendor##End[];
SDLC_EMBED(nvptx)
SDLC_EMBED(amdgcn)

std::string_view sdlc::lowering::deviceLibrary(bool amd) {
  return amd ? std::string_view(amdgcnBegin, amdgcnEnd) : std::string_view(nvptxBegin, nvptxEnd);
}
