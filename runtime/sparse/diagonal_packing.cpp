// A sample of rows suggests the diagonals, their encodings and their symmetry. One pass then stores the matrix and
// checks every guess. A diagonal whose guess fails is stored more plainly in another pass.

#include "runtime/sparse/diagonals.h"
#include "runtime/sparse/numbering.h"
#include "runtime/sparse/survey.h"

#include <bit>

namespace sdlc::rt::sparse {
namespace {

constexpr int kMostDiagonals = 128;
constexpr int64_t kTileRows = 128;
constexpr int64_t kMargin = SparseLayout::kRowAlignment;
/// At most one entry in this many may be a stray.
constexpr int64_t kEntriesPerStray = 32;

/// The diagonals in order of offset, or none if they would store the matrix badly.
template <class T> std::vector<Diagonal<T>> guessDiagonals(const Matrix<T> &matrix) {
  const auto samples = static_cast<int>(std::clamp<int64_t>(matrix.rows / 128, 32, 1024));
  Numbering offsets;
  std::vector<Diagonal<T>> seen;
  std::vector<int64_t> counts;
  std::vector<char> fit;
  int64_t entries = 0;
  sampleRows(matrix, samples, [&](int64_t row, int64_t column, T value) {
    ++entries;
    if (offsets.size() == Numbering::kCapacity)
      return;
    const int number = offsets.numberOf(column - row);
    if (number == std::ssize(seen)) {
      seen.push_back({column - row, Encoding::Uniform, notPadding(value)});
      counts.push_back(0);
      fit.push_back(sizeof(T) > sizeof(float));
    }
    ++counts[number];
    fit[number] &= fitsFloat(value);
    if (value != seen[number].uniformValue || !std::isfinite(value))
      seen[number].encoding = Encoding::Full;
  });

  std::vector<Diagonal<T>> diagonals;
  int64_t covered = 0;
  for (size_t number = 0; number < seen.size(); ++number) {
    if (counts[number] * 5 < samples)
      continue;
    if (seen[number].encoding == Encoding::Full && fit[number])
      seen[number].encoding = Encoding::Narrow;
    diagonals.push_back(seen[number]);
    covered += counts[number];
  }
  if (diagonals.size() > kMostDiagonals || (entries - covered) * kEntriesPerStray > entries ||
      2 * std::ssize(diagonals) * samples > 3 * covered)
    return {};
  std::ranges::sort(diagonals, {}, &Diagonal<T>::offset);
  return diagonals;
}

template <class T> class DiagonalPacker {
public:
  DiagonalPacker(const Matrix<T> &matrix, std::vector<Diagonal<T>> diagonals, Team &team)
      : matrix(matrix), diagonals(std::move(diagonals)),
        parts(team, matrix.rows, kTileRows, [&](int64_t row) { return row * std::ssize(this->diagonals); }) {}

  std::unique_ptr<Layout> pack() {
    if (looksSymmetric(matrix))
      pairMirrors();
    do {
      findings.assign(parts.size(), {});
      layOut();
      parts.run([&](int part, int64_t begin, int64_t end) { store(findings[part], begin, end); });
      if (tooManyStrays)
        return nullptr;
      parts.run([&](int part, int64_t begin, int64_t end) { checkSeam(findings[part], begin, end); });
    } while (retractGuesses());
    return finish();
  }

private:
  /// What one part of the rows showed.
  struct Findings {
    std::bitset<kMostDiagonals> misencoded;
    std::bitset<kMostDiagonals> unmirrored;
    std::vector<Stray<T>> strays;
  };

  Diagonal<T> *mirrorOf(const Diagonal<T> &diagonal) {
    const auto mirror = std::ranges::lower_bound(diagonals, -diagonal.offset, {}, &Diagonal<T>::offset);
    return mirror != diagonals.end() && mirror->offset == -diagonal.offset ? &*mirror : nullptr;
  }

  void pairMirrors() {
    for (Diagonal<T> &lower : diagonals) {
      Diagonal<T> *upper = lower.offset < 0 ? mirrorOf(lower) : nullptr;
      if (upper == nullptr)
        continue;
      lower.lag = upper->offset;
      lower.uniformValue = upper->uniformValue;
      lower.encoding = upper->encoding = std::max(lower.encoding, upper->encoding);
    }
  }

  /// Gives each diagonal its elements, and fills those outside the tiles with padding.
  void layOut() {
    const int64_t tiledRows = divideUp(matrix.rows, kTileRows) * kTileRows;
    // An odd number of cache lines keeps the streams in different cache sets.
    const auto bytesOf = [&](const Diagonal<T> &diagonal) {
      return diagonal.lag > 0 ? 0 : (divideUp((tiledRows + 2 * kMargin) * diagonal.elementBytes(), 64) | 1) * 64;
    };
    int64_t bytes = 0;
    for (const Diagonal<T> &diagonal : diagonals)
      bytes += bytesOf(diagonal);
    memory = {};
    memory = allocateStreams(bytes);

    std::array<T, kMargin> padding;
    padding.fill(kPadding<T>);
    char *next = memory.data<char>();
    for (Diagonal<T> &diagonal : diagonals | std::views::reverse) {
      if (diagonal.lag > 0) {
        diagonal.elements = mirrorOf(diagonal)->elements;
        continue;
      }
      diagonal.elements = next + kMargin * diagonal.elementBytes();
      encode<kMargin>(diagonal, padding.data(), next);
      encode<kMargin>(diagonal, padding.data(), diagonal.at(tiledRows, diagonal.elementBytes()));
      next += bytesOf(diagonal);
    }
  }

  /// Returns whether the encoding holds the values exactly.
  template <int Count>
  static bool encode(const Diagonal<T> &diagonal, const T *__restrict values, char *__restrict elements) {
    int exact = 1;
    if (diagonal.encoding == Encoding::Uniform) {
      const auto uniform = std::bit_cast<Bits<T>>(diagonal.uniformValue);
      for (int row = 0; row < Count; ++row) {
        const auto bits = std::bit_cast<Bits<T>>(values[row]);
        elements[row] = static_cast<char>(bits == uniform ? -1 : 0);
        exact &= static_cast<int>(bits == uniform) | static_cast<int>(bits == std::bit_cast<Bits<T>>(kPadding<T>));
      }
    } else if (diagonal.encoding == Encoding::Narrow) {
      for (int row = 0; row < Count; ++row) {
        reinterpret_cast<float *>(elements)[row] = static_cast<float>(values[row]);
        exact &= static_cast<int>(fitsFloat(values[row]));
      }
    } else {
      std::memcpy(elements, values, Count * sizeof(T));
    }
    return exact != 0;
  }

  /// Spreads the rows from `first` over `tile`, which has kTileRows values for each diagonal.
  void spread(int64_t first, std::vector<T> &tile, std::vector<Stray<T>> &strays) const {
    const size_t count = diagonals.size();
    std::array<int64_t, kMostDiagonals + 1> offsets;
    std::ranges::transform(diagonals, offsets.begin(), &Diagonal<T>::offset);
    offsets[count] = std::numeric_limits<int64_t>::max();
    tile.assign(count * kTileRows, kPadding<T>);
    for (int64_t row = first; row < std::min(first + kTileRows, matrix.rows); ++row) {
      T *column = tile.data() + (row - first);
      const int64_t diagonalIndex = row + matrix.firstColumn;
      size_t number = 0;
      prefetch(matrix.indices + matrix.offsets[row]);
      prefetch(matrix.values + matrix.offsets[row]);
      for (int64_t entry = matrix.offsets[row], stop = matrix.ends[row]; entry < stop; ++entry) {
        const int64_t offset = matrix.indices[entry] - diagonalIndex;
        while (offsets[number] < offset)
          ++number;
        if (offsets[number] == offset) [[likely]]
          column[number++ * kTileRows] = notPadding(matrix.values[entry]);
        else
          strays.push_back({row, static_cast<int32_t>(row + offset), matrix.values[entry]});
      }
    }
  }

  /// Compares a tile's mirrored diagonals with their images, in the rows whose image lies at or after `stored`.
  void checkMirrors(Findings &found, int64_t first, const std::vector<T> &tile, int64_t stored) const {
    alignas(T) char elements[kTileRows * sizeof(T)];
    for (size_t number = 0; number < diagonals.size(); ++number) {
      const Diagonal<T> &diagonal = diagonals[number];
      const int64_t skipped = std::max<int64_t>(stored + diagonal.lag - first, 0);
      if (diagonal.lag == 0 || skipped >= kTileRows)
        continue;
      const int64_t bytesEach = diagonal.elementBytes();
      if (!encode<kTileRows>(diagonal, &tile[number * kTileRows], elements))
        found.misencoded.set(number);
      else if (std::memcmp(elements + skipped * bytesEach, diagonal.at(first + skipped, bytesEach),
                           (kTileRows - skipped) * bytesEach) != 0)
        found.unmirrored.set(number);
    }
  }

  void store(Findings &found, int64_t begin, int64_t end) {
    std::vector<T> tile;
    for (int64_t first = begin; first < end && !tooManyStrays; first += kTileRows) {
      const int64_t known = std::ssize(found.strays);
      spread(first, tile, found.strays);
      if (const int64_t added = std::ssize(found.strays) - known; added > 0)
        if ((strayCount += added) > 2 * matrix.entries() / kEntriesPerStray)
          tooManyStrays = true;
      for (size_t number = 0; number < diagonals.size(); ++number) {
        const Diagonal<T> &diagonal = diagonals[number];
        if (diagonal.lag == 0 &&
            !encode<kTileRows>(diagonal, &tile[number * kTileRows], diagonal.at(first, diagonal.elementBytes())))
          found.misencoded.set(number);
      }
      checkMirrors(found, first, tile, begin);
    }
  }

  /// Checks the rows whose mirror images an earlier part stored.
  void checkSeam(Findings &found, int64_t begin, int64_t end) const {
    if (begin == 0)
      return;
    std::vector<T> tile;
    std::vector<Stray<T>> knownStrays;
    const int64_t lag = std::ranges::max(diagonals, {}, &Diagonal<T>::lag).lag;
    for (int64_t first = begin; first < std::min(begin + lag, end); first += kTileRows) {
      spread(first, tile, knownStrays);
      checkMirrors(found, first, tile, 0);
    }
  }

  /// Returns whether any guess was wrong.
  bool retractGuesses() {
    Findings all;
    for (const Findings &found : findings) {
      all.misencoded |= found.misencoded;
      all.unmirrored |= found.unmirrored;
    }
    for (size_t number = 0; number < diagonals.size(); ++number) {
      Diagonal<T> &diagonal = diagonals[number];
      Diagonal<T> *mirror = mirrorOf(diagonal);
      const bool paired = mirror != nullptr && mirror->lag + diagonal.lag > 0;
      if (all.misencoded[number] || (paired && all.misencoded[mirror - diagonals.data()]))
        diagonal.encoding = Encoding::Full;
      else if (all.unmirrored[number])
        diagonal.lag = 0;
    }
    strayCount = 0;
    return all.misencoded.any() || all.unmirrored.any();
  }

  std::unique_ptr<Layout> finish() {
    auto layout = std::make_unique<DiagonalLayout<T>>();
    layout->rows = matrix.rows;
    layout->columns = matrix.columns;
    for (const Diagonal<T> &diagonal : diagonals) {
      constexpr std::array kStorage{Storage::UniformDiagonal, Storage::NarrowDiagonal, Storage::FullDiagonal};
      insert(layout->storage,
             diagonal.lag > 0 ? Storage::MirroredDiagonal : kStorage[static_cast<int>(diagonal.encoding)]);
      layout->reach = std::max(layout->reach, std::abs(diagonal.offset) + kMargin);
      layout->bytes += diagonal.lag > 0 ? 0 : matrix.rows * diagonal.elementBytes();
    }
    for (const Findings &found : findings)
      layout->strays.insert(layout->strays.end(), found.strays.begin(), found.strays.end());
    for (const Stray<T> &stray : layout->strays) {
      insert(layout->storage, Storage::Strays);
      layout->reach = std::max(layout->reach, std::abs(stray.column - stray.row));
      layout->bytes += sizeof stray;
    }
    std::ranges::sort(diagonals, {}, [](const Diagonal<T> &each) { return std::pair(each.encoding, each.offset); });
    layout->diagonals = std::move(diagonals);
    layout->memory = std::move(memory);
    return layout;
  }

  const Matrix<T> matrix;
  std::vector<Diagonal<T>> diagonals; ///< Ordered by offset.
  const Parts parts;
  std::vector<Findings> findings;
  std::atomic<int64_t> strayCount = 0;
  std::atomic<bool> tooManyStrays = false;
  Memory memory;
};

} // namespace

template <class T> std::unique_ptr<Layout> packDiagonals(const Matrix<T> &matrix, Team &team) {
  std::vector<Diagonal<T>> diagonals = guessDiagonals(matrix);
  return diagonals.empty() ? nullptr : DiagonalPacker<T>(matrix, std::move(diagonals), team).pack();
}

template std::unique_ptr<Layout> packDiagonals(const Matrix<float> &, Team &);
template std::unique_ptr<Layout> packDiagonals(const Matrix<double> &, Team &);

} // namespace sdlc::rt::sparse
