#include "runtime/gpu/device.h"

#include "runtime/core/error.h"
#include "runtime/core/message.h"
#include "runtime/gpu/modules.h"
#include "runtime/gpu/staging.h"
#include "runtime/gpu/tuning.h"
#include "runtime/gpu/workspace.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace sdlc::rt::gpu {
namespace {

constexpr int64_t kChunkBytes = int64_t{4} << 20;
/// Below this, the events that order a second stream cost more than an overlapped copy saves.
constexpr int64_t kOverlappedBytes = int64_t{1} << 20;
/// HIP counts a grid's threads in 32 bits.
constexpr int64_t kMaxBlocks = UINT32_MAX / kBlockThreads;
/// All ones: NaN, or -1.
constexpr unsigned char kPoison = 0xff;

void count(Counters::Copies &copies, int64_t bytes) {
  copies.count += bytes > 0 ? 1 : 0;
  copies.bytes += bytes;
}

[[noreturn]] void raise(Workspace failure) {
  const auto *check = reinterpret_cast<const Check *>(failure.failedCheck); // NOLINT(performance-no-int-to-ptr)
  std::vector<View> values;
  values.reserve(check->valueCount);
  for (int k = 0; k < check->valueCount; ++k)
    values.push_back({&failure.values[k], nullptr, 0, static_cast<Element>(check->elements[k])});
  throw SharedError(
      formatMessage({reinterpret_cast<const char *>(check + 1), static_cast<size_t>(check->length)}, values));
}

} // namespace

struct Device::State {
  struct Input {
    char *to;
    const void *from;
    int64_t bytes;
  };

  State(Platform platform, int number) : session(std::make_shared<Session>(platform, number)) {}

  /// Makes all later work on `waiting` follow what `first` holds by now.
  void order(driver::Stream first, driver::Stream waiting) const {
    driver.check(driver.recordEvent(ordering.get(), first), "record an event");
    driver.check(driver.awaitEvent(waiting, ordering.get(), 0), "order two streams");
  }

  template <class Predicate> void sendInputsIf(const Predicate &isNeeded) {
    if (std::ranges::none_of(unsent, isNeeded))
      return;
    isIdle = inputStreamIsIdle = false;
    for (const Input &input : unsent)
      if (isNeeded(input))
        inputStaging->upload(inputStream.get(), team, input.to, input.from, input.bytes);
    std::erase_if(unsent, isNeeded);
    order(inputStream.get(), stream);
  }

  /// The stream, for work that is about to be queued.
  driver::Stream busyStream() {
    isIdle = false;
    return stream;
  }

  void fetch(void *to, const void *from, int64_t bytes, Counters &counters) {
    if (isIdle && bytes == 0)
      return;
    // The stream is idle after this wait, so the report needs no second one.
    const bool mayHaveFailed = launches > checkedLaunches;
    if (mayHaveFailed)
      driver.check(driver.copyToHost(report.get(), workspace.data(), offsetof(Workspace, arrivals), stream),
                   "copy from the GPU");
    ++counters.synchronizations;
    if (bytes > 0)
      staging->download(busyStream(), team, to, from, bytes);
    else
      driver.check(driver.synchronizeStream(stream), "finish the GPU's work");
    staging->reset();
    isIdle = true;
    if (const auto &seen = *static_cast<const Workspace *>(report.get()); mayHaveFailed && seen.failedLaunch != 0)
      raise(seen);
    checkedLaunches = launches;
  }

  const std::shared_ptr<Session> session;
  const driver::Driver &driver = session->driver;
  BufferPool pool{session};
  Modules modules{*session};
  Session::Owned<driver::Stream> ownStream, inputStream;
  Session::Owned<driver::Event> ordering;
  Session::Owned<void *> report; ///< The host's copy of the Workspace.
  std::optional<Staging> staging, inputStaging;
  Memory workspace;
  std::map<std::string, std::optional<int64_t>, std::less<>> tunings;
  std::map<std::type_index, std::shared_ptr<void>> attachments;
  bool poisons = false;

  // Of the current call.
  std::optional<Session::Current> current;
  driver::Stream stream = nullptr;
  Team *team = nullptr;
  std::vector<Input> unsent;
  int64_t launches = 0, checkedLaunches = 0;
  bool isIdle = true, inputStreamIsIdle = true;
};

Device::Device(Platform platform, int number)
    : state(std::make_unique<State>(platform, number)), finest(std::getenv("SDLC_GRAIN") != nullptr) {
  Session &session = *state->session;
  const Session::Current current(session);
  size_t free = 0, total = 0;
  session.driver.check(session.driver.memoryInfo(&free, &total), "read the size of the GPU's memory");
  session.properties.memoryBytes = static_cast<int64_t>(total);
  known = session.properties;
  state->poisons = tuning("POISON", isSimulated(platform) ? 1 : 0, 0, 1) != 0;
  state->ownStream = session.newStream();
  state->inputStream = session.newStream();
  state->ordering = session.newEvent();
  state->report = session.newPinned(sizeof(Workspace));
  const int64_t chunkBytes = tuning("STAGING_BYTES", finest ? 4096 : kChunkBytes, 1, int64_t{1} << 30);
  state->staging.emplace(session, chunkBytes);
  state->inputStaging.emplace(session, chunkBytes);
  state->workspace = state->pool.detach(state->pool.acquire(sizeof(Workspace)));
}

Device::~Device() {
  try {
    const Session::Current current(*state->session);
    state->attachments.clear();
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): the driver has shut down.
  }
}

Device::Call::Call(Device &device, void *const *stream, Team *team) : device(device) {
  State &state = *device.state;
  state.current.emplace(*state.session);
  state.stream = stream != nullptr ? static_cast<driver::Stream>(*stream) : state.ownStream.get();
  state.team = team;
  state.launches = state.checkedLaunches = 0;
  device.counters = {};
  const driver::Status status = state.driver.fill(state.workspace.data(), 0, sizeof(Workspace), state.busyStream());
  if (!state.driver.succeeds(status)) {
    state.current.reset();
    state.driver.check(status, stream != nullptr ? "use the caller's stream" : "start work on the GPU");
  }
}

Device::Call::~Call() {
  State &state = *device.state;
  if (!std::exchange(state.inputStreamIsIdle, true))
    state.driver.succeeds(state.driver.synchronizeStream(state.inputStream.get()));
  if (!std::exchange(state.isIdle, true))
    state.driver.succeeds(state.driver.synchronizeStream(state.stream));
  state.unsent.clear();
  state.staging->reset();
  state.inputStaging->reset();
  state.pool.reclaim();
  state.current.reset();
}

int64_t Device::tuning(const char *name, int64_t usual, int64_t least, int64_t most) {
  auto found = state->tunings.find(std::string_view(name));
  if (found == state->tunings.end())
    found = state->tunings.emplace(name, numberInEnvironment(std::string("SDLC_GPU_") + name, least, most)).first;
  return found->second.value_or(usual);
}

Buffer *Device::acquire(int64_t bytes) {
  Buffer *buffer = state->pool.acquire(bytes);
  const driver::Driver &driver = state->driver;
  if (driver.reuse != nullptr)
    driver.check(driver.reuse(buffer->data, bytes, state->busyStream()), "poison memory");
  else if (state->poisons)
    driver.check(driver.fill(buffer->data, kPoison, buffer->memory.size(), state->busyStream()), "poison memory");
  return buffer;
}

BufferPool &Device::pool() { return state->pool; }
void Device::trim() { state->pool.trim(); }
const driver::Driver &Device::driver() const { return state->driver; }
const std::shared_ptr<Session> &Device::session() const { return state->session; }
std::shared_ptr<void> &Device::attachmentOf(std::type_index type) { return state->attachments[type]; }

void *Device::stream() {
  sendInputs();
  return state->busyStream();
}

void Device::upload(void *to, const void *from, int64_t bytes) {
  count(counters.uploads, bytes);
  state->staging->upload(state->busyStream(), state->team, to, from, bytes);
}

void Device::receiveInput(void *to, const void *from, int64_t bytes) {
  count(counters.inputs, bytes);
  if (bytes == 0 || (bytes < kOverlappedBytes && !finest))
    return state->staging->upload(state->busyStream(), state->team, to, from, bytes);
  // The memory's previous use, and its poisoning, come first.
  state->inputStreamIsIdle = false;
  state->order(state->busyStream(), state->inputStream.get());
  state->unsent.push_back({static_cast<char *>(to), from, bytes});
}

void Device::sendInputs() {
  state->sendInputsIf([](const State::Input &) { return true; });
}

void Device::sendInputsAt(std::span<const int64_t> addresses) {
  state->sendInputsIf([&](const State::Input &input) {
    const auto first = reinterpret_cast<int64_t>(input.to);
    return std::ranges::any_of(addresses, [&](int64_t word) { return first <= word && word <= first + input.bytes; });
  });
}

void Device::download(void *to, const void *from, int64_t bytes) {
  count(counters.downloads, bytes);
  sendInputsAt(std::array{reinterpret_cast<int64_t>(from)});
  state->fetch(to, from, bytes, counters);
}

void Device::returnResult(void *to, const void *from, int64_t bytes) {
  count(counters.results, bytes);
  sendInputsAt(std::array{reinterpret_cast<int64_t>(from)});
  state->fetch(to, from, bytes, counters);
}

void Device::copy(void *to, const void *from, int64_t bytes) {
  if (bytes == 0)
    return;
  sendInputsAt(std::array{reinterpret_cast<int64_t>(from)});
  state->driver.check(state->driver.copyWithin(to, const_cast<void *>(from), bytes, state->busyStream()),
                      "copy within the GPU");
}

void Device::fill(void *to, unsigned char byte, int64_t bytes) {
  if (bytes > 0)
    state->driver.check(state->driver.fill(to, byte, bytes, state->busyStream()), "fill memory on the GPU");
}

void Device::load(const Image &image) {
  const Session::Current current(*state->session);
  state->modules.load(image);
}

int64_t Device::residentBlocks(const Image &image, const char *kernel) {
  return state->modules.kernel(image, kernel).residentBlocks;
}

void Device::launchWords(const Image &image, const char *kernel, Grid grid, std::span<const int64_t> words) {
  sendInputsAt(words);
  const size_t direct = std::min<size_t>(words.size(), kMaxDirectWords);
  std::array<const void *, 2 + kMaxDirectWords + 1> parameters; // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (size_t k = 0; k < direct; ++k)
    parameters[2 + k] = &words[k];
  if (direct == words.size())
    return launchWith(image, kernel, grid, parameters.data());
  const std::span rest = words.subspan(direct);
  const Scratch<int64_t> spilled(*this, std::ssize(rest));
  const int64_t *address = spilled.data();
  upload(spilled.data(), rest.data(), static_cast<int64_t>(rest.size_bytes()));
  parameters.back() = static_cast<const void *>(&address);
  launchWith(image, kernel, grid, parameters.data());
}

void Device::launchWith(const Image &image, const char *kernel, Grid grid, const void **parameters) {
  if (grid.blocks == 0)
    return;
  const auto &[function, resident] = state->modules.kernel(image, kernel);
  // One block waits for no other, and an ordinary launch is cheaper.
  const bool together = grid.together && grid.blocks > 1;
  if (together && !state->session->launchesTogether)
    fail("GPU {} ({}) does not support cooperative launches, which sdlc needs", known.number, known.name);
  if (const int64_t most = together ? resident : kMaxBlocks; grid.blocks < 0 || grid.blocks > most)
    fail("internal error: the kernel {} has {} blocks, and the limit is {}", kernel, grid.blocks, most);
  const void *workspace = state->workspace.data();
  const int64_t number = ++state->launches;
  parameters[0] = static_cast<const void *>(&workspace);
  parameters[1] = &number;
  ++counters.launches;
  const driver::Driver &driver = state->driver;
  const auto blocks = static_cast<unsigned>(grid.blocks);
  void **values = const_cast<void **>(parameters);
  const driver::Status status =
      together ? driver.launchTogether(function, blocks, 1, 1, kBlockThreads, 1, 1, 0, state->busyStream(), values)
               : driver.launch(function, blocks, 1, 1, kBlockThreads, 1, 1, 0, state->busyStream(), values, nullptr);
  if (status != driver::kSuccess)
    driver.check(status, fmt::format("launch the kernel {}", kernel).c_str());
}

} // namespace sdlc::rt::gpu
