// One GPU, as schedules and routines use it. All work goes to one stream, in order, and only `download` and
// `synchronize` wait for it. A released buffer may therefore be handed out while kernels that use it are still queued.
#pragma once

#include "runtime/core/buffer.h"
#include "runtime/gpu/image.h"

#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <typeindex>
#include <utility>

namespace sdlc::rt {
class Team;
}

namespace sdlc::rt::gpu {

namespace driver {
struct Driver;
}
class Session;

struct Properties {
  Platform platform{};
  int number = 0; ///< Among the devices that the driver shows.
  std::string name;
  std::string chip; ///< "sm_90", "gfx942" or "sim".
  int lanes = 0;
  int multiprocessors = 0;
  int64_t cacheBytes = 0; ///< Of level 2.
  int64_t memoryBytes = 0;
};

/// What one call did, for `--stats`.
struct Counters {
  struct Copies {
    int64_t count = 0, bytes = 0;
  };
  int64_t launches = 0;
  int64_t libraryCalls = 0; ///< Of a vendor's BLAS or solver.
  int64_t synchronizations = 0;
  Copies inputs, results;
  Copies uploads, downloads;  ///< All that is neither an input nor a result.
  int64_t streamedBytes = 0;  ///< Of inputs that stayed in the host's memory.
  int64_t hostOperations = 0; ///< Array operations that ran on the host. Whoever runs one counts it.
};

/// A one-dimensional grid of blocks of kBlockThreads. A launch of no blocks does nothing.
struct Grid {
  int64_t blocks;
  bool together = false; ///< A cooperative launch, of at most `residentBlocks`, whose blocks may wait for each other.
};

/// Any failure is an Error. Except for its constructor, its destructor and `load`, use it only while a Device::Call
/// lasts.
class Device {
public:
  /// A negative number stands for SDLC_GPU_DEVICE, or else for the local rank that an MPI launcher or Slurm gives,
  /// modulo the number of devices, or else for 0.
  Device(Platform platform, int number);
  Device(const Device &) = delete;
  ~Device();

  /// One call of a kernel. It makes the device current on this thread, and clears the Workspace and the counters. At
  /// its end the device is idle and every buffer of the pool is released.
  class Call {
  public:
    /// The work goes to the caller's stream, if one is given; null is the default stream. A team speeds up copies.
    explicit Call(Device &device, void *const *stream = nullptr, Team *team = nullptr);
    Call(const Call &) = delete;
    ~Call();

  private:
    Device &device;
  };

  const Properties &properties() const { return known; }
  int lanes() const { return known.lanes; }
  int multiprocessors() const { return known.multiprocessors; }
  /// The environment variable SDLC_GPU_<name>, a whole number from `least` to `most`, or else `usual`. It is read once.
  int64_t tuning(const char *name, int64_t usual, int64_t least = 1, int64_t most = INT64_MAX);
  /// SDLC_GRAIN: small inputs should take the paths for large ones.
  bool finestGrain() const { return finest; }

  /// One reference to unspecified bytes, aligned to 256. If they do not fit, the Error says how much was needed.
  Buffer *acquire(int64_t bytes);
  void release(Buffer *buffer) { pool().release(buffer); }
  /// Memory that outlasts the call, and even the device: for what is kept in Buffer::derived.
  Memory allocate(int64_t bytes) { return pool().detach(acquire(bytes)); }
  /// For `renew` and `detach`.
  BufferPool &pool();
  /// Returns the pool's idle memory to the driver.
  void trim();

  /// `from` may be changed or freed at once.
  void upload(void *to, const void *from, int64_t bytes);
  /// Waits for all earlier work. If a check has failed on the device, it throws that as a SharedError.
  void download(void *to, const void *from, int64_t bytes);
  template <class T> T read(const T *from) {
    T value;
    download(&value, from, sizeof value);
    return value;
  }
  /// As a download of nothing.
  void synchronize() { download(nullptr, nullptr, 0); }
  /// Within the device. The two may not overlap.
  void copy(void *to, const void *from, int64_t bytes);
  void fill(void *to, unsigned char byte, int64_t bytes);

  /// The kernel's parameters are `Workspace *`, the `int64_t` number of the launch, and then exactly these types.
  template <class... Arguments>
  void launch(const Image &image, const char *kernel, Grid grid, const Arguments &...arguments) {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...));
    const void *parameters[] = {nullptr, nullptr, &arguments...};
    sendInputs();
    launchWith(image, kernel, grid, parameters);
  }
  /// A generated kernel, which has a parameter for each of the first kMaxDirectWords, and if there are more, then the
  /// address of the rest. It may touch an input only through a word that points into it.
  void launchWords(const Image &image, const char *kernel, Grid grid, std::span<const int64_t> words);
  /// Loads an image before its first launch, or says why this GPU cannot run it.
  void load(const Image &image);
  /// How many blocks of the kernel the whole device holds at once; at least 1.
  int64_t residentBlocks(const Image &image, const char *kernel);

  /// The CUstream or hipStream_t, which may differ from one call to the next. Ask for it before each use of a vendor's
  /// library or of MPI on device memory: that also queues the inputs that have not been copied yet.
  void *stream();
  const driver::Driver &driver() const;
  /// The device's one T, made as `T(device)` when first asked for: a vendor library's handle, say. It is destroyed
  /// while the device is idle and current.
  template <class T> T &attachment() {
    std::shared_ptr<void> &kept = attachmentOf(typeid(T));
    if (!kept)
      kept = std::make_shared<T>(*this);
    return *static_cast<T *>(kept.get());
  }

  /// Copies an input when something first needs it, beside the kernels that run by then. `to` and `from` must last
  /// until the call's end.
  void receiveInput(void *to, const void *from, int64_t bytes);
  void sendInputs();
  /// As `download`, but counted as a result.
  void returnResult(void *to, const void *from, int64_t bytes);
  const std::shared_ptr<Session> &session() const;

  Counters counters;

private:
  /// The first two parameters are filled in here.
  void launchWith(const Image &image, const char *kernel, Grid grid, const void **parameters);
  void sendInputsAt(std::span<const int64_t> addresses);
  std::shared_ptr<void> &attachmentOf(std::type_index type);

  struct State;
  std::unique_ptr<State> state;
  Properties known;
  bool finest;
};

/// An array in device memory that lasts for a scope within a call.
template <class T> class Scratch {
public:
  Scratch(Device &device, int64_t count)
      : device(&device), buffer(device.acquire(count > INT64_MAX / kSize ? INT64_MAX : count * kSize)) {}
  Scratch(Scratch &&other) noexcept : device(other.device), buffer(std::exchange(other.buffer, nullptr)) {}
  Scratch &operator=(Scratch &&other) noexcept {
    std::swap(device, other.device);
    std::swap(buffer, other.buffer);
    return *this;
  }
  ~Scratch() {
    if (buffer != nullptr)
      device->release(buffer);
  }
  T *data() const { return static_cast<T *>(buffer->data); }

private:
  static constexpr int64_t kSize = sizeof(T);
  Device *device;
  Buffer *buffer;
};

} // namespace sdlc::rt::gpu
