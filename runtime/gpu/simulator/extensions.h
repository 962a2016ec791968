// What the simulators export besides their vendor's calls.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

/// See Driver::reuse.
int sdlcSimulatorReuse(void *address, size_t bytes, void *stream);

/// For stand-ins of a vendor's libraries: `work` runs on the host, as late as a kernel on `stream` would.
void sdlc_sim_enqueue(void *stream, void (*work)(void *), void *argument);
/// During such work, the host's address of a range of device memory. If the range is not within one allocation, this
/// is null and the device has failed.
void *sdlc_sim_address(const void *device, size_t bytes);

/// For tests: drops all waiting work, clears all failures, and reads SDLC_SIM_SEED and the other settings again.
void sdlc_sim_restart();
}
#pragma GCC visibility pop
