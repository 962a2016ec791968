// What the host sides of the dense factorizations share. Their first operand says whether the matrices are complex.
#pragma once

#include "runtime/gpu/routines/libraries.h"
#include "runtime/gpu/routines/matrix_jobs.h"
#include "runtime/gpu/routines/routine.h"

#include <optional>

namespace sdlc::rt::gpu {

/// An operand or result as a list of row-major matrices.
struct Matrices : MatrixList {
  Matrices(const View &view, bool complex);
  Matrices(Numbers numbers, bool complex, int64_t count, int64_t rows, int64_t columns)
      : MatrixList{numbers, complex, 0, rows * columns, columns, 1}, count(count), rows(rows), columns(columns) {}

  int64_t count, rows, columns;
};

/// Row-major matrices in double precision that last for a scope.
class ScratchMatrices {
public:
  ScratchMatrices(Device &device, bool complex, int64_t count, int64_t rows, int64_t columns)
      : memory(device, count * rows * columns * (complex ? 2 : 1)),
        list(numbersOf(memory.data()), complex, count, rows, columns) {}

private:
  Scratch<double> memory;

public:
  const Matrices list;
};

/// The launches of a kernel that calls `forMatrices`.
class BatchKernel {
public:
  /// A step on one matrix touches about so many `elements`.
  BatchKernel(Device &device, const Image &unit, const char *name, int64_t count, int64_t elements)
      : device(device), unit(unit), name(name), count(count), elements(elements) {}

  /// With `mayShareMatrix` false, no matrix gets more than a block.
  template <class Job> void run(Job job, bool mayShareMatrix = true) {
    const int64_t step = count > 0 ? plan(job.batch, mayShareMatrix) : 0;
    for (Batch &batch = job.batch; batch.begin < count; batch.begin = batch.end) {
      batch.end = std::min(count, batch.begin + step);
      device.launch(unit, name, gridOf(batch), job);
    }
  }

  /// For each matrix in turn, `factor(area)` calls a vendor's library between the kernel's two phases.
  template <class Job, class Factor> void runAround(Job job, Factor factor) {
    planWholeGrid(job.batch);
    for (Batch &batch = job.batch; batch.begin < count; batch.begin = batch.end) {
      batch.end = batch.begin + 1;
      batch.phase = Batch::BeforeLibrary;
      device.launch(unit, name, gridOf(batch), job);
      factor(batch.areas);
      batch.phase = Batch::AfterLibrary;
      device.launch(unit, name, gridOf(batch), job);
    }
  }

private:
  /// Both choose the crews and their areas, and return how many matrices one launch may take.
  int64_t plan(Batch &batch, bool mayShareMatrix);
  int64_t planWholeGrid(Batch &batch);
  int64_t blocksForOneMatrix() const;
  Grid gridOf(const Batch &batch) const;

  Device &device;
  const Image &unit;
  const char *name;
  int64_t count, elements;
  std::optional<Scratch<double>> areas;
};

/// The address of an area's Status::info.
inline int32_t *infoOf(double *area) {
  return reinterpret_cast<int32_t *>(reinterpret_cast<char *>(area) + offsetof(Status, info));
}

void orient(Device &device, OrientJob job);

} // namespace sdlc::rt::gpu
