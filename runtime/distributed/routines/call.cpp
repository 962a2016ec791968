#include "runtime/distributed/routines/call.h"

#include "runtime/distributed/routines/blocks.h"

#include <cstring>

namespace sdlc::rt {
namespace {

/// The splits follow the usual inputs.
const Split &splitAt(std::span<const View> inputs, size_t number) {
  return **inputs.data()[inputs.size() + number].as<const Split *>();
}

} // namespace

int64_t byGrain(int64_t usual, int64_t finest) {
  static const bool isFinest = std::getenv("SDLC_GRAIN") != nullptr;
  return isFinest ? finest : usual;
}

void runSerial(Routine *routine, const std::vector<Argument> &inputs, const std::vector<Argument> &outputs,
               Team *team) {
  std::vector<View> views;
  for (const auto *arguments : {&inputs, &outputs})
    for (const Argument &argument : *arguments)
      views.push_back(argument.view());
  routine(views.data(), views.data() + inputs.size(), team);
}

Call::Call(Routine *serial, std::string_view letters, std::span<const View> inputs, std::span<const View> outputs,
           Team *team)
    : inputs(inputs.data()), outputs(outputs.data()), team(team), ranks(*splitAt(inputs, 0).ranks),
      group(ranks.group(splitAt(inputs, 0).gridAxes)), serial(serial) {
  size_t arrays = 0, splits = 0;
  const auto blockOf = [&](const View &view) {
    if (view.rank == 0 || letters[std::min(arrays++, letters.size() - 1)] == 'w')
      return Block{view};
    const Split &split = splitAt(inputs, splits++);
    const int64_t begin = std::min(split.origin, split.extent);
    return Block{view, &split, {begin, begin + split.length}, split.extent};
  };
  for (const View &view : inputs)
    in.push_back(blockOf(view));
  for (const View &view : outputs)
    out.push_back(blockOf(view));
}

bool Call::fitsIn(int64_t bytes) const {
  const auto fits = [&](const Block &block) { return block.split == nullptr || block.wholeBytes() <= bytes; };
  return std::ranges::all_of(in, fits) && std::ranges::all_of(out, fits);
}

void Call::run(void (*distributed)(const Call &)) const {
  if (group.size == 1)
    return serial(inputs, outputs, team);
  // One collective for each input is the least that any method takes.
  if (fitsIn(byGrain(32 << 10, 0)))
    return runWhole();
  distributed(*this);
}

void Call::runWhole() const {
  std::vector<Memory> wholes;
  std::vector<Argument> wholeInputs, wholeOutputs;
  for (const Block &block : in)
    wholeInputs.push_back(block.split == nullptr
                              ? Argument(block)
                              : Argument(block, wholes.emplace_back(gatherRows(group, block)).data(), block.extent));
  for (const Block &block : out)
    wholeOutputs.push_back(block.split == nullptr
                               ? Argument(block)
                               : Argument(block, wholes.emplace_back(block.wholeBytes()).data(), block.extent));
  runSerial(serial, wholeInputs, wholeOutputs, team);
  for (size_t k = 0; k < out.size(); ++k)
    if (out[k].split != nullptr)
      keepOwnRows(wholeOutputs[k].view().data, out[k]);
}

void Call::fallBack() const {
  ++ranks.traffic.counts().fallbacks;
  runWhole();
}

} // namespace sdlc::rt
