#include "tools/sdlc/files.h"

#include "runtime/core/error.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

namespace sdlc::tool {

std::string readFile(const fs::path &path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

void writeFile(const fs::path &path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file)
    rt::fail("cannot write {}: {}", path.string(), std::strerror(errno));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    if (end > begin)
      pieces.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return pieces;
}

Scratch::Scratch(const fs::path &parent) {
  std::string name = fs::absolute(parent) / fmt::format("{}XXXXXX", kPrefix);
  if (mkdtemp(name.data()) == nullptr)
    rt::fail("cannot write in {}: {}", parent.string(), std::strerror(errno));
  path = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

} // namespace sdlc::tool
