#include "test/generator/outcome.h"

#include "runtime/core/error.h"
#include "test/generator/on_device.h"
#include "test/generator/program.h"

#include <fmt/ranges.h>

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace sdlc::generator {
namespace {

template <class List> void save(std::ostream &file, const List &list) {
  const size_t size = list.size();
  file.write(reinterpret_cast<const char *>(&size), sizeof size);
  file.write(reinterpret_cast<const char *>(list.data()), size * sizeof(typename List::value_type));
}

template <class List> void load(std::istream &file, List &list) {
  size_t size = 0;
  file.read(reinterpret_cast<char *>(&size), sizeof size);
  list.resize(size);
  file.read(reinterpret_cast<char *>(list.data()), size * sizeof(typename List::value_type));
}

} // namespace

Program::Program(const std::string &folder, uint64_t seed)
    : seed(seed), name(kernelName(seed)), path(fmt::format("{}/{}.mlir", folder, name)) {
  // The kernel's first line ends like `-> (tensor<?x?xf64>, i1) {`.
  constexpr std::array kElements{"i1", "i32", "i64", "f32", "f64"};
  std::string line;
  if (!std::getline(std::ifstream(path), line))
    rt::fail("{} has not been traced", name);
  std::istringstream results(line.substr(line.rfind("->")));
  for (std::string type; std::getline(results, type, ',');) {
    const auto element = std::ranges::find_if(kElements, [&](auto name) { return type.find(name) != type.npos; });
    types.push_back(
        {static_cast<rt::Element>(element - kElements.begin()), static_cast<int>(std::ranges::count(type, '?'))});
  }
}

void *Program::symbol(void *library, const std::string &prefix) const {
  void *found = dlsym(library, (prefix + name).c_str());
  if (found == nullptr)
    rt::fail("{} has not been compiled", name);
  return found;
}

Outcome Program::callIn(void *library, rt::Context &context, const Arguments &arguments, const BlockOf &blockOf) const {
  return call(reinterpret_cast<rt::Schedule *>(symbol(library, "sdlc_schedule_")), context, arguments, blockOf,
              library);
}

Outcome Program::call(const std::function<rt::Schedule> &schedule, rt::Context &context, const Arguments &arguments,
                      const BlockOf &blockOf, void *library) const {
  Outcome outcome;
  std::vector<rt::Slot> inputs = arguments.slots(), slots;
  for (OutputType type : types)
    slots.resize(slots.size() + 1 + type.rank);
  std::vector<int64_t> sizes;
  const auto run = [&] {
    schedule(&context, inputs.data(), slots.data());
    Arrays results;
    rt::Slot *slot = slots.data();
    for (OutputType type : types) {
      Outcome::Array array;
      int64_t size = 1;
      for (int axis = 0; axis < type.rank; ++axis) {
        const int64_t extent = array.shape.emplace_back(slot[1 + axis].i64);
        size *= array.block.emplace_back(blockOf ? blockOf(sizes.size(), axis, extent) : Range{0, extent}).length;
      }
      if (type.rank > 0)
        results.emplace_back(slot, size * rt::bytesOf(type.element));
      sizes.push_back(size);
      outcome.outputs.push_back(std::move(array));
      slot += 1 + type.rank;
    }
    return results;
  };
  try {
    context.beginCall(arguments.bytes());
    if (auto *onDevice =
            library != nullptr ? reinterpret_cast<OnDevice *>(dlsym(library, "sdlc_on_device")) : nullptr) {
      Arrays given;
      for (const auto &[slot, bytes] : arguments.arrays())
        given.emplace_back(&inputs[slot], bytes);
      onDevice(symbol(library, "sdlc_image_"), context, given, run);
    } else {
      run();
    }
    rt::Slot *slot = slots.data();
    for (size_t k = 0; k < types.size(); slot += 1 + types[k++].rank) {
      rt::withElementType(types[k].element, [&]<class T>(T) {
        const auto *data = static_cast<const T *>(types[k].rank == 0 ? slot : slot->buffer->data);
        outcome.outputs[k].elements.assign(data, data + sizes[k]);
      });
    }
  } catch (const rt::Error &error) {
    outcome = {.failure = error.what()};
  }
  context.pool.reclaim();
  return outcome;
}

void Program::saveExpected(const std::vector<Outcome> &outcomes) const {
  std::ofstream file(path + ".expected", std::ios::binary);
  for (const Outcome &outcome : outcomes) {
    save(file, outcome.failure);
    for (const Outcome::Array &array : outcome.outputs) {
      save(file, array.shape);
      save(file, array.elements);
    }
  }
}

std::vector<Outcome> Program::loadExpected() const {
  std::ifstream file(path + ".expected", std::ios::binary);
  std::vector<Outcome> outcomes(kRuns);
  for (Outcome &outcome : outcomes) {
    load(file, outcome.failure);
    outcome.outputs.resize(outcome.failure.empty() ? types.size() : 0);
    for (Outcome::Array &array : outcome.outputs) {
      load(file, array.shape);
      load(file, array.elements);
    }
  }
  if (!file)
    rt::fail("{} has not been interpreted", name);
  return outcomes;
}

std::string difference(const Outcome &expected, const Outcome &actual) {
  if (expected.failure.empty() != actual.failure.empty())
    return fmt::format("only {} fails: {}{}", actual.failure.empty() ? "interp" : "cpu", expected.failure,
                       actual.failure);
  for (size_t k = 0; k < expected.outputs.size(); ++k) {
    const Outcome::Array &want = expected.outputs[k], &got = actual.outputs[k];
    if (want.shape != got.shape)
      return fmt::format("output {} has shape {}, not {}", k, got.shape, want.shape);
    const std::vector<int64_t> positions = positionsOf(got.shape, got.block);
    for (size_t e = 0; e < positions.size(); ++e)
      if (got.elements[e] != want.elements[positions[e]])
        return fmt::format("output {} of shape {} has {} at position {}, not {}", k, want.shape, got.elements[e],
                           positions[e], want.elements[positions[e]]);
  }
  return "";
}

} // namespace sdlc::generator
