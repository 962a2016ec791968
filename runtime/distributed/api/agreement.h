#pragma once

#include "runtime/distributed/api/member.h"

namespace sdlc::rt::api {

/// What must be the same on all ranks of a call, as words.
class Agreement {
public:
  /// A difference in these words is reported as "`what``name` differs ...". The first item must tell the rest's sizes.
  void add(const char *what, const char *name, std::span<const int64_t> item, bool showsWords = false);
  void add(const char *what, const char *name, int64_t word) { add(what, name, {&word, 1}); }

  /// One allreduce. It refuses any difference, and leaves in each flag whether it is set on any rank.
  void reach(Group &world, bool &first, bool &second) const;

private:
  struct Item {
    const char *what, *name;
    size_t begin, size;
    bool showsWords;
  };
  std::vector<Item> items;
  std::vector<int64_t> words;
};

} // namespace sdlc::rt::api
