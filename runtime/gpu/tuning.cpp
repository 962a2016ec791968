#include "runtime/gpu/tuning.h"

#include "runtime/api/settings.h"
#include "runtime/core/error.h"
#include <cstdlib>

namespace sdlc::rt::gpu {

std::optional<int64_t> numberInEnvironment(const std::string &variable, int64_t least, int64_t most) {
  const char *value = std::getenv(variable.c_str());
  const std::string_view text = value != nullptr ? value : "";
  if (text.empty())
    return std::nullopt;
  const std::optional<int64_t> number = parseWhole(text, least, most);
  if (!number)
    fail("{} needs a whole number from {}{}, not '{}'", variable, least,
         most < INT32_MAX ? fmt::format(" to {}", most) : " up", text);
  return number;
}

} // namespace sdlc::rt::gpu
