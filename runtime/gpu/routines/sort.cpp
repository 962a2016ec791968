// Short rows are sorted within a block, long ones by radix, and a few of a long row are selected without sorting it.

#include "runtime/gpu/routines/sort.h"

#include "runtime/gpu/routines/routine.h"
#include "runtime/gpu/routines/scan.h"
#include "runtime/gpu/routines/sort_jobs.h"

#include <optional>

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_sort;

namespace {

uint64_t lowBits(int count) { return count == 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

KeyForm formOf(const View &values, bool descending, bool exact) {
  const uint64_t mask = lowBits(8 * static_cast<int>(bytesOf(values.element))), sign = mask ^ mask >> 1;
  return {descending ? ~sign : sign, mask, exact};
}

/// Room for what one pass of a job hands to the next.
class Stage {
public:
  Stage(Device &device, const SortJob &job, int64_t length, int32_t positionBytes)
      : values(device, job.from.values, job.rows * length),
        positions(device, {nullptr, positionBytes, false}, job.to.positions.data != nullptr ? job.rows * length : 0),
        rows{values, job.to.positions.data != nullptr ? positions : Numbers{}, length} {}

  ScratchNumbers values, positions;
  SortRows rows;
};

void sortByRadix(Device &device, const SortJob &job) {
  const int64_t length = job.from.length;
  const int passes = std::max(1, static_cast<int>(sharesOf(std::bit_width(job.form.mask), kDigitBits)));
  SortJob pass = job;
  pass.segments = sharesOf(length, kSortTile);
  const int64_t tiles = job.rows * pass.segments;
  const Scratch<int64_t> starts(device, tiles * kDigits + 1);
  pass.starts = starts.data();
  std::optional<Stage> stages[2];
  for (int number = 0; number < passes; ++number, pass.shift += kDigitBits, pass.from = pass.to) {
    std::optional<Stage> &stage = stages[number % 2];
    if (number + 1 < passes && !stage)
      stage.emplace(device, job, length, length <= UINT32_MAX ? 4 : 8);
    pass.to = number + 1 < passes ? stage->rows : job.to;
    device.launch(sdlc_unit_sort, "count_digits", blockForEach(device, tiles), pass);
    prefixSums(device, starts.data(), tiles * kDigits, starts.data());
    device.launch(sdlc_unit_sort, "move_by_digit", blockForEach(device, tiles), pass);
  }
}

void sortRows(Device &device, const SortJob &job) {
  const int64_t length = job.from.length, wanted = job.to.length;
  if (job.rows == 0 || wanted == 0)
    return;
  if (length <= (device.finestGrain() && job.rows == 1 ? 32 : kSortTile))
    return device.launch(sdlc_unit_sort, "sort_short_rows",
                         blockForEach(device, sharesOf(job.rows, kSortTile >> ceilLog2(length))), job);
  if (wanted > kMostSelected || 2 * wanted > length)
    return sortByRadix(device, job);

  // A segment must be long to repay its first sort, and its positions have 32 bits.
  const int64_t longEnough = device.finestGrain() ? 4 * wanted : 4 * kSortTile;
  SortJob pass = job;
  pass.segments =
      std::max(sharesOf(length, INT32_MAX), std::min(length / longEnough, 8 * device.multiprocessors() / job.rows));
  std::optional<Stage> candidates;
  if (pass.segments > 1)
    pass.to = candidates.emplace(device, job, pass.segments * wanted, 8).rows;
  device.launch(sdlc_unit_sort, "select_best", blockForEach(device, job.rows * pass.segments), pass);
  if (candidates)
    sortRows(device, {candidates->rows, job.to, job.rows, job.form});
}

void sortLastAxis(Device &device, const View &x, KeyForm form, const View *values, const View *positions) {
  const int last = x.rank - 1;
  const SortRows to{values != nullptr ? numbersOf(*values) : Numbers{},
                    positions != nullptr ? numbersOf(*positions) : Numbers{},
                    (values != nullptr ? values : positions)->shape[last]};
  sortRows(device, {{numbersOf(x), {}, x.shape[last]}, to, productOf(x.shape, last), form});
}

void search(Device &device, const SearchJob &job) {
  device.launch(sdlc_unit_sort, "search_sorted", threadForEach(device, job.count), job);
}

} // namespace

void sortByKey(Device &device, Numbers keys, int64_t count, int bits, void *sorted, int64_t *order) {
  sortRows(device,
           {{keys, {}, count}, {{sorted, keys.bytes, false}, numbersOf(order), count}, 1, {0, lowBits(bits), false}});
}

SDLC_DEFINE_GPU_ROUTINE(sort) {
  sortLastAxis(device, inputs[0], formOf(inputs[0], integerOf(inputs[1]), true), outputs, nullptr);
}

SDLC_DEFINE_GPU_ROUTINE(argsort) {
  sortLastAxis(device, inputs[0], formOf(inputs[0], integerOf(inputs[1]), false), nullptr, outputs);
}

SDLC_DEFINE_GPU_ROUTINE(top_k) {
  sortLastAxis(device, inputs[0], formOf(inputs[0], !integerOf(inputs[1]), false), outputs, outputs + 1);
}

SDLC_DEFINE_GPU_ROUTINE(searchsorted) {
  search(device, {numbersOf(inputs[0]), numbersOf(inputs[1]), numbersOf(outputs[0]), inputs[0].size(), inputs[1].size(),
                  integerOf(inputs[2]) ? SearchJob::AfterEquals : SearchJob::BeforeEquals});
}

SDLC_DEFINE_GPU_ROUTINE(isin) {
  const View &members = inputs[1];
  const int64_t size = members.size();
  const ScratchNumbers sorted(device, numbersOf(members), size);
  sortRows(device, {{numbersOf(members), {}, size}, {sorted, {}, size}, 1, formOf(members, false, false)});
  search(device, {sorted, numbersOf(inputs[0]), numbersOf(outputs[0]), size, inputs[0].size(), SearchJob::Membership});
}

} // namespace sdlc::rt::gpu
