#pragma once

#include "runtime/core/buffer.h"
#include "runtime/core/team.h"
#include "runtime/core/view.h"

#include <cstdint>
#include <memory>

namespace sdlc::rt {

class Exchange;
class Migration;

/// Borrowed CSR arrays, with ascending, distinct columns in each row and Float32 or Float64 values.
struct Csr {
  int64_t rows;
  int64_t columns;
  const int64_t *offsets;
  const int32_t *indices;
  const void *values;
  Element element;
  /// These select a range of a wider matrix's columns. Row i then ends at ends[i], and `skipped` entries lie between
  /// the rows.
  const int64_t *ends = nullptr;
  int64_t skipped = 0;
  int32_t firstColumn = 0;
};

struct InspectionRequest {
  bool transposed;  ///< Products are with the transpose.
  bool mayReorder;  ///< The matrix is square, and its rows and columns may be renumbered alike.
  int64_t products; ///< At most this many products follow.
};

/// What one thread carries from one row range to the next, within one product. A range that starts where the last one
/// ended is cheap; any other may cost `reach` more rows. The results are the same either way.
struct Carry {
  /// Call this before each product: whenever the layout, x or the elements of x that were read have changed.
  void restart() { row = -1; }

  int64_t row = -1;
  bool allFinite = true; ///< Of the x that was read since the last restart.
  Memory workspace;      ///< Kept between products, so that they allocate nothing.
};

/// A matrix stored for repeated products with vectors. It may refer to the CSR arrays that it was made from.
class SparseLayout {
public:
  /// Row ranges start at multiples of this, and end at one or at the last row.
  static constexpr int64_t kRowAlignment = 16;

  virtual ~SparseLayout() = default;
  /// Sets y[i] = (A x)[i] for begin <= i < end. It reads x only within `reach` of those rows, and only inside x.
  virtual void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &carry) const = 0;
  /// Fills bounds[0..parts] with aligned row ranges of about equal work.
  virtual void split(int parts, int64_t *bounds) const = 0;
  /// The same matrix with another `exchange`, for a product that overlaps one with this layout.
  virtual const SparseLayout &twin() const { return *this; }

  /// A range that starts or ends between multiples of this may cost as much as if it went on to them.
  static constexpr int64_t kRowGrain = 128;

  int64_t reach = 0;
  int64_t repeatedRows =
      0;                  ///< How many earlier rows a range also multiplies, unless it starts where the last one ended.
  double nanoseconds = 0; ///< An estimate for one product on one thread.
  int64_t bytes = 0;      ///< What one product reads of the matrix.
  /// Null, or the renumbering: element k of x and y stands for element order[k] of the user's vectors.
  const int32_t *order = nullptr;
  /// Null, or how `multiply` gets the elements of x that other ranks hold. Its array is x.
  Exchange *exchange = nullptr;
  /// Null, or a renumbering across ranks, which comes before `order`.
  const Migration *migration = nullptr;
};

/// The result depends on the matrix and the request alone, never on a timing.
std::unique_ptr<SparseLayout> inspect(const Csr &matrix, const InspectionRequest &request, Team &team);

} // namespace sdlc::rt
