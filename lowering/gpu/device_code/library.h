#pragma once

#include <string_view>

namespace sdlc::lowering {

/// The bitcode of the functions `sdlc_device_*`. It is empty unless Clang built sdlc.
std::string_view deviceLibrary(bool amd);

} // namespace sdlc::lowering
