#include "runtime/distributed/sparse/halo.h"

#include <algorithm>
#include <bit>

namespace sdlc::rt::sparse {
namespace {

void append(std::vector<Halo::Stretch> &stretches, int peer, int64_t count) {
  const int64_t begin = stretches.empty() ? 0 : stretches.back().end;
  stretches.push_back({peer, begin, begin + count});
}

std::vector<int32_t> numberBySorting(std::span<int32_t> indices, Interval own) {
  std::vector<int32_t> ghosts;
  std::ranges::copy_if(indices, std::back_inserter(ghosts), [&](int32_t index) { return !contains(own, index); });
  std::ranges::sort(ghosts);
  ghosts.erase(std::ranges::unique(ghosts).begin(), ghosts.end());
  for (int32_t &index : indices)
    index = static_cast<int32_t>(contains(own, index)
                                     ? index - own.begin
                                     : own.length() + (std::ranges::lower_bound(ghosts, index) - ghosts.begin()));
  return ghosts;
}

/// Marks the indices in a bitmap of `range`. A ghost's number is then the count of the marks before it. In a scrambled
/// matrix no branch on an index is predictable, so the marks of `own` are set and cleared like any others.
std::vector<int32_t> numberByMarking(std::span<int32_t> indices, Interval own, Interval range) {
  struct Word {
    uint32_t marks = 0;
    int32_t firstNumber = 0;
  };
  std::vector<Word> words(range.length() / 32 + 1);
  const auto wordOf = [&](int64_t index) -> Word & { return words[static_cast<uint64_t>(index - range.begin) / 32]; };
  const auto bitOf = [&](int64_t index) { return uint32_t{1} << static_cast<uint64_t>(index - range.begin) % 32; };
  for (const int32_t index : indices)
    wordOf(index).marks |= bitOf(index);
  for (int64_t index = std::max(own.begin, range.begin); index < std::min(own.end, range.end); ++index)
    wordOf(index).marks &= ~bitOf(index);

  std::vector<int32_t> ghosts;
  for (int64_t first = range.begin; Word &word : words) {
    word.firstNumber = static_cast<int32_t>(own.length() + std::ssize(ghosts));
    for (uint32_t left = word.marks; left != 0; left &= left - 1)
      ghosts.push_back(static_cast<int32_t>(first + std::countr_zero(left)));
    first += 32;
  }
  for (int32_t &index : indices) {
    const Word word = wordOf(index);
    const int32_t isGhost = (word.marks & bitOf(index)) != 0 ? -1 : 0;
    const int32_t ghostNumber = word.firstNumber + std::popcount(word.marks & (bitOf(index) - 1));
    index = (ghostNumber & isGhost) | (static_cast<int32_t>(index - own.begin) & ~isGhost);
  }
  return ghosts;
}

} // namespace

std::vector<int32_t> numberGhosts(std::span<int32_t> indices, Interval own) {
  constexpr int64_t kMostBitsPerIndex = 128;
  if (indices.empty())
    return {};
  const Interval range{std::ranges::min(indices), int64_t{std::ranges::max(indices)} + 1};
  return range.length() / kMostBitsPerIndex > std::ssize(indices) ? numberBySorting(indices, own)
                                                                  : numberByMarking(indices, own, range);
}

Halo Halo::fetching(const Split &split, std::span<const int32_t> wanted) {
  Halo halo;
  for (auto next = wanted.begin(); next != wanted.end();) {
    const int owner = split.ownerOf(*next);
    const auto last = std::lower_bound(next, wanted.end(), split.owned(owner).end);
    append(halo.receives, owner, last - next);
    next = last;
  }
  for (const Parcel &request : groupOf(split).deliver(messagesOf(halo.receives, wanted.data()))) {
    append(halo.sends, request.peer, std::ssize(itemsOf<int32_t>(request)));
    for (const int32_t index : itemsOf<int32_t>(request))
      halo.sent.push_back(static_cast<int32_t>(index - split.origin));
  }
  return halo;
}

Halo Halo::sending(Group &group, std::span<const int32_t> receivers) {
  std::vector<int32_t> numbers(receivers.begin(), receivers.end());
  const std::vector<int32_t> peers = numberGhosts(numbers);
  std::vector<int64_t> counts(peers.size());
  for (const int32_t number : numbers)
    ++counts[number];

  Halo halo;
  std::vector<Message> notices;
  for (size_t number = 0; number < peers.size(); ++number) {
    append(halo.sends, peers[number], counts[number]);
    notices.push_back(messageOf(peers[number], &counts[number], 1));
  }
  for (const Parcel &notice : group.deliver(notices))
    append(halo.receives, notice.peer, itemsOf<int64_t>(notice)[0]);

  halo.sent.resize(numbers.size());
  for (int64_t index = std::ssize(numbers) - 1; index >= 0; --index)
    halo.sent[halo.sends[numbers[index]].begin + --counts[numbers[index]]] = static_cast<int32_t>(index);
  return halo;
}

} // namespace sdlc::rt::sparse
