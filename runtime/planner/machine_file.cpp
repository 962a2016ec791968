#include "runtime/planner/machine_file.h"

#include "runtime/core/error.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>
#include <variant>

namespace sdlc::rt {
namespace {

constexpr int64_t kVersion = 1;

/// A key's name gives its unit. Its range holds any real machine, and catches a figure in another unit.
struct Key {
  std::string_view name;
  std::variant<int64_t *, double *> field;
  double unit, least, most;
};

std::vector<Key> keysOf(Machine &machine) {
  constexpr double kKiB = 0x1p10, kMiB = 0x1p20, kGiB = 0x1p30;
  return {
      {"node.cores", &machine.cores, 1, 1, 1e6},
      {"node.ranks", &machine.ranksPerNode, 1, 1, 1e6},
      {"node.memory_gib", &machine.memoryBytes, kGiB, 1e-3, 1e6},
      {"node.memory_gb_per_s", &machine.memoryBandwidth, 1e9, 1e-3, 1e6},
      {"node.l3_mib", &machine.l3Bytes, kMiB, 0, 1e5},
      {"core.gflops", &machine.flopRate, 1e9, 1e-3, 1e6},
      {"core.l1_kib", &machine.l1Bytes, kKiB, 1, 1e4},
      {"core.l2_kib", &machine.l2Bytes, kKiB, 16, 1e5},
      {"core.cache_gb_per_s", &machine.cacheBandwidth, 1e9, 1e-3, 1e6},
      {"core.memory_gb_per_s", &machine.coreBandwidth, 1e9, 1e-3, 1e6},
      {"link.within_node.latency_us", &machine.withinNode.latency, 1e-6, 1e-3, 1e7},
      {"link.within_node.gb_per_s", &machine.withinNode.bandwidth, 1e9, 1e-6, 1e6},
      {"link.between_nodes.latency_us", &machine.betweenNodes.latency, 1e-6, 1e-3, 1e7},
      {"link.between_nodes.gb_per_s", &machine.betweenNodes.bandwidth, 1e9, 1e-6, 1e6},
  };
}

std::string readText(const std::string &path) {
  constexpr size_t kMostBytes = 1 << 20;
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text(kMostBytes, 0);
  if (file)
    text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0)
    fail("{}: cannot read the machine file: {}", path, std::strerror(errno));
  if (text.size() == kMostBytes || text.find('\0') != std::string::npos)
    fail("{}: a machine file is a short TOML text; save it as UTF-8", path);
  return text;
}

class Reader {
public:
  Reader(const std::string &path, Machine &machine) : path(path), keys(keysOf(machine)) {}

  void read(const toml::table &table, const std::string &prefix) const {
    for (const auto &[key, node] : table) {
      const std::string name = prefix + std::string(key.str());
      const auto known = std::ranges::find(keys, name, &Key::name);
      if (known != keys.end())
        assign(*known, node);
      else if (node.is_table() && !within(name + '.').empty())
        read(*node.as_table(), name + '.');
      else if (!within(name + '.').empty())
        fail("{}:{}: {} is a table; begin it with the line [{}]", path, key.source().begin.line, name, name);
      else if (name != "version" && name != "name")
        fail("{}:{}: unknown key {}; expected {}{}", path, key.source().begin.line, name,
             prefix.empty() ? "version, name, " : "", fmt::join(within(prefix), ", "));
    }
  }

private:
  /// The keys and tables directly in a table.
  std::vector<std::string_view> within(std::string_view prefix) const {
    std::vector<std::string_view> names;
    for (const Key &key : keys)
      if (key.name.starts_with(prefix))
        names.push_back(key.name.substr(prefix.size(), key.name.find('.', prefix.size()) - prefix.size()));
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
  }

  void assign(const Key &key, const toml::node &node) const {
    const auto line = node.source().begin.line;
    if (!node.is_number())
      fail("{}:{}: {} must be a number, without quotes or a unit", path, line, key.name);
    const double value = node.is_integer() ? static_cast<double>(**node.as_integer()) : **node.as_floating_point();
    if (!(value >= key.least && value <= key.most))
      fail("{}:{}: {} is {}, but must be from {} to {}", path, line, key.name, value, key.least, key.most);
    if (key.unit == 1 && value != std::floor(value))
      fail("{}:{}: {} is {}, but must be a whole number", path, line, key.name, value);
    std::visit([&]<class T>(T *field) { *field = static_cast<T>(value * key.unit); }, key.field);
  }

  const std::string &path;
  std::vector<Key> keys;
};

} // namespace

Machine readMachine(const std::string &path) {
  toml::table table;
  try {
    table = toml::parse(readText(path));
  } catch (const toml::parse_error &error) {
    fail("{}:{}:{}: not valid TOML: {}", path, error.source().begin.line, error.source().begin.column,
         error.description());
  }
  const toml::node *version = table.get("version");
  if (version == nullptr)
    fail("{}: a machine file begins with the line version = {}", path, kVersion);
  if (!version->is_number())
    fail("{}:{}: version must be a number, without quotes", path, version->source().begin.line);
  if (version->value<int64_t>() != kVersion)
    fail("{}:{}: this sdlc reads only machine files with version = {}", path, version->source().begin.line, kVersion);
  Machine machine;
  Reader(path, machine).read(table, "");
  return machine;
}

} // namespace sdlc::rt
