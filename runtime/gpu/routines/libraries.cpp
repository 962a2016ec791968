#include "runtime/gpu/routines/libraries.h"

#include "runtime/core/error.h"
#include "runtime/gpu/device.h"
#include "runtime/gpu/driver.h"
#include "runtime/gpu/routines/library_calls.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <optional>
#include <vector>

namespace sdlc::rt::gpu {
namespace {

/// A call's functions, by element type.
template <class Function> class Call {
public:
  /// `symbols` is a list with commas. Clears `complete` if the library lacks one.
  Call(void *library, std::string_view symbols, bool &complete) {
    for (size_t begin = 0, end = 0; begin < symbols.size(); begin = end + 2) {
      end = std::min(symbols.find(',', begin), symbols.size());
      names.emplace_back(symbols.substr(begin, end - begin));
      functions.push_back(library != nullptr ? reinterpret_cast<Function *>(dlsym(library, names.back().c_str()))
                                             : nullptr);
      complete &= functions.back() != nullptr;
    }
  }

  template <class... Arguments> int attempt(Arguments... arguments) const { return functions[0](arguments...); }
  template <class... Arguments> void operator()(int type, Arguments... arguments) const {
    if (const int status = functions[type](arguments...); status != 0)
      fail("{} failed with status {}; SDLC_GPU_LIBRARIES=0 does without the vendor's libraries", names[type], status);
  }

private:
  std::vector<std::string> names;
  std::vector<Function *> functions;
};

#define SDLC_CALL(name, parameters, ...) Call<int parameters> name{library, #__VA_ARGS__, complete};
#define SDLC_CONSTANT(name, value, symbol) static constexpr int name = value;
#define SDLC_LIBRARY(Name, LIST)                                                                                       \
  struct Name {                                                                                                        \
    void *library;                                                                                                     \
    bool complete = true;                                                                                              \
    LIST##_CALLS(SDLC_CALL) LIST##_CONSTANTS(SDLC_CONSTANT)                                                            \
  };
SDLC_LIBRARY(Cublas, SDLC_CUBLAS)
SDLC_LIBRARY(Cusolver, SDLC_CUSOLVER)
SDLC_LIBRARY(Rocblas, SDLC_ROCBLAS)
SDLC_LIBRARY(Rocsolver, SDLC_ROCSOLVER)

using gpu::isAmd;
bool isAmd(const Device &device) { return isAmd(device.properties().platform); }

/// The first of the library's versions that loads, by the system's search or from the vendor's folder; or null. The
/// simulators have one stand-in for both libraries beside them. No library is ever unloaded.
void *open(const Device &device, const char *name, std::initializer_list<const char *> versions) {
  if (isSimulated(device.properties().platform)) {
    const std::string &simulator = device.driver().path;
    return dlopen((simulator.substr(0, simulator.rfind(".so")) + "-libraries.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  const char *root = std::getenv(isAmd(device) ? "ROCM_PATH" : "CUDA_HOME");
  const std::string folder = isAmd(device) ? fmt::format("{}/lib/", root != nullptr ? root : "/opt/rocm")
                                           : fmt::format("{}/lib64/", root != nullptr ? root : "/usr/local/cuda");
  for (const std::string &prefix : {std::string(), folder})
    for (const char *version : versions)
      if (void *library = dlopen(fmt::format("{}lib{}.so{}", prefix, name, version).c_str(), RTLD_NOW | RTLD_LOCAL))
        return library;
  return nullptr;
}

/// A library with a handle for one device. The handle is null if the library is absent, too old, or cannot start.
template <class Library> class Started : public Library {
public:
  Started(Device &device, void *library) : Library{library}, device(device) {
    if (!this->complete || this->create.attempt(&handle) != 0)
      handle = nullptr;
  }
  Started(const Started &) = delete;
  ~Started() {
    if (handle != nullptr)
      this->destroy.attempt(handle);
  }

  /// The handle for one call, on the stream of the moment.
  void *use() const {
    this->setStream(0, handle, device.stream());
    ++device.counters.libraryCalls;
    return handle;
  }

  void *handle = nullptr;

private:
  Device &device;
};

struct NvidiaBlas : Started<Cublas> {
  explicit NvidiaBlas(Device &device) : Started(device, open(device, "cublas", {".13", ".12"})) {
    if (handle != nullptr) {
      setAtomics(0, handle, kNoAtomics);
      setMath(0, handle, kFullPrecision);
    }
  }
};

struct NvidiaSolver : Started<Cusolver> {
  explicit NvidiaSolver(Device &device) : Started(device, open(device, "cusolver", {".12", ".11"})) {}
};

struct AmdBlas : Started<Rocblas> {
  explicit AmdBlas(Device &device) : Started(device, open(device, "rocblas", {".5", ".4", ""})) {
    if (handle != nullptr)
      setAtomics(0, handle, kNoAtomics);
  }
};

struct AmdSolver : Rocsolver {
  explicit AmdSolver(Device &device)
      : Rocsolver{open(device, "rocsolver", {".0", ""})}, blas(device.attachment<AmdBlas>()) {}
  void *use() const { return blas.use(); }
  const AmdBlas &blas;
};

template <class Function> auto withBlas(Device &device, Function function) {
  return isAmd(device) ? function(device.attachment<AmdBlas>()) : function(device.attachment<NvidiaBlas>());
}

bool isLargeEnough(Device &device, int64_t order) {
  return device.tuning("LIBRARIES", 1, 0, 1) != 0 && order >= device.tuning("LIBRARY_ORDER", 64, 2);
}

/// cuSOLVER's work space, of a size that `ask` reports in elements.
class Work {
public:
  template <class Ask, class... Arguments>
  Work(Device &device, bool complex, const Ask &ask, Arguments... arguments)
      : size([&] {
          int elements = 0;
          ask(complex, device.attachment<NvidiaSolver>().handle, arguments..., &elements);
          return elements;
        }()),
        memory(device, int64_t{size} << complex) {}
  void *data() const { return memory.data(); }
  const int size;

private:
  Scratch<double> memory;
};

} // namespace

bool blasServes(Device &device, int64_t order) {
  return isLargeEnough(device, order) && withBlas(device, [](const auto &blas) { return blas.handle != nullptr; });
}

bool solverServes(Device &device, int64_t count, int64_t m, int64_t n) {
  // Sizes of work space are ints too, and reach 3 n^2 for eigenvectors.
  if (!isLargeEnough(device, std::min(m, n)) || !isFewEnough(count, std::min(m, n)) || m > INT32_MAX / 4 / n)
    return false;
  if (!isAmd(device))
    return device.attachment<NvidiaSolver>().handle != nullptr;
  return device.attachment<AmdBlas>().handle != nullptr && device.attachment<AmdSolver>().complete;
}

void gemm(Device &device, bool single, bool transposeA, bool transposeB, int64_t m, int64_t n, int64_t k, BlasMatrix a,
          BlasMatrix b, BlasMatrix c, int64_t batch) {
  const float singleOne = 1;
  const double one = 1, zero = 0;
  withBlas(device, [&](const auto &blas) {
    blas.gemm(single, blas.use(), transposeA ? blas.kTransposed : blas.kPlain,
              transposeB ? blas.kTransposed : blas.kPlain, m, n, k,
              single ? static_cast<const void *>(&singleOne) : &one, a.data, a.leading, a.batchStride, b.data,
              b.leading, b.batchStride, &zero, c.data, c.leading, c.batchStride, batch);
  });
}

void trsmFromRight(Device &device, bool single, bool complex, BlasTriangle triangle, int64_t m, int64_t n,
                   const void *t, void *x) {
  alignas(16) const std::array<float, 2> singleOne{1, 0};
  alignas(16) const std::array<double, 2> one{1, 0};
  withBlas(device, [&](const auto &blas) {
    blas.trsm(2 * complex + single, blas.use(), blas.kRight, triangle.lower ? blas.kLower : blas.kUpper,
              triangle.transposed ? blas.kTransposed : blas.kPlain,
              triangle.unitDiagonal ? blas.kUnitDiagonal : blas.kStoredDiagonal, m, n,
              single ? static_cast<const void *>(&singleOne) : &one, t, n, x, m);
  });
}

void Solver::potrf(int64_t n, double *a, int32_t *info) {
  if (isAmd(device)) {
    const auto &amd = device.attachment<AmdSolver>();
    return amd.potrf(complex, amd.use(), Rocblas::kLower, n, a, n, info);
  }
  const auto &nvidia = device.attachment<NvidiaSolver>();
  const Work work(device, complex, nvidia.potrfSize, Cublas::kLower, n, a, n);
  nvidia.potrf(complex, nvidia.use(), Cublas::kLower, n, a, n, work.data(), work.size, info);
}

void Solver::getrf(int64_t n, double *a, int32_t *pivots, int32_t *info) {
  if (isAmd(device)) {
    const auto &amd = device.attachment<AmdSolver>();
    return amd.getrf(complex, amd.use(), n, n, a, n, pivots, info);
  }
  const auto &nvidia = device.attachment<NvidiaSolver>();
  const Work work(device, complex, nvidia.getrfSize, n, n, a, n);
  nvidia.getrf(complex, nvidia.use(), n, n, a, n, work.data(), pivots, info);
}

void Solver::geqrf(int64_t m, int64_t n, double *a, double *taus, int32_t *info) {
  if (isAmd(device)) {
    const auto &amd = device.attachment<AmdSolver>();
    return amd.geqrf(complex, amd.use(), m, n, a, m, taus);
  }
  const auto &nvidia = device.attachment<NvidiaSolver>();
  const Work work(device, complex, nvidia.geqrfSize, m, n, a, m);
  nvidia.geqrf(complex, nvidia.use(), m, n, a, m, taus, work.data(), work.size, info);
}

void Solver::orgqr(int64_t m, int64_t n, int64_t k, double *a, double *taus, int32_t *info) {
  if (isAmd(device)) {
    const auto &amd = device.attachment<AmdSolver>();
    return amd.orgqr(complex, amd.use(), m, n, k, a, m, taus);
  }
  const auto &nvidia = device.attachment<NvidiaSolver>();
  const Work work(device, complex, nvidia.orgqrSize, m, n, k, a, m, taus);
  nvidia.orgqr(complex, nvidia.use(), m, n, k, a, m, taus, work.data(), work.size, info);
}

void Solver::syevd(bool vectors, int64_t n, double *a, double *values, int32_t *info) {
  if (isAmd(device)) {
    const auto &amd = device.attachment<AmdSolver>();
    const Scratch<double> subdiagonal(device, n);
    return amd.syevd(complex, amd.use(), vectors ? Rocsolver::kVectors : Rocsolver::kValues, Rocblas::kLower, n, a, n,
                     values, subdiagonal.data(), info);
  }
  const auto &nvidia = device.attachment<NvidiaSolver>();
  const int job = vectors ? Cusolver::kVectors : Cusolver::kValues;
  const Work work(device, complex, nvidia.syevdSize, job, Cublas::kLower, n, a, n, values);
  nvidia.syevd(complex, nvidia.use(), job, Cublas::kLower, n, a, n, values, work.data(), work.size, info);
}

void Solver::gesvd(int64_t m, int64_t n, int64_t uColumns, double *a, double *values, double *u, double *vh,
                   int32_t *info) {
  const Scratch<double> superdiagonal(device, n);
  if (isAmd(device)) {
    const auto &amd = device.attachment<AmdSolver>();
    const int job = uColumns == 0   ? Rocsolver::kNoSingular
                    : uColumns == n ? Rocsolver::kSomeSingular
                                    : Rocsolver::kAllSingular;
    return amd.gesvd(complex, amd.use(), job, job, m, n, a, m, values, u, m, vh, n, superdiagonal.data(),
                     Rocsolver::kOutOfPlace, info);
  }
  const auto &nvidia = device.attachment<NvidiaSolver>();
  const signed char job = uColumns == 0 ? 'N' : uColumns == n ? 'S' : 'A';
  const Work work(device, complex, nvidia.gesvdSize, m, n);
  nvidia.gesvd(complex, nvidia.use(), job, job, m, n, a, m, values, u, m, vh, n, work.data(), work.size,
               superdiagonal.data(), info);
}

} // namespace sdlc::rt::gpu
