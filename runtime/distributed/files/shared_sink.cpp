#include "runtime/distributed/files/shared_sink.h"

#include <unistd.h>

namespace sdlc::files {

SharedSink::SharedSink(rt::Group &group, const std::string &path, const std::string &container)
    : group(group),
      direct(container.empty() && allreduce(group, access(path.c_str(), W_OK) == 0 ? 1 : 0, Merge::Min) == 1) {
  group.together([&] {
    if (container.empty() && (direct || group.rank == 0))
      plain.emplace(path);
    else if (group.rank == 0)
      sink.emplace(path, container);
  });
}

void SharedSink::withSink(const std::function<void(formats::Sink &)> &use) {
  group.together([&] {
    if (sink)
      use(*sink);
  });
}

void SharedSink::append(std::string_view own) {
  const std::vector<int64_t> bounds = boundsOf(group, std::ssize(own));
  if (direct)
    group.together([&] { write(own, bounds[group.rank]); });
  else
    funnel(own, bounds);
  end += bounds.back();
}

void SharedSink::write(std::string_view bytes, int64_t pastEnd) {
  if (plain)
    plain->write(end + pastEnd, bytes.data(), std::ssize(bytes));
  else
    sink->write(bytes);
}

void SharedSink::funnel(std::string_view own, std::span<const int64_t> bounds) {
  const int senders = group.rank == 0 ? group.size : 0;
  Storage arrived;
  group.together([&] {
    int64_t most = 0;
    for (int rank = 1; rank < senders; ++rank)
      most = std::max(most, bounds[rank + 1] - bounds[rank]);
    arrived = Storage(most);
  });
  if (group.rank > 0 && !own.empty())
    group.start({{{0, const_cast<char *>(own.data()), std::ssize(own)}}}, {})->wait();
  std::exception_ptr failure; // It waits, so that no sender does.
  for (int rank = 0; rank < senders; ++rank) {
    const rt::Message message{rank, arrived.data(), bounds[rank + 1] - bounds[rank]};
    if (rank > 0 && message.bytes > 0)
      group.start({}, {&message, 1})->wait();
    try {
      if (!failure)
        write(rank == 0 ? own : std::string_view(arrived.data(), message.bytes), bounds[rank]);
    } catch (const rt::Error &) {
      failure = std::current_exception();
    }
  }
  group.together([&] {
    if (failure)
      std::rethrow_exception(failure);
  });
}

void SharedSink::append(const Sequence &sequence) {
  const int64_t bytes = formats::bytesOf(sequence.dtype);
  // A system call for each run costs more than moving such short ones to other ranks.
  const auto isScattered = [&](const Window &window) {
    return window.runLength() < window.size() && window.runLength() * bytes < 2048;
  };
  if (!direct || std::ranges::any_of(sequence.windows, isScattered)) {
    for (int64_t round = 0; round < sequence.rounds(); ++round) {
      const Array piece = sequence.gather(group, round);
      append({static_cast<const char *>(piece.values), static_cast<size_t>(piece.size() * bytes)});
    }
    return;
  }
  group.together([&] {
    const Window &window = sequence.windows[group.rank];
    const int64_t step = kSlabBytes / bytes;
    Storage scratch;
    for (int64_t first = 0; first < window.size(); first += step) {
      const int64_t last = std::min(window.size(), first + step);
      const auto *own = static_cast<const char *>(sequence.elements(first, last, scratch));
      window.forEachRun(first, last, [&](int64_t element, int64_t position, int64_t count) {
        plain->write(end + position * bytes, own + (element - first) * bytes, count * bytes);
      });
    }
  });
  end += sequence.size * bytes;
}

void SharedSink::finish() {
  group.together([&] {
    if (plain)
      plain->finish();
    if (sink)
      sink->finish();
  });
}

} // namespace sdlc::files
