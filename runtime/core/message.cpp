#include "runtime/core/message.h"

#include <fmt/format.h>

namespace sdlc::rt {
namespace {

constexpr int64_t kShownAtEachEnd = 3;
/// An array of at most this many elements is shown whole.
constexpr int64_t kShownWhole = 1000;

void append(std::string &text, const View &view, int32_t axis, int64_t position) {
  if (axis == view.rank) {
    withElementType(view.element, [&]<class T>(T) { text += fmt::to_string(view.as<T>()[position]); });
    return;
  }
  const int64_t extent = view.shape[axis];
  const bool elided = (view.size() > kShownWhole || extent > kShownWhole) && extent > 2 * kShownAtEachEnd;
  text += '[';
  for (int64_t index = 0; index < extent; ++index) {
    if (index > 0)
      text += ", ";
    if (elided && index == kShownAtEachEnd) {
      text += "..., ";
      index = extent - kShownAtEachEnd;
    }
    append(text, view, axis + 1, position * extent + index);
  }
  text += ']';
}

} // namespace

std::string formatMessage(std::string_view message, std::span<const View> values) {
  std::string text;
  while (!message.empty()) {
    const std::string_view pair = message.substr(0, 2);
    if (pair == "{}" && !values.empty()) {
      append(text, values.front(), 0, 0);
      values = values.subspan(1);
      message.remove_prefix(2);
    } else {
      text += message.front();
      message.remove_prefix(pair == "{{" || pair == "}}" ? 2 : 1);
    }
  }
  return text;
}

} // namespace sdlc::rt
