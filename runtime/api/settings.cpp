#include "runtime/api/settings.h"

#include "runtime/api/context.h"
#include "runtime/planner/machine_file.h"

#include <charconv>
#include <iterator>
#include <sstream>

namespace sdlc::rt {

std::optional<int> parseSteps(std::string_view text) {
  if (text == "auto" || text == "off")
    return text == "auto" ? Context::kAutoSteps : Context::kNoSteps;
  int steps = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), steps);
  if (error != std::errc() || end != text.end() || steps < 1 || steps > 1024)
    return std::nullopt;
  return steps;
}

void Settings::describeMachine(const std::string &path) {
  machine = path.empty() ? nullptr : std::make_shared<Machine>(readMachine(path));
}

} // namespace sdlc::rt

int sdlc_set_option(sdlc_context *context, const char *name, const char *value) {
  using namespace sdlc::rt;
  return guarded(context, [&] {
    const std::string option = name != nullptr ? name : "", text = value != nullptr ? value : "";
    Settings &settings = context->settings;
    if (option == "s-step") {
      if (!text.empty() && !parseSteps(text))
        refuse("s-step needs {}, not '{}'", kStepsSpelling, text);
      settings.sStep = parseSteps(text);
    } else if (option == "machine") {
      settings.describeMachine(text);
    } else if (option == "split") {
      std::istringstream words(text);
      settings.splits.assign(std::istream_iterator<std::string>(words), {});
    } else {
      refuse("there is no option '{}'; the options are s-step, machine and split", option);
    }
  });
}
