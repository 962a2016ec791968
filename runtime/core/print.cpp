#include "runtime/core/print.h"

#include "runtime/core/listener.h"
#include "runtime/core/message.h"

#include <cstdio>

namespace sdlc::rt {

void print(const Context &context, std::string_view message, std::span<const View> values) {
  if (message.starts_with(Listener::kProgressMark) && message.ends_with("{}{}") && values.size() == 2) {
    if (context.listener != nullptr)
      context.listener->progress(message.substr(1, message.size() - 5), *values[0].as<int64_t>(),
                                 *values[1].as<double>());
  } else if (message.starts_with(Listener::kComplaintMark)) {
    if (context.listener != nullptr)
      context.listener->complain(formatMessage(message.substr(1), values));
  } else if (context.prints) {
    const std::string line = formatMessage(message, values) + '\n';
    std::fwrite(line.data(), 1, line.size(), stdout);
    std::fflush(stdout);
  }
}

} // namespace sdlc::rt
