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

/// For ranks that all end with this failure. If `launch` started them, they tell it so and get 0 to exit with: mpirun
/// may take two seconds over any other status.
int handOverStatus(int status);

/// Runs an MPI program to its end on `ranks` ranks; with 0 or 1, as one child of this process. Signals that would end
/// or stop this process reach it. If it fails, this throws its ExitStatus. Its own messages start with `name`.
void launch(const std::string &name, std::vector<std::string> command, int ranks, bool verbose);

} // namespace sdlc::program
