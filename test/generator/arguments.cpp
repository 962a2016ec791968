#include "test/generator/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>

namespace sdlc::generator {
namespace {

using core::DType;
using Rows = std::vector<std::map<int64_t, int64_t>>;

int64_t drawElement(Dice &dice) { return dice.between(-kInputBound, kInputBound); }

/// Up to seven diagonals, which may be constant or have gaps.
Rows banded(Dice &dice, int64_t rowCount, int64_t columns, bool symmetric) {
  Rows rows(rowCount);
  const bool constant = dice.percent(30), gapped = dice.percent(30);
  for (int64_t offset : {0, 1, dice.between(2, 9), dice.between(2, 2 + columns / 4)}) {
    const int64_t shared = drawElement(dice);
    for (int64_t i = 0; i < rowCount; ++i) {
      const int64_t value = constant ? shared : drawElement(dice), j = i + offset;
      if (gapped && dice.percent(5))
        continue;
      if (j < columns)
        rows[i][j] = value;
      if (j < rowCount && i < columns)
        rows[j][i] = symmetric ? value : drawElement(dice);
    }
  }
  return rows;
}

/// The same matrix with its rows and columns renumbered alike.
Rows shuffled(Dice &dice, const Rows &square) {
  const std::vector<int> order = dice.permutation(square.size());
  Rows rows(square.size());
  for (size_t i = 0; i < rows.size(); ++i)
    for (auto [j, value] : square[i])
      rows[order[i]][order[j]] = value;
  return rows;
}

/// Short and empty rows, and sometimes a nearly full one.
Rows ragged(Dice &dice, int64_t rowCount, int64_t columns) {
  Rows rows(rowCount);
  const int64_t longRow = dice.between(0, 2 * rowCount);
  for (int64_t i = 0; i < rowCount && columns > 0; ++i)
    for (int64_t count = i == longRow ? 2 * columns : dice.between(0, 8); count > 0; --count)
      rows[i][dice.below(columns)] = drawElement(dice);
  return rows;
}

} // namespace

std::vector<int64_t> positionsOf(std::span<const int64_t> shape, std::span<const Range> block) {
  std::vector<int64_t> positions{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> longer;
    for (const int64_t outer : positions)
      for (int64_t i = 0; i < block[axis].length; ++i)
        longer.push_back(outer * shape[axis] + block[axis].begin + i);
    positions = std::move(longer);
  }
  return positions;
}

Arguments::Arguments(uint64_t seed, int run) : dice(~(seed * 16 + run)) {
  const Signature signature(seed);
  std::array<int64_t, 3> extents{};
  for (size_t axis = 0; axis < extents.size(); ++axis)
    extents[axis] = drawExtent(signature.lowest[axis], signature.highest[axis], run);
  text = fmt::format("extents {}, {}, {}", extents[0], extents[1], extents[2]);
  for (const Signature::Dense &input : signature.dense) {
    std::vector<int64_t> shape;
    int64_t size = 1;
    for (int axis : input.axes)
      size *= shape.emplace_back(extents[axis]);
    std::vector<int64_t> elements(size);
    for (int64_t &element : elements)
      element = input.dtype == DType::Bool ? dice.below(2) : drawElement(dice);
    add(input.dtype, shape, elements);
    inputSizes.push_back({.extents = shape, .value = shape.empty() ? elements[0] : 0});
  }
  if (signature.sparse)
    addSparse(signature.dtype, extents[(*signature.sparse)[0]], extents[(*signature.sparse)[1]]);
  originals = contents;
}

void Arguments::keep(size_t value, std::span<const int64_t> shape, std::span<const Range> block) {
  const std::vector<int64_t> positions = positionsOf(shape, block);
  const auto size = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies{});
  const size_t bytes = size == 0 ? 0 : contents[value].size() / size;
  std::vector<std::byte> kept(positions.size() * bytes);
  for (size_t k = 0; k < positions.size(); ++k)
    std::memcpy(&kept[k * bytes], &contents[value][positions[k] * bytes], bytes);
  originals[value] = kept;
  contents[value] = std::move(kept);
  buffers[value].data = contents[value].data();
}

void Arguments::keepBlock(size_t input, std::span<const Range> block) { keep(input, inputSizes[input].extents, block); }

void Arguments::keepRows(Range rows) {
  const size_t last = contents.size() - 1;
  const Range entries{offsets[rows.begin], offsets[rows.begin + rows.length] - offsets[rows.begin]};
  for (int64_t &offset : std::span(static_cast<int64_t *>(buffers[last - 2].data), offsets.size()))
    offset -= entries.begin;
  keep(last - 2, std::array{std::ssize(offsets)}, std::array{Range{rows.begin, rows.length + 1}});
  for (const size_t value : {last - 1, last})
    keep(value, {&offsets.back(), 1}, {&entries, 1});
}

int64_t Arguments::drawExtent(int64_t lowest, int64_t highest, int run) {
  if (run == 0)
    return highest;
  if (run == 1)
    return dice.percent(25) ? static_cast<int64_t>(std::bit_floor<uint64_t>(highest)) : dice.between(1, highest);
  return std::clamp<int64_t>(dice.among({0, 1, 1, 2, 3, 5, 7, 8, 13, 17, 31}), lowest, highest);
}

void Arguments::add(DType type, const std::vector<int64_t> &shape, const std::vector<int64_t> &elements) {
  std::vector<std::byte> &array = contents.emplace_back(elements.size() * rt::bytesOf(elementOf(type)));
  rt::withElementType(elementOf(type), [&]<class T>(T) {
    for (size_t k = 0; k < elements.size(); ++k)
      reinterpret_cast<T *>(array.data())[k] = static_cast<T>(elements[k]);
  });
  wholeBytes += std::ssize(array);
  buffers.push_back(rt::Buffer::borrow(array.data()));
  rt::Slot &first = words.emplace_back();
  if (shape.empty()) {
    std::memcpy(&first, array.data(), array.size());
  } else {
    first.buffer = &buffers.back();
    arraySlots.emplace_back(words.size() - 1, buffers.size() - 1);
  }
  for (int64_t extent : shape)
    words.push_back({extent});
}

void Arguments::addSparse(DType type, int64_t rowCount, int64_t columnCount) {
  const bool square = rowCount == columnCount, isBanded = dice.percent(70);
  const bool symmetric = isBanded && square && dice.percent(50), isShuffled = isBanded && square && dice.percent(35);
  Rows rows = isBanded ? banded(dice, rowCount, columnCount, symmetric) : ragged(dice, rowCount, columnCount);
  if (isShuffled)
    rows = shuffled(dice, rows);
  text += fmt::format("; {}{}{} matrix", isShuffled ? "shuffled " : "", symmetric ? "symmetric " : "",
                      isBanded ? "banded" : "ragged");

  std::vector<int64_t> columns, values;
  offsets = {0};
  for (const auto &row : rows) {
    for (auto [column, value] : row) {
      columns.push_back(column);
      values.push_back(value);
    }
    offsets.push_back(std::ssize(columns));
  }
  add(DType::Int64, {}, {rowCount});
  add(DType::Int64, {}, {columnCount});
  add(DType::Int64, {rowCount + 1}, offsets);
  add(DType::Int32, {std::ssize(columns)}, columns);
  add(type, {std::ssize(values)}, values);
  inputSizes.push_back({.extents = {rowCount, columnCount}, .entries = offsets.back()});
}

std::vector<std::pair<size_t, int64_t>> Arguments::arrays() const {
  std::vector<std::pair<size_t, int64_t>> found;
  found.reserve(arraySlots.size());
  for (const auto &[slot, value] : arraySlots)
    found.emplace_back(slot, std::ssize(contents[value]));
  return found;
}

} // namespace sdlc::generator
