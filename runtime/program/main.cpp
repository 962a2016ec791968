#include "runtime/program/parameters.h"
#include "runtime/program/run.h"

int sdlc_program_main(const sdlc_kernel *kernel, int argc, char **argv) {
  using namespace sdlc;
  return program::exitStatusOf(kernel->name, [&] {
    program::CommandLine line(argv[0], "NAME=VALUE|FILE...", fmt::format("Runs the kernel {}.", kernel->name));
    program::RunOptions options;
    options.declare(line);
    for (const char *option : {"--kernel", "--target", "--arch", "--check-finite"})
      line.misplaced(option, "is fixed when a program is built; give it to `sdlc build`");
    options.inputs = line.parse({argv + 1, argv + argc});
    if (line.wantsHelp())
      return fmt::print("{}{}", line.help(), program::describe(*kernel));
    program::run(*kernel, options, [&] { return reinterpret_cast<rt::Schedule *>(kernel->schedule); });
  });
}
