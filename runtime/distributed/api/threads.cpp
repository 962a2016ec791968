#include "runtime/distributed/api/threads.h"

#include "runtime/distributed/api/member.h"

#include <sched.h>
#include <unistd.h>

#include <array>

namespace sdlc::rt::api {
namespace {

struct Seat {
  int64_t node;
  cpu_set_t cpus;
};

Seat ownSeat() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  Seat seat{hashOf(host.data())};
  sched_getaffinity(0, sizeof seat.cpus, &seat.cpus); // It stays empty on a machine with more CPUs than the set.
  return seat;
}

/// The most ranks that may run on any one of this rank's CPUs.
int sharersOf(const Seat &own, std::span<const Seat> all) {
  std::array<int, CPU_SETSIZE> users{};
  int neighbours = 0;
  for (const Seat &seat : all) {
    if (seat.node != own.node)
      continue;
    ++neighbours;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
      users[cpu] += CPU_ISSET(cpu, &seat.cpus) && CPU_ISSET(cpu, &own.cpus) ? 1 : 0;
  }
  return CPU_COUNT(&own.cpus) > 0 ? std::ranges::max(users) : neighbours;
}

/// Ranks outside the communicator need CPUs too. Only the launcher knows of them.
int shareOfNode() {
  for (const char *variable : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"})
    if (const char *text = std::getenv(variable))
      return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN) / std::max(1L, std::strtol(text, nullptr, 10)));
  return sdlc_context::kMaxThreads;
}

} // namespace

int commonThreads(Group &world, int own, bool chose) {
  const bool shares = !chose && std::getenv("OMP_NUM_THREADS") == nullptr;
  if (shares)
    own = std::clamp(shareOfNode(), 1, own);
  std::array<int64_t, 2> vote{-own, shares};
  keepLargest(world, vote);
  if (vote[0] == -1 || vote[1] == 0)
    return static_cast<int>(-vote[0]);
  const Seat seat = ownSeat();
  const int sharers = sharersOf(seat, gatherAll<Seat>(world, {&seat, 1}));
  const int cpus = CPU_COUNT(&seat.cpus) > 0 ? CPU_COUNT(&seat.cpus) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  vote[0] = -(shares ? std::clamp(cpus / sharers, 1, own) : own);
  keepLargest(world, vote);
  return static_cast<int>(-vote[0]);
}

} // namespace sdlc::rt::api
