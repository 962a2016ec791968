#include "sdlc/core/kernel.h"
#include "tracer.h"

#include <algorithm>

namespace sdlc::core {

Variant &variant() {
  static Variant instance;
  return instance;
}

void Variant::choose(const std::vector<std::string> &given) { words = given; }

void Variant::beginKernel(const std::string &name) {
  applies = !words.empty() && words[0] == name;
  tracer().hasProgress = false;
}

std::string Variant::valueOf(const std::string &input) const {
  for (const std::string &word : words)
    if (applies && word.starts_with(input + '='))
      return word.substr(input.size() + 1);
  return "";
}

bool Variant::asksProgress() const {
  tracer().hasProgress = true;
  return applies && words.back() == "--progress";
}

int Variant::progress() const { return !tracer().hasProgress ? 0 : asksProgress() ? 2 : 1; }

} // namespace sdlc::core
