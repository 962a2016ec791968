#pragma once

#include "runtime/planner/machine.h"

#include <string>

namespace sdlc::rt {

/// Reads a machine file (docs/machines.md). What it leaves out keeps its default. An Error names the line and the key.
Machine readMachine(const std::string &path);

} // namespace sdlc::rt
