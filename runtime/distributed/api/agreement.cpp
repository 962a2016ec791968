#include "runtime/distributed/api/agreement.h"

#include "runtime/api/tensor.h"

namespace sdlc::rt::api {

void Agreement::add(const char *what, const char *name, std::span<const int64_t> item, bool showsWords) {
  items.push_back({what, name, words.size(), item.size(), showsWords});
  words.insert(words.end(), item.begin(), item.end());
}

void Agreement::reach(Group &world, bool &first, bool &second) const {
  const int64_t hash = hashOf({reinterpret_cast<const char *>(words.data()), words.size() * sizeof(int64_t)});
  std::array<int64_t, 4> vote{hash, ~hash, first, second};
  keepLargest(world, vote);
  first = vote[2] != 0;
  second = vote[3] != 0;
  if (vote[0] == ~vote[1])
    return;
  for (const Item &item : items) {
    const std::span own = std::span(words).subspan(item.begin, item.size);
    std::vector<int64_t> firstRanks(own.begin(), own.end());
    world.broadcast(firstRanks.data(), static_cast<int64_t>(own.size_bytes()), 0);
    world.together([&] {
      if (!std::ranges::equal(own, firstRanks))
        refuse("{}{} differs between ranks 0 and {}{}; it must be the same on all", item.what, item.name, world.rank,
               item.showsWords ? fmt::format(", {} and {}", shapeText(firstRanks), shapeText(own)) : "");
    });
  }
}

} // namespace sdlc::rt::api
