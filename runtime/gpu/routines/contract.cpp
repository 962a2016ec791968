// Batches of matrix products, with any strides.

#include "runtime/gpu/routines/contract_jobs.h"
#include "runtime/gpu/routines/libraries.h"
#include "runtime/gpu/routines/routine.h"

#include <optional>

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_contract;

namespace {

/// A factor as BLAS takes it: a column-major matrix of the result's type. If it is not one, it is copied.
class BlasFactor {
public:
  BlasFactor(Device &device, const ContractJob &job, Factor factor) {
    const auto fits = [](int64_t unit, int64_t leading, int64_t extent) {
      return unit == 1 && leading >= extent && leading <= INT32_MAX;
    };
    if (factor.numbers.bytes != job.c.bytes || factor.batchStride < 0 ||
        !(fits(factor.lineStride, factor.depthStride, factor.lines) ||
          fits(factor.depthStride, factor.lineStride, job.depth))) {
      const int64_t batch = factor.batchStride == 0 ? 1 : job.batch, size = factor.lines * job.depth;
      const Numbers packed = copy.emplace(device, job.c, batch * size);
      device.launch(sdlc_unit_contract, "pack_factor", threadForEach(device, batch * size),
                    PackJob{factor, packed, batch, job.depth});
      factor = {packed, 0, batch == 1 ? 0 : size, job.depth, 1, factor.lines};
    }
    linesAreRows = factor.lineStride == 1;
    matrix = {static_cast<char *>(factor.numbers.data) + factor.origin * job.c.bytes,
              linesAreRows ? factor.depthStride : factor.lineStride, factor.batchStride};
  }

  BlasMatrix matrix{};
  bool linesAreRows;

private:
  std::optional<ScratchNumbers> copy;
};

/// A row-major C is a column-major C^T = B^T A^T.
bool multiplyByLibrary(Device &device, const ContractJob &job) {
  const int64_t m = job.a.lines, n = job.b.lines;
  if (!job.c.real || job.columnStride != 1 || job.rowStride < n ||
      (job.batch > 1 && job.batchStride < m * job.rowStride) ||
      std::max({m, job.rowStride, job.depth, job.batch}) > INT32_MAX ||
      !blasServes(device, std::min({m, n, job.depth})))
    return false;
  const BlasFactor a(device, job, job.a), b(device, job, job.b);
  gemm(device, job.c.bytes == 4, !b.linesAreRows, a.linesAreRows, n, m, job.depth, b.matrix, a.matrix,
       {job.c.data, job.rowStride, job.batch > 1 ? job.batchStride : 0}, job.batch);
  return true;
}

void multiplyByTiles(Device &device, ContractJob job) {
  const int64_t m = job.a.lines, n = job.b.lines;
  // Square tiles read least. A narrow result gives its threads to the other side, and then to slices of the sum.
  const int forRows = ceilLog2(sharesOf(m, kPatch)), forColumns = ceilLog2(sharesOf(n, kPatch));
  constexpr int kThreadBits = ceilLog2(kBlockThreads), kMostBits = 6;
  job.rowBits = std::min({forRows, kMostBits, kThreadBits - std::min(forColumns, kThreadBits / 2)});
  job.columnBits = std::min({forColumns, kMostBits, kThreadBits - job.rowBits});
  const int height = kPatch << job.rowBits, width = kPatch << job.columnBits;
  job.stageBits = std::min(bitsToHold(kStagedElements / (height + width + 2)) - 1, ceilLog2(job.depth));

  // The split depends only on the extents, and so the bits of the result do.
  constexpr int64_t kEnoughBlocks = 512;
  const int64_t tiles = job.batch * sharesOf(m, height) * sharesOf(n, width), stage = int64_t{1} << job.stageBits;
  job.span =
      stage * std::max<int64_t>(device.finestGrain() ? 1 : 8,
                                sharesOf(job.depth, stage * sharesOf(device.finestGrain() ? 4 : kEnoughBlocks, tiles)));
  job.parts = sharesOf(job.depth, job.span);
  const Scratch<Word> partial(device, job.parts > 1 ? job.batch * m * n * job.parts : 0);
  job.partial = partial.data();

  constexpr int64_t kMostFloatTerms = 1024;
  const int64_t terms = std::min(job.span, job.depth) >> (kThreadBits - job.rowBits - job.columnBits);
  const bool single =
      job.a.numbers.bytes == 4 && job.b.numbers.bytes == 4 && job.c.bytes == 4 && terms <= kMostFloatTerms;
  device.launch(sdlc_unit_contract,
                !job.c.real ? "multiply_tiles_i64"
                : single    ? "multiply_tiles_f32"
                            : "multiply_tiles_f64",
                blockForEach(device, tiles * job.parts), job);
  if (job.parts > 1)
    device.launch(sdlc_unit_contract, "sum_elements",
                  threadForEach(device, job.batch * m * n * std::min<int64_t>(sharesOf(job.parts, 4), device.lanes())),
                  job);
}

} // namespace

/// (a, b, batch, m, n, k, aOffset, aBatch, aRow, aColumn, bOffset, bBatch, bRow, bColumn, cBatch, cRow, cColumn) -> c,
/// where c[z cBatch + i cRow + j cColumn] is the sum over l of a[aOffset + z aBatch + i aRow + l aColumn] times
/// b[bOffset + z bBatch + l bRow + j bColumn]. Strides count elements. All three have one type, except that c may be
/// double where the others are float.
SDLC_DEFINE_GPU_ROUTINE(contract) {
  const auto at = [&](int number) { return integerOf(inputs[number]); };
  ContractJob job{.a = {numbersOf(inputs[0]), at(6), at(7), at(8), at(9), at(3)},
                  .b = {numbersOf(inputs[1]), at(10), at(11), at(13), at(12), at(4)},
                  .c = numbersOf(outputs[0]),
                  .batchStride = at(14),
                  .rowStride = at(15),
                  .columnStride = at(16),
                  .batch = at(2),
                  .depth = at(5)};
  const int64_t size = job.a.lines * job.b.lines;
  if (job.batch * size == 0)
    return;
  if (std::abs(job.rowStride) < std::abs(job.columnStride)) {
    std::swap(job.a, job.b);
    std::swap(job.rowStride, job.columnStride);
  }
  if (job.depth <= 4 || (job.depth <= 32 && size <= kBlockThreads))
    device.launch(sdlc_unit_contract, "sum_elements", threadForEach(device, job.batch * size), job);
  else if (!multiplyByLibrary(device, job))
    multiplyByTiles(device, job);
}

} // namespace sdlc::rt::gpu
