#include "runtime/distributed/files/spread.h"

namespace sdlc::files {
namespace {

/// Precedes elements in a message.
struct Label {
  int64_t first, count; ///< Among the elements of the receiver's box.
};

std::vector<std::vector<Spread::Segment>> cutIntoSlabs(const Spread &spread) {
  std::vector<std::vector<Spread::Segment>> slabs;
  int64_t room = 0;
  for (auto [start, count, data] : spread.segments) {
    while (count > 0) {
      if (room == 0) {
        slabs.emplace_back();
        room = kSlabBytes / spread.bytes;
      }
      const int64_t taken = std::min(room, count);
      slabs.back().push_back({start, taken, data});
      start += taken, data += taken * spread.bytes, count -= taken, room -= taken;
    }
  }
  return slabs;
}

std::vector<Window> windowsOf(rt::Group &group, const std::vector<int64_t> &shape, const Box &own) {
  std::vector<Window> windows;
  for (Box &box : allgather(group, own))
    windows.emplace_back(shape, std::move(box));
  return windows;
}

} // namespace

int64_t Spread::append(rt::Group &group, const Array &piece) {
  const std::vector<int64_t> bounds = boundsOf(group, piece.size());
  const int64_t start = size + bounds[group.rank];
  size += bounds.back();
  group.together([&] {
    auto *data = static_cast<char *>(const_cast<void *>(piece.values));
    if (piece.size() > 0 && segments.empty()) {
      segments.push_back({start, piece.size(), data});
      owners = piece.owners;
      return;
    }
    // A stream comes in many small pieces. Kept as they are, each would waste part of a huge page or of the heap.
    for (int64_t done = 0, taken = 0; done < piece.size(); done += taken) {
      if (room == 0) {
        constexpr int64_t kBlockElements = 1 << 22;
        const auto block = std::make_shared<rt::Memory>(kBlockElements * bytes);
        owners.push_back(block);
        vacant = block->data<char>();
        room = kBlockElements;
      }
      taken = std::min(room, piece.size() - done);
      std::memcpy(vacant, data + done * bytes, taken * bytes);
      segments.push_back({start + done, taken, vacant});
      vacant += taken * bytes, room -= taken;
    }
  });
  return start;
}

int64_t Spread::append(rt::Group &group, Storage piece) {
  const int64_t count = piece.size() / bytes;
  return append(group, formats::denseArray(dtype, {count}, std::move(piece)));
}

void Spread::send(rt::Group &group, std::span<const Window> windows, void *target, bool discards) const {
  const auto slabs = cutIntoSlabs(*this);
  const auto pack = [&](int64_t slab, Outbox &outbox) {
    for (const Segment &segment : slabs[slab]) {
      for (int rank = 0; rank < group.size; ++rank) {
        const Window &window = windows[rank];
        const int64_t first = window.countBefore(segment.start),
                      end = window.countBefore(segment.start + segment.count);
        if (first == end || (rank == group.rank && target == nullptr))
          continue;
        if (rank != group.rank)
          outbox[rank].push(Label{first, end - first});
        char *packed = rank == group.rank ? static_cast<char *>(target) + first * bytes
                                          : outbox[rank].extend((end - first) * bytes, 1);
        window.forEachRun(first, end, [&](int64_t element, int64_t position, int64_t count) {
          std::memcpy(packed + (element - first) * bytes, segment.data + (position - segment.start) * bytes,
                      count * bytes);
        });
      }
      if (discards)
        formats::discardPages(segment.data, segment.count * bytes);
    }
  };
  exchangeInRounds(group, std::ssize(slabs), pack, [&](const char *next, const char *end) {
    for (Label label{}; next != end; next += sizeof(Label) + label.count * bytes) {
      std::memcpy(&label, next, sizeof(Label));
      std::memcpy(static_cast<char *>(target) + label.first * bytes, next + sizeof(Label), label.count * bytes);
    }
  });
}

void Spread::copyTo(rt::Group &group, const std::vector<int64_t> &shape, const Box &box, void *target) const {
  send(group, windowsOf(group, shape, box), target, false);
}

Array Spread::take(rt::Group &group, const std::vector<int64_t> &shape, const Box &box) {
  std::vector<Window> windows = windowsOf(group, shape, box);
  const Window own = windows[group.rank];
  // An array that all want is first cut evenly, so that no rank sends to all.
  const bool replicates =
      group.size > 1 && size > 0 && std::ranges::all_of(windows, [&](const Window &w) { return w.size() == size; });
  const bool inPlace = !replicates && segments.size() == 1 && own.size() == segments[0].count &&
                       own.runLength() == own.size() && own.positionOf(0) == segments[0].start;
  Storage values;
  group.together([&] { values = Storage(inPlace ? 0 : own.size() * bytes); });
  Array array;
  if (inPlace) {
    send(group, windows, nullptr, false);
    array = {.dtype = dtype, .shape = box.shape, .values = segments[0].data, .owners = owners};
  } else if (replicates) {
    std::vector<int64_t> bounds{0};
    for (int rank = 0; rank < group.size; ++rank) {
      const int64_t begin = evenCut(size, rank, group.size), end = evenCut(size, rank + 1, group.size);
      windows[rank] = Window({size}, {{begin}, {end - begin}});
      bounds.push_back(end * bytes);
    }
    send(group, windows, values.data() + bounds[group.rank], true);
    group.allgather(values.data(), bounds);
  } else {
    send(group, windows, values.data(), true);
  }
  *this = Spread(dtype);
  return inPlace ? array : formats::denseArray(dtype, box.shape, std::move(values));
}

} // namespace sdlc::files
