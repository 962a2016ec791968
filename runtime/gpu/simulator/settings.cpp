#include "runtime/gpu/simulator/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace sdlc::rt::gpu::simulator {
namespace {

int64_t parse(const char *variable, std::string_view text, int64_t least, int64_t most) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < least || value > most)
    refuse(Status::InvalidValue, "{} needs a whole number from {} to {}, not '{}'", variable, least, most, text);
  return value;
}

std::string_view valueOf(const char *variable) {
  const char *text = std::getenv(variable);
  return text ? text : "";
}

template <class T> void read(T &value, const char *variable, int64_t least, int64_t most) {
  if (const std::string_view text = valueOf(variable); !text.empty())
    value = parse(variable, text, least, most);
}

} // namespace

Settings Settings::fromEnvironment() {
  Settings chosen;
  read(chosen.seed, "SDLC_SIM_SEED", 0, INT64_MAX);
  read(chosen.devices, "SDLC_SIM_DEVICES", 0, kMaxDevices);
  read(chosen.memoryBytes, "SDLC_SIM_MEMORY", 0, int64_t{1} << 37);
  read(chosen.multiprocessors, "SDLC_SIM_MULTIPROCESSORS", 1, 512);
  read(chosen.blocksPerMultiprocessor, "SDLC_SIM_BLOCKS", 1, 8);

  const std::string_view text = valueOf("SDLC_SIM_OMIT"), kind = text.substr(0, text.find(':'));
  constexpr std::string_view kKinds[] = {"", "barrier", "grid", "synchronize", "event"};
  const auto *found = std::find(std::begin(kKinds), std::end(kKinds), kind);
  if (found == std::end(kKinds))
    refuse(Status::InvalidValue, "SDLC_SIM_OMIT needs barrier, grid, synchronize or event, not '{}'", kind);
  chosen.omission = static_cast<Omission>(found - kKinds);
  if (kind.size() < text.size())
    chosen.omittedNumber = parse("SDLC_SIM_OMIT", text.substr(kind.size() + 1), 1, INT64_MAX);
  return chosen;
}

} // namespace sdlc::rt::gpu::simulator
