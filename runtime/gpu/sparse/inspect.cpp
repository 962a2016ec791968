// Makes a layout with kernels, and keeps it as long as a CPU would keep its own.
#include "runtime/gpu/entry_points.h"
#include "runtime/gpu/routines/routine.h"
#include "runtime/gpu/routines/scan.h"
#include "runtime/gpu/routines/sparse_patterns.h"
#include "runtime/gpu/sparse/layout.h"
#include "runtime/schedule/layouts.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_packing;

namespace {

/// Packing reads the matrix twice, writes it once, and waits for the device.
constexpr int64_t kProductsThatRepay = 8;

class StoredLayout {
public:
  StoredLayout(Device &device, const Csr &matrix, int64_t entries, bool transposed, bool packs) {
    const int64_t width = bytesOf(matrix.element);
    Layout layout{matrix.rows, matrix.offsets, matrix.indices, matrix.values};
    if (transposed) {
      auto *offsets = keep<int64_t>(device, matrix.columns + 1);
      auto *rows = keep<int32_t>(device, entries);
      void *values = keep<char>(device, entries * width);
      transposeSparse(device, {matrix.offsets, matrix.indices, matrix.rows, entries}, matrix.columns, matrix.values,
                      width, offsets, rows, values);
      layout = {matrix.columns, offsets, rows, values};
    }
    const int64_t slices = sharesOf(layout.rows, device.lanes());
    layout.slices = keep<Slice>(device, slices);
    layout.firstChunks = keep<int64_t>(device, layout.rows + 1);
    layout.chunkRows = keep<int64_t>(device, entries / kLongRow);

    const Scratch<int64_t> starts(device, slices + 1);
    PackingJob job{layout, packs ? starts.data() : nullptr, address = keep<Layout>(device, 1)};
    const Grid grid = threadForEach(device, std::max<int64_t>(layout.rows, 1));
    device.launch(sdlc_unit_packing, width == 8 ? "survey_f64" : "survey_f32", grid, job);
    prefixSums(device, layout.firstChunks, layout.rows, layout.firstChunks);
    if (packs) {
      prefixSums(device, job.starts, slices, job.starts);
      job.layout.store = keep<char>(device, device.read(job.starts + slices));
    }
    device.launch(sdlc_unit_packing, width == 8 ? "pack_f64" : "pack_f32", grid, job);
  }

  Layout *address;

private:
  template <class T> T *keep(Device &device, int64_t count) {
    return parts.emplace_back(device.allocate(count * static_cast<int64_t>(sizeof(T)))).data<T>();
  }

  std::vector<Memory> parts;
};

} // namespace

const void *sdlc_gpu_inspect(Context *context, int64_t rows, int64_t columns, Buffer *offsets, Buffer *indices,
                             Buffer *values, int64_t entries, int64_t element, int64_t products, int64_t transposed) {
  Device &device = *context->device;
  const bool packs = products >= kProductsThatRepay || device.finestGrain();
  // After a check that has failed unnoticed, kernels do nothing. Only a layout that waits for the device notices that,
  // so only such a one may serve another call.
  const Inspection inspection(*context, rows, columns, offsets, indices, values, static_cast<Element>(element),
                              {transposed != 0, false, products}, {packs ? 0 : context->call});
  const StoredLayout *layout = inspection.kept<StoredLayout>();
  if (layout == nullptr)
    layout = inspection.keep<StoredLayout>(
        [&] { return std::make_unique<StoredLayout>(device, inspection.matrix, entries, transposed != 0, packs); });
  return layout->address;
}

} // namespace sdlc::rt::gpu
