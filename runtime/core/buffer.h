#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

namespace sdlc::rt {

/// Memory other than the host's heap, such as a GPU's. It lasts until all that it has given out is freed.
class MemorySource {
public:
  virtual ~MemorySource() = default;
  /// Null if there is no room.
  virtual void *allocate(int64_t bytes) = 0;
  /// On any thread.
  virtual void free(void *start) noexcept = 0;
  /// Fails, saying that `bytes` were needed beside those that the pool has in use.
  [[noreturn]] virtual void exhausted(int64_t bytes, int64_t inUse) = 0;
};

/// Memory aligned to a cache line, on huge pages when large, and untouched until its user writes to it.
/// Running out of memory is an Error that says how much was needed.
class Memory {
public:
  Memory() = default;
  explicit Memory(int64_t bytes);
  Memory(Memory &&) noexcept = default;
  Memory &operator=(Memory &&) noexcept = default;
  ~Memory();
  template <class T = void> T *data() const { return static_cast<T *>(start); }
  int64_t size() const { return bytes; }

private:
  friend class BufferPool;
  /// Where a pool's memory goes when its new owner, on any thread, frees it. Fresh pages cost more than filling them.
  struct Returns {
    std::mutex mutex;
    std::vector<Memory> freed;
  };
  struct Unmap {
    int64_t mappedBytes; ///< 0 for memory from the heap.
    std::shared_ptr<MemorySource> source;
    void operator()(void *base) const;
  };
  std::weak_ptr<Returns> home;
  std::unique_ptr<void, Unmap> base{nullptr, Unmap{0}};
  void *start = nullptr;
  int64_t bytes = 0;
};

/// A positive number that no other call of this function returns.
int64_t uniqueNumber();

/// Something derived from a buffer's contents, such as a sparse layout. It is dropped when they change.
struct Derived {
  virtual ~Derived() = default;
};

/// The elements of an array value. Generated code counts references, and overwrites only a buffer that it alone holds.
struct Buffer {
  /// Stands for the caller's own hold on borrowed memory, which is therefore never overwritten or freed.
  static constexpr int64_t kBorrowed = int64_t{1} << 60;
  static Buffer borrow(const void *data) { return {const_cast<void *>(data), kBorrowed, -uniqueNumber()}; }
  bool isBorrowed() const { return references > kBorrowed / 2; }

  // Generated code relies on the places of these two.
  void *data = nullptr;
  int64_t references = 0;

  /// Changes whenever the contents do. It rises within a pool, and is negative and unique for other memory.
  int64_t generation = 0;
  Memory memory;
  std::vector<std::unique_ptr<Derived>> derived;
};

/// A context's workspace. Released buffers are handed out again, so a loop allocates only in its first iterations.
class BufferPool {
public:
  /// Without a source, it holds the host's memory.
  explicit BufferPool(std::shared_ptr<MemorySource> source = nullptr) : source(std::move(source)) {}

  /// A buffer of at least `bytes` with one reference.
  Buffer *acquire(int64_t bytes);
  void release(Buffer *buffer);
  /// Marks a buffer as about to be overwritten.
  void renew(Buffer *buffer);
  /// Takes the memory of a buffer that has one reference, and releases the buffer. It comes back when it is freed.
  Memory detach(Buffer *buffer);
  /// Releases every buffer, however many references are left: for the end of a call.
  void reclaim();
  /// Frees the memory of all idle buffers.
  void trim();
  int64_t idleSize() const { return idleBytes; }

private:
  int64_t bytesInUse() const;
  Memory fromSource(int64_t bytes, int64_t classBytes);
  Buffer *adopt(Memory memory);
  void collectReturns();

  std::shared_ptr<MemorySource> source;
  std::deque<Buffer> buffers;
  std::vector<Buffer *> vacant;                ///< Without memory.
  std::array<std::vector<Buffer *>, 512> idle; ///< By size class.
  std::shared_ptr<Memory::Returns> returns = std::make_shared<Memory::Returns>();
  int64_t idleBytes = 0;
  int64_t generation = 0;
};

} // namespace sdlc::rt
