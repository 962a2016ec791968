// The file formats on several ranks, for tests. One start runs many cases:
//   sdlc-convert-ranks CASES [--unchecked]
// Each line of CASES has, between tabs: a folder to work in, a layout, INPUT, and KIND=OUTPUT words. The layout is
// "rows", "columns", "whole", or the seed of a random one. Rank 0 prints "ok" or the error for each.
//
// Unless told not to, each rank also reads the input alone, and the line starts with "MISMATCH" if it differs.

#include "runtime/distributed/files/files.h"
#include "runtime/formats/box.h"
#include "runtime/formats/numbers.h"
#include "runtime/formats/outline.h"
#include "test/formats/kinds.h"

#include <fstream>
#include <random>

using namespace sdlc;
using formats::Array;

namespace {

struct Mismatch : std::logic_error {
  using logic_error::logic_error;
};

void expect(bool holds, const std::string &what) {
  if (!holds)
    throw Mismatch("MISMATCH: " + what);
}

/// In a random layout, each prime factor of the ranks splits an axis or repeats the blocks, and cuts fall anywhere.
rt::Box boxOf(const files::Input &input, bool sparse, const std::string &layout, const rt::Group &group) {
  const std::vector<int64_t> &shape = input.shape();
  const size_t axes = sparse ? 1 : shape.size();
  const bool random = formats::isDigit(layout[0]);
  std::mt19937 generator(random ? std::stoi(layout) : 0);
  std::vector<int> blocks(axes + 1, 1), place(axes + 1);
  for (int left = group.size, rank = group.rank, factor = 2; left > 1; ++factor) {
    for (; left % factor == 0; left /= factor, rank /= factor) {
      const size_t axis = random                           ? generator() % (axes + 1)
                          : layout == "whole" || axes == 0 ? axes
                          : layout == "rows"               ? 0
                                                           : axes - 1;
      place[axis] += blocks[axis] * (rank % factor);
      blocks[axis] *= factor;
    }
  }
  rt::Box box;
  for (size_t axis = 0; axis < axes; ++axis) {
    std::vector<int64_t> cuts{0, shape[axis]};
    for (int k = 1; k < blocks[axis]; ++k)
      cuts.push_back(random ? static_cast<int64_t>(generator() % (shape[axis] + 1)) : shape[axis] * k / blocks[axis]);
    std::ranges::sort(cuts);
    if (sparse && !random)
      cuts = input.balancedRows(blocks[axis]);
    box.push_back({cuts[place[axis]], cuts[place[axis] + 1]});
  }
  return box;
}

void expectBytes(const void *part, int64_t at, const void *whole, int64_t position, int64_t count, int64_t bytes) {
  expect(count == 0 || std::memcmp(static_cast<const char *>(part) + at * bytes,
                                   static_cast<const char *>(whole) + position * bytes, count * bytes) == 0,
         fmt::format("the elements from {} on", position));
}

void expectPartOf(const files::Block &block, const Array &whole) {
  const Array &part = block.array;
  const int64_t bytes = formats::bytesOf(whole.dtype);
  expect(block.shape == whole.shape && part.dtype == whole.dtype && part.isSparse() == whole.isSparse(), "the kind");
  if (!whole.isSparse()) {
    formats::Window(whole.shape, {block.origin, part.shape})
        .forEachRun(0, part.size(), [&](int64_t element, int64_t position, int64_t count) {
          expectBytes(part.values, element, whole.values, position, count, bytes);
        });
    return;
  }
  const int64_t *offsets = whole.offsets + block.origin[0];
  for (int64_t row = 0; row <= part.shape[0]; ++row)
    expect(part.offsets[row] == offsets[row] - offsets[0], "the offsets");
  expectBytes(part.indices, 0, whole.indices, offsets[0], part.size(), 4);
  expectBytes(part.values, 0, whole.values, offsets[0], part.size(), bytes);
}

/// Each cut is the first row with its share of the rows and entries before it.
void expectBalanced(const files::Input &input, const Array &whole, rt::Group &group) {
  const std::vector<int64_t> cuts = input.balancedRows(group.size), before = input.entriesBefore(cuts);
  group.together([&] {
    expect(input.entries() == whole.size() && cuts.back() == whole.shape[0], "the counts");
    for (int k = 0; k <= group.size; ++k) {
      const int64_t row = cuts[k], share = (whole.size() + whole.shape[0]) * k / group.size;
      expect(before[k] == whole.offsets[row] && row + before[k] >= share &&
                 (row == 0 || row - 1 + whole.offsets[row - 1] < share),
             "the balance");
    }
  });
}

void runCase(rt::Group &group, const std::vector<std::string> &words, bool checked, rt::Team &team) {
  std::filesystem::current_path(words[0]);
  std::optional<Kinds> kinds;
  group.together([&] { kinds.emplace(std::span(words).subspan(3)); });
  std::vector<Array> wholes;
  std::string expectedError;
  try {
    if (checked)
      wholes = formats::read(words[2], kinds->wanted, team);
  } catch (const rt::Error &error) {
    expectedError = error.what();
  }

  std::vector<files::Block> results;
  try {
    std::vector<files::Input> inputs = files::open(group, words[2], kinds->wanted, team);
    for (size_t k = 0; k < inputs.size(); ++k) {
      const bool sparse = kinds->wanted[k].sparse;
      if (sparse && !wholes.empty())
        expectBalanced(inputs[k], wholes[k], group);
      const rt::Box box = boxOf(inputs[k], sparse, words[1], group);
      files::Block block{inputs[k].shape(), std::vector<int64_t>(inputs[k].shape().size()), inputs[k].take(box)};
      group.together([&] {
        for (size_t axis = 0; axis < box.size(); ++axis) {
          block.origin[axis] = box[axis].begin;
          expect(block.array.shape[axis] == box[axis].length(), "the block's shape");
        }
        if (!wholes.empty())
          expectPartOf(block, wholes[k]);
      });
      if (kinds->saved[k])
        results.push_back(std::move(block));
    }
  } catch (const rt::SharedError &error) {
    // A rank that runs out of memory goes on to the size of its own block.
    const auto gist = [](std::string_view text) { return text.substr(0, text.find(": an array needs")); };
    expect(!checked || gist(error.what()) == gist(expectedError),
           fmt::format("{} FOR {}", error.what(), expectedError));
    throw;
  }
  expect(expectedError.empty(), "no error FOR " + expectedError);
  files::write(group, kinds->outputs, results, team);
}

} // namespace

int main(int argc, char **argv) {
  rt::Ranks ranks(rt::Role::Program);
  rt::Group &group = ranks.world();
  rt::Team team(0);
  const bool checked = argc < 3;
  std::ifstream cases(argv[1]);
  for (std::string line; std::getline(cases, line);) {
    std::string outcome = "ok";
    try {
      runCase(group, formats::split(line, '\t'), checked, team);
    } catch (const rt::SharedError &error) {
      outcome = error.what();
    } catch (const Mismatch &error) {
      outcome = error.what();
    }
    if (group.rank == 0)
      fmt::print("{}\n", outcome);
    std::fflush(stdout);
  }
}
