#pragma once

#include <cstdint>
#include <string>

namespace sdlc::generator {

inline std::string kernelName(uint64_t seed) { return "p" + std::to_string(seed); }

/// The IR of a seed's program, traced through the front end. The low 16 bits of `omitted` leave out statements, and
/// the others results.
std::string traceProgram(uint64_t seed, uint32_t omitted);

enum class Verdict { Agree, Differ, RefusedByBoth };

/// Runs the program in `folder` on the interpreter and as compiled into `library`, and prints any difference. It is
/// RefusedByBoth if both targets fail one of its checks on some run, so that less was compared.
Verdict compareTargets(const std::string &folder, uint64_t seed, void *library);

/// Saves the interpreter's outcomes for program-generator-ranks. Returns the verdict if the ranks agree with them.
Verdict saveExpected(const std::string &folder, uint64_t seed);

} // namespace sdlc::generator
