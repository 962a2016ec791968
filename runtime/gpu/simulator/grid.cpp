#include "runtime/gpu/simulator/grid.h"

#include "runtime/gpu/simulator/fiber.h"
#include "runtime/gpu/simulator/memory.h"
#include "runtime/gpu/workspace.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <utility>

namespace sdlc::rt::gpu::simulator {
namespace {

using Omission = Settings::Omission;

constexpr int kMaxLanes = 64, kMaxWarps = kBlockThreads / 32;
/// For the simulator's own functions and the C library's, on a thread's stack.
constexpr int64_t kStackReserve = 48 << 10;
/// A thread that reads one word so often is taken to wait for another, even if it does not pause.
constexpr int kPollsPerPause = 64;
/// A launch is stuck after so many rounds of its blocks, and so many pauses, with no barrier passed and no thread done.
constexpr int64_t kIdleRounds = 1000, kIdlePauses = 100'000;

/// Goes through the bits of a mask up or down, from some start. Of two members, each is first in half of all orders.
struct Order {
  int start;
  bool backward;

  int first(uint64_t members) const {
    const uint64_t turned = std::rotr(members, start);
    return (start + (backward ? 63 - std::countl_zero(turned) : std::countr_zero(turned))) % 64;
  }
};

struct Warp;

struct Thread {
  Fiber fiber;
  Warp *warp;
  uintptr_t privateMemory;
  uint64_t polled;
  int polls;
  int number, lane;
};

struct Warp {
  uint64_t ready, exchanging, paused; ///< Sets of lanes. The running lane is in none.
  const void *site;                   ///< Of the exchange.
  Thread *threads;
  /// A lane may give its next word before the others have read this one, but not the word after.
  int turn;
  uint32_t words[2][kMaxLanes];
};

struct Block {
  int64_t number;
  int atBarrier, finished;
  const void *site; ///< Of the barrier.
  Order lanes, warpOrder;
  Warp warps[kMaxWarps];
  Thread threads[kBlockThreads];
  std::vector<char> memory; ///< Shared, and then each thread's private memory.
  Stacks stacks;
};

/// The state of the launch that runs.
struct {
  Thread *thread;
  Block *block;
  uintptr_t bases[4]; ///< By Space.
  uint16_t deviceBit;
  uint64_t allLanes;
  int lanes, warps;
  int64_t sharedBytes, privateBytes;
  int64_t idleRounds, idlePauses;
  const Launch *launch;
  Fiber scheduler;
} now;

/// What outlasts a launch. It is never destroyed, since a program may run kernels while it exits.
struct Lasting {
  std::mt19937_64 random;
  std::vector<std::unique_ptr<Block>> spareBlocks;
  std::vector<const void *> barriers; ///< In the order in which they were first reached.
  std::optional<Failure> failure;
} &lasting = *new Lasting;

uintptr_t &baseOf(Space space) { return now.bases[static_cast<int>(space)]; }

/// Gives each of the kernel's variables in `space` an offset, and returns their size.
template <class Place> int64_t layOut(Space space, const Program &program, const Kernel &kernel, Place place) {
  int64_t offset = 0;
  for (const int64_t number : kernel.variables)
    if (const Variable &variable = program.variables.first[number]; variable.space == space) {
      offset = (offset + variable.alignment - 1) / variable.alignment * variable.alignment;
      place(number, variable, offset);
      offset += variable.bytes;
    }
  return offset;
}

void defineRegion(uint64_t number, const Variable &variable, uintptr_t offset) {
  regions[number] = {.first = regionAddress(number, variable.alignment),
                     .bytes = static_cast<uint64_t>(variable.bytes),
                     .host = variable.contents ? reinterpret_cast<uintptr_t>(variable.contents) : offset,
                     .readers = now.deviceBit,
                     .writers = variable.space == Space::Constant ? uint16_t{0} : now.deviceBit,
                     .space = variable.space,
                     .kind = Region::Kind::Variable,
                     .name = variable.name};
}

/// The two structs from which AMD's code reads the sizes of its grid and blocks, as far as it has them.
void describeLaunch(uint32_t blocks) {
  static struct {
    uint16_t header[2], blockThreads[4];
    uint32_t gridThreads[3];
  } dispatch;
  static struct {
    uint32_t blocks[3];
    uint16_t blockThreads[3], remainders[3];
  } implicit;
  dispatch = {{}, {kBlockThreads, 1, 1}, {blocks * kBlockThreads, 1, 1}};
  implicit = {{blocks, 1, 1}, {kBlockThreads, 1, 1}, {}};
  defineRegion(kDispatchRegion, {"dispatch packet", Space::Constant, sizeof dispatch, 64, &dispatch}, 0);
  defineRegion(kImplicitArgumentsRegion, {"implicit arguments", Space::Constant, sizeof implicit, 64, &implicit}, 0);
}

void resume(Warp &warp, Fiber *from) {
  const int lane = now.block->lanes.first(warp.ready);
  warp.ready &= ~(uint64_t{1} << lane);
  Thread *next = warp.threads + lane;
  if (std::exchange(now.thread, next) == next)
    return;
  baseOf(Space::Private) = next->privateMemory;
  sdlcSwitchFiber(from, next->fiber);
}

void leaveToScheduler() { sdlcSwitchFiber(&now.thread->fiber, now.scheduler); }

/// Returns once the running thread has been made ready again, and its turn has come.
void wait() {
  Thread &thread = *now.thread;
  thread.warp->ready ? resume(*thread.warp, &thread.fiber) : leaveToScheduler();
}

void threadMain() {
  now.launch->kernel->entry(now.launch->parameters.data());
  ++now.block->finished;
  now.idleRounds = now.idlePauses = 0;
  wait();
}

void readyAllThreads(Block &block) {
  const uint64_t bits = lasting.random();
  block.lanes = {static_cast<int>(bits % now.lanes), (bits >> 8 & 1) != 0};
  block.warpOrder = {static_cast<int>((bits >> 16) % now.warps), (bits >> 9 & 1) != 0};
  block.atBarrier = 0;
  for (int w = 0; w < now.warps; ++w)
    block.warps[w].ready = now.allLanes;
}

std::unique_ptr<Block> startBlock(int64_t number) {
  if (lasting.spareBlocks.empty())
    lasting.spareBlocks.push_back(std::make_unique<Block>());
  std::unique_ptr<Block> block = std::move(lasting.spareBlocks.back());
  lasting.spareBlocks.pop_back();
  block->number = number;
  block->finished = 0;
  block->stacks.reserve(kBlockThreads, now.launch->kernel->frameBytes + kStackReserve);
  block->memory.resize(now.sharedBytes + kBlockThreads * now.privateBytes);
  poison(block->memory.data(), block->memory.size());
  uintptr_t privateMemory = reinterpret_cast<uintptr_t>(block->memory.data()) + now.sharedBytes;
  for (int w = 0, t = 0; w < now.warps; ++w) {
    Warp &warp = block->warps[w];
    warp.exchanging = warp.paused = 0;
    warp.threads = block->threads + t;
    for (int lane = 0; lane < now.lanes; ++lane, ++t, privateMemory += now.privateBytes)
      block->threads[t] = {block->stacks.prepare(t, threadMain), &warp, privateMemory, 0, 0, t, lane};
  }
  readyAllThreads(*block);
  return block;
}

template <class Member> uint64_t warpsWith(const Block &block, Member lanes) {
  uint64_t warps = 0;
  for (int w = 0; w < now.warps; ++w)
    warps |= uint64_t{block.warps[w].*lanes != 0} << w;
  return warps;
}

/// Runs a block until none of its threads can go on, or perhaps until one pauses. True if all have finished.
bool advance(Block &block) {
  now.block = &block;
  baseOf(Space::Shared) = reinterpret_cast<uintptr_t>(block.memory.data());
  if (!warpsWith(block, &Warp::ready))
    for (int w = 0; w < now.warps; ++w)
      block.warps[w].ready = std::exchange(block.warps[w].paused, 0);
  while (const uint64_t ready = warpsWith(block, &Warp::ready)) {
    now.thread = nullptr;
    resume(block.warps[block.warpOrder.first(ready)], &now.scheduler);
    if (lasting.failure)
      throw *std::exchange(lasting.failure, std::nullopt);
    // If other blocks go before this one's other threads, it shows whether the thread told them too early that these
    // were done. Otherwise it shows whether these wait for the thread.
    if ((now.thread->warp->paused >> now.thread->lane & 1) != 0 && lasting.random() % 2 == 0)
      return false;
  }
  if (block.finished < kBlockThreads && !warpsWith(block, &Warp::paused))
    refuse(
        Status::LaunchFailed,
        "kernel {}, block {}: divergent threads: {} wait at a block barrier, {} wait for other lanes of their warps, "
        "and {} have returned",
        now.launch->kernel->name, block.number, block.atBarrier, kBlockThreads - block.atBarrier - block.finished,
        block.finished);
  return block.finished == kBlockThreads;
}

void runBlocks(const Launch &launch) {
  // Steps that are coprime to the number of blocks visit them all.
  const uint64_t count = launch.blocks;
  uint64_t next = lasting.random() % count, step = lasting.random() % count;
  while (std::gcd(step, count) != 1)
    ++step;
  std::vector<std::unique_ptr<Block>> waiting;
  auto giveTurn = [](std::unique_ptr<Block> &block) {
    if (advance(*block))
      lasting.spareBlocks.push_back(std::move(block));
  };
  for (uint64_t started = 0; started < count || !waiting.empty(); std::erase(waiting, nullptr)) {
    if (started < count && (launch.together || waiting.empty())) {
      giveTurn(waiting.emplace_back(startBlock(next)));
      next = (next + step) % count;
      ++started;
      continue;
    }
    if (++now.idleRounds > kIdleRounds && now.idlePauses > kIdlePauses)
      refuse(Status::LaunchFailed, "kernel {}: deadlock: {} of {} blocks wait for what no thread does{}",
             launch.kernel->name, waiting.size(), count,
             started < count ? "; only a cooperative launch runs its blocks together" : "");
    std::shuffle(waiting.begin(), waiting.end(), lasting.random);
    std::ranges::for_each(waiting, giveTurn);
  }
}

[[gnu::noinline]] uintptr_t fault(uint64_t address, uint64_t bytes, uint64_t alignment, bool writes) {
  if (bytes == 0)
    return 0;
  // The thread's stack is abandoned, so it must not own the text.
  static auto &text = *new std::string;
  text = (writes ? "writes " : "reads ") + describeFault(address, bytes, alignment, writes, now.launch->device);
  thread::stop(Status::IllegalAddress, text.c_str());
}

template <bool writes> uintptr_t translate(uint64_t address, uint64_t bytes, uint64_t alignment) {
  const Region &region = regionOf(address);
  if (region.holds(address, bytes) && (address & (alignment - 1)) == 0 &&
      ((writes ? region.writers : region.readers) & now.deviceBit) != 0) [[likely]]
    return baseOf(region.space) + region.host + (address - region.first);
  return fault(address, bytes, alignment, writes);
}

[[gnu::noinline]] bool omitsBarrier(const void *site) {
  const int64_t index = std::ranges::find(lasting.barriers, site) - lasting.barriers.begin();
  if (index == std::ssize(lasting.barriers))
    lasting.barriers.push_back(site);
  return settings.omits(Omission::BlockBarrier, index + 1);
}

/// Flips the bit that `syncGrid` waits for.
void openGridBarrier() {
  uint64_t workspace = 0;
  std::memcpy(&workspace, now.launch->parameters.data(), std::min(sizeof workspace, now.launch->parameters.size()));
  *reinterpret_cast<uint32_t *>(thread::write(workspace + offsetof(Workspace, arrivals), 4, 4)) ^= 1U << 31;
}

} // namespace

int64_t bytesIn(Space space, const Program &program, const Kernel &kernel) {
  return layOut(space, program, kernel, [](auto...) {});
}

void restartGrids() {
  lasting.random.seed(settings.seed);
  lasting.barriers.clear();
}

void runGrid(const Launch &launch) {
  const int lanes = launch.program->lanes;
  now = {.deviceBit = static_cast<uint16_t>(1 << launch.device),
         .allLanes = ~uint64_t{0} >> (kMaxLanes - lanes),
         .lanes = lanes,
         .warps = kBlockThreads / lanes,
         .launch = &launch};
  auto define = [&](Space space) { return (layOut(space, *launch.program, *launch.kernel, defineRegion) + 15) & ~15; };
  define(Space::Global), define(Space::Constant);
  now.sharedBytes = define(Space::Shared);
  now.privateBytes = define(Space::Private);
  describeLaunch(launch.blocks);
  // An address of a variable means nothing to a later kernel.
  const std::shared_ptr<void> forgetVariables(nullptr, [&](void *) {
    for (const int64_t number : launch.kernel->variables)
      regions[number] = {};
  });
  runBlocks(launch);
}

namespace thread {

int number() { return now.thread->number; }
int lane() { return now.thread->lane; }
int64_t block() { return now.block->number; }
const Launch &launch() { return *now.launch; }

uintptr_t read(uint64_t address, uint64_t bytes, uint64_t alignment) {
  return translate<false>(address, bytes, alignment);
}
uintptr_t write(uint64_t address, uint64_t bytes, uint64_t alignment) {
  return translate<true>(address, bytes, alignment);
}

void poll(uint64_t address) {
  Thread &thread = *now.thread;
  thread.polls = std::exchange(thread.polled, address) == address ? thread.polls + 1 : 0;
  if (thread.polls == kPollsPerPause)
    pause();
}

const uint32_t *exchange(uint32_t word, const void *site) {
  Warp &warp = *now.thread->warp;
  if (warp.exchanging != 0 && warp.site != site)
    stop(Status::LaunchFailed, "is at another shuffle, ballot or warp barrier than other lanes of its warp");
  warp.site = site;
  uint32_t *words = warp.words[warp.turn];
  words[lane()] = word;
  warp.exchanging |= uint64_t{1} << lane();
  if (warp.exchanging == now.allLanes) {
    warp.ready = std::exchange(warp.exchanging, 0);
    warp.turn ^= 1;
  }
  wait();
  return words;
}

void barrier(const void *site) {
  if (settings.omission == Omission::BlockBarrier && omitsBarrier(site))
    return;
  Block &block = *now.block;
  if (block.atBarrier != 0 && block.site != site)
    stop(Status::LaunchFailed, "is at another block barrier than other threads of its block");
  block.site = site;
  if (++block.atBarrier < kBlockThreads)
    return wait();
  readyAllThreads(block);
  now.idleRounds = now.idlePauses = 0;
  leaveToScheduler();
}

void pause() {
  if (settings.omission == Omission::GridBarrier)
    return openGridBarrier();
  now.thread->polls = 0;
  now.thread->warp->paused |= uint64_t{1} << lane();
  ++now.idlePauses;
  leaveToScheduler();
}

void stop(Status status, const char *what) {
  lasting.failure = {status,
                     fmt::format("kernel {}, block {}, thread {} {}", launch().kernel->name, block(), number(), what)};
  leaveToScheduler();
  __builtin_unreachable();
}

} // namespace thread
} // namespace sdlc::rt::gpu::simulator
