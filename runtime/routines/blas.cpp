#include "runtime/routines/blas.h"

#include "runtime/core/error.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

extern "C" {
int omp_get_max_threads();
void omp_set_num_threads(int threads);
}

namespace sdlc::rt {
namespace {

// Named by its folder, because the system's default OpenBLAS may be the build with a thread pool of its own.
#if defined(__aarch64__)
constexpr const char *kLibrary = "/usr/lib/aarch64-linux-gnu/openblas-openmp/libopenblas.so.0";
#else
constexpr const char *kLibrary = "/usr/lib/x86_64-linux-gnu/openblas-openmp/libopenblas.so.0";
#endif
constexpr const char *kCoreVariable = "OPENBLAS_CORETYPE";

/// OpenBLAS chooses kernels by model number, and takes a CPU newer than itself for a Pentium 4. Features do not age.
const char *coreTypeForFeatures() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    return "SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
#endif
  return nullptr;
}

void *loadLibrary() {
  const char *chosen = std::getenv("SDLC_BLAS");
  const char *coreType = std::getenv(kCoreVariable) == nullptr ? coreTypeForFeatures() : nullptr;
  // The library reads the variable once, while it loads.
  if (coreType != nullptr)
    setenv(kCoreVariable, coreType, 1);
  void *library = dlopen(chosen != nullptr ? chosen : kLibrary, RTLD_LAZY | RTLD_LOCAL);
  if (coreType != nullptr)
    unsetenv(kCoreVariable);
  if (library == nullptr)
    fail("this kernel needs BLAS and LAPACK, which could not be loaded ({}); install libopenblas0-openmp, or set "
         "SDLC_BLAS to the path of an OpenMP build of OpenBLAS",
         dlerror());
  return library;
}

} // namespace

void *findBlasRoutine(char prefix, const char *name) {
  static void *const library = loadLibrary();
  const std::string symbol = fmt::format("{}{}_", prefix, name);
  void *address = dlsym(library, symbol.c_str());
  if (address == nullptr)
    fail("the BLAS library has no routine {}; set SDLC_BLAS to a build of OpenBLAS that includes LAPACK", symbol);
  return address;
}

BlasThreads::BlasThreads(int threads) : previous(omp_get_max_threads()) { omp_set_num_threads(threads); }
BlasThreads::~BlasThreads() { omp_set_num_threads(previous); }

} // namespace sdlc::rt
