#include "runtime/sparse/storage.h"

namespace sdlc::rt::sparse {
namespace {

/// A set of rows. It is small enough to stay in cache while a search reads the matrix at random.
class RowSet {
public:
  explicit RowSet(int64_t rows) : words(divideUp(rows, 64)) {}
  bool contains(uint32_t row) const { return (words[row / 64] >> row % 64 & 1) != 0; }
  void insert(uint32_t row) { words[row / 64] |= uint64_t{1} << row % 64; }
  void erase(uint32_t row) { words[row / 64] &= ~(uint64_t{1} << row % 64); }

private:
  std::vector<uint64_t> words;
};

/// Breadth-first search. Threads scan stretches of a level for new neighbours, which are then numbered in the order of
/// the stretches, so the result is that of a serial search.
class Search {
public:
  template <class T>
  Search(const Matrix<T> &matrix, int32_t *order, Team &team)
      : offsets(matrix.offsets), ends(matrix.ends), indices(matrix.indices), firstColumn(matrix.firstColumn),
        order(order), team(team), numbered(matrix.rows), found(team.size()) {}

  bool isNumbered(int64_t row) const { return numbered.contains(row); }

  /// Numbers all that `root` leads to. It stops early and returns false if the reach comes to exceed `reachLimit`.
  bool expand(int32_t root, int64_t reachLimit) {
    int64_t begin = count;
    order[count++] = root;
    numbered.insert(root);
    while (begin < count && reach <= reachLimit) {
      const int64_t size = count - begin;
      const auto parts = static_cast<int>(std::clamp<int64_t>(size / kRowsPerThread, 1, team.size()));
      team.run(parts,
               [&](int part) { scan(begin + size * part / parts, begin + size * (part + 1) / parts, found[part]); });
      begin = count;
      for (int part = 0; part < parts; ++part)
        number(found[part]);
    }
    return reach <= reachLimit;
  }

  /// Forgets the numbers from `first` on.
  void retreat(int64_t first, int64_t earlierReach) {
    for (; count > first; --count)
      numbered.erase(order[count - 1]);
    reach = earlierReach;
  }

  int64_t count = 0;
  int64_t reach = 0; ///< The greatest distance from a row to the one that found it.

private:
  static constexpr int64_t kRowsPerThread = 128;

  struct Link {
    int32_t row;
    int32_t finder; ///< A new number.
  };
  struct alignas(128) Links {
    std::vector<Link> links;
    size_t size = 0;
  };

  void scan(int64_t begin, int64_t end, Links &result) const {
    constexpr int64_t kAhead = 12;
    const int32_t origin = firstColumn;
    size_t size = 0;
    for (int64_t finder = begin; finder < end; ++finder) {
      if (finder + 2 * kAhead < end) {
        prefetch(offsets + order[finder + 2 * kAhead], 0);
        prefetch(ends + order[finder + 2 * kAhead], 0);
      }
      if (finder + kAhead < end) {
        prefetch(indices + offsets[order[finder + kAhead]], 0);
        prefetch(indices + ends[order[finder + kAhead]], -1);
      }
      const int64_t first = offsets[order[finder]];
      const int64_t last = ends[order[finder]];
      if (result.links.size() < size + (last - first))
        result.links.resize(size + size / 2 + (last - first));
      Link *links = result.links.data();
      for (int64_t entry = first; entry < last; ++entry) {
        const int32_t row = indices[entry] - origin;
        links[size] = {row, static_cast<int32_t>(finder)};
        size += numbered.contains(row) ? 0 : 1;
      }
    }
    result.size = size;
  }

  /// Whether a link is the first to its row is unpredictable, so this does not branch on it.
  void number(const Links &result) {
    int64_t next = count;
    int64_t farthest = reach;
    for (size_t index = 0; index < result.size; ++index) {
      const Link link = result.links[index];
      const int64_t isNew = numbered.contains(link.row) ? 0 : 1;
      numbered.insert(link.row);
      order[next] = link.row;
      farthest = std::max(farthest, (next - link.finder) * isNew);
      next += isNew;
    }
    count = next;
    reach = farthest;
  }

  const int64_t *offsets;
  const int64_t *ends;
  const int32_t *indices;
  int32_t firstColumn;
  int32_t *order; ///< With room for one more than the rows.
  Team &team;
  RowSet numbered;
  std::vector<Links> found;
};

} // namespace

template <class T> std::optional<Ordering> orderByLevels(const Matrix<T> &matrix, int64_t reachLimit, Team &team) {
  constexpr int64_t kSmallComponent = 1024;
  // A search from the middle of a mesh has levels a few times as wide as one from its rim.
  const int64_t scoutingLimit = 4 * reachLimit;
  // Within this reach a product stays in the cache and repeats few rows, so a second search would gain nothing.
  const int64_t goodReach = std::min<int64_t>(reachLimit / 8, 1 << 14);
  Ordering ordering{allocate<int32_t>(matrix.rows + 1)};
  auto *order = ordering.order.data<int32_t>();
  Search search(matrix, order, team);
  for (int64_t root = 0; root < matrix.rows; ++root) {
    if (search.isNumbered(root))
      continue;
    const int64_t first = search.count;
    const int64_t earlierReach = search.reach;
    if (!search.expand(static_cast<int32_t>(root), scoutingLimit))
      return std::nullopt;
    const int64_t last = search.count;
    if (last - first > kSmallComponent && search.reach > goodReach) {
      const int32_t rim = order[last - 1];
      search.retreat(first, earlierReach);
      search.expand(rim, reachLimit);
      // In an unsymmetric pattern, the rim may not lead back to everything.
      if (!search.isNumbered(root))
        search.expand(static_cast<int32_t>(root), reachLimit);
    }
    if (search.reach > reachLimit)
      return std::nullopt;
  }

  ordering.reach = search.reach;
  ordering.position = allocate<int32_t>(matrix.rows);
  auto *position = ordering.position.data<int32_t>();
  Parts(team, matrix.rows, 1, [](int64_t row) { return row; }).run([&](int, int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
      position[order[row]] = static_cast<int32_t>(row);
  });
  return ordering;
}

template std::optional<Ordering> orderByLevels(const Matrix<float> &, int64_t, Team &);
template std::optional<Ordering> orderByLevels(const Matrix<double> &, int64_t, Team &);

} // namespace sdlc::rt::sparse
