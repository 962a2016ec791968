#include "runtime/program/launcher.h"
#include "runtime/program/run.h"

int sdlc_program_main(const sdlc_kernel *kernel, int argc, char **argv) {
  using namespace sdlc;
  return program::exitStatusOf(kernel->name, [&] {
    program::RunOptions options;
    if (const std::optional<std::string> help = options.parse(*kernel, argc, argv))
      return fmt::print("{}", *help);
    if (options.ranks > 1 || !options.splits.empty())
      rt::fail("this program runs on one rank; for --ranks and --split, build it with `sdlc build --mpi`");
    if (options.ranks == 0 && program::launchedRanks() > 1 && program::isFirstLaunched())
      fmt::print(stderr,
                 "{}: warning: it was built without --mpi, so each of the {} processes does all the work and writes "
                 "all the results; if that is meant, add --ranks 1\n",
                 kernel->name, program::launchedRanks());
    program::run(*kernel, options, [&] { return reinterpret_cast<rt::Schedule *>(kernel->schedule); });
  });
}
