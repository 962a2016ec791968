#pragma once

#include <string>
#include <vector>

namespace sdlc::program {

/// How many processes mpirun or srun started along with this one, or 0 if neither did.
int launchedRanks();
/// Whether this is the first of them.
bool isFirstLaunched();

/// For a program that no launcher has started, before it initialises MPI: makes that quick.
void prepareToRunAlone();

/// Runs an MPI program to its end on `ranks` ranks; with 0 or 1, as one child of this process. Signals that would end
/// or stop this process reach it. If it fails, this throws its ExitStatus.
void launch(std::vector<std::string> command, int ranks, bool verbose);

} // namespace sdlc::program
