#include "tools/sdlc/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>

namespace sdlc::tool {

Digest &Digest::text(std::string_view item) {
  const XXH128_hash_t own = XXH3_128bits(item.data(), item.size());
  const uint64_t chain[] = {low, high, own.low64, own.high64};
  const XXH128_hash_t next = XXH3_128bits(chain, sizeof chain);
  low = next.low64;
  high = next.high64;
  return *this;
}

Digest &Digest::texts(const std::vector<std::string> &items) {
  for (const std::string &item : items)
    text(item);
  return text(std::to_string(items.size()));
}

Digest &Digest::contents(const fs::path &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    return text("absent");
  char block[1 << 16];
  while (file.read(block, sizeof block).gcount() > 0)
    text({block, static_cast<size_t>(file.gcount())});
  return text("end");
}

Digest &Digest::identity(const fs::path &path) {
  std::error_code absent;
  return text(fmt::format("{} {} {}", fs::canonical(path, absent).string(), fs::file_size(path, absent),
                          fs::last_write_time(path, absent).time_since_epoch().count()));
}

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

} // namespace sdlc::tool
