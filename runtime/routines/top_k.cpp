#include "runtime/routines/routine.h"
#include "runtime/routines/sort_keys.h"

#include <vector>

namespace sdlc::rt {
namespace {

/// Elements are compared with the threshold this many at a time; most such blocks hold no candidate.
constexpr int64_t kBlock = 32;
/// Up to this k the candidates are kept in order by insertion, so the threshold is always tight.
constexpr int64_t kInsertionLimit = 48;

struct Candidate {
  int64_t key, position;
  /// The better one comes first: the larger key, then the earlier.
  bool operator<(const Candidate &other) const {
    return key != other.key ? key > other.key : position < other.position;
  }
};

/// Leaves the best `k` candidates, with the worst of them last.
void keepBest(std::vector<Candidate> &candidates, int64_t k) {
  std::nth_element(candidates.begin(), candidates.begin() + k - 1, candidates.end());
  candidates.resize(k);
}

/// Sets `best` to the k largest or smallest of at least k values, in order. Takes time linear in their number.
template <bool Smallest, class T> void select(const T *values, int64_t begin, int64_t end, int64_t k, std::vector<Candidate> &best) {
  const auto candidateAt = [&](int64_t i) { return Candidate{Smallest ? ~keyOf(values[i]) : keyOf(values[i]), i}; };
  best.clear();
  for (int64_t i = begin; i < begin + k; ++i)
    best.push_back(candidateAt(i));
  std::sort(best.begin(), best.end());
  T threshold = values[best.back().position];
  // True too where either is NaN, which the keys then settle.
  const auto mayWin = [&](int64_t i) { return Smallest ? !(values[i] >= threshold) : !(values[i] <= threshold); };
  const auto offer = [&](int64_t i) {
    const Candidate candidate = candidateAt(i);
    if (k > kInsertionLimit) {
      best.push_back(candidate);
      if (std::ssize(best) < 2 * k)
        return;
      keepBest(best, k);
    } else if (candidate.key > best.back().key) {
      int64_t place = k - 1;
      for (; place > 0 && best[place - 1].key < candidate.key; --place)
        best[place] = best[place - 1];
      best[place] = candidate;
    }
    threshold = values[best.back().position];
  };
  withWideVectors([&] {
    int64_t i = begin + k;
    for (; i + kBlock <= end; i += kBlock) {
      uint32_t passed = 0;
      for (int64_t lane = 0; lane < kBlock; ++lane)
        passed |= static_cast<uint32_t>(mayWin(i + lane)) << lane;
      for (; passed != 0; passed &= passed - 1)
        offer(i + std::countr_zero(passed));
    }
    for (; i < end; ++i)
      if (mayWin(i))
        offer(i);
  });
  if (k > kInsertionLimit) {
    keepBest(best, k);
    std::sort(best.begin(), best.end());
  }
}

template <class T, class Select> void selectInParallel(Select select, const T *values, int64_t length, int64_t k, Team *team, int parts, std::vector<Candidate> &best) {
  std::vector<std::vector<Candidate>> shares(parts);
  forParts(team, parts, length,
           [&](int part, int64_t begin, int64_t end) { select(values, begin, end, k, shares[part]); });
  for (const std::vector<Candidate> &share : shares)
    best.insert(best.end(), share.begin(), share.end());
  keepBest(best, k);
  std::sort(best.begin(), best.end());
}

} // namespace

/// (x, smallest) -> the first k values of a stable sort along the last axis, descending unless `smallest`, and their
/// positions. The outputs' last extent is k, at most x's.
SDLC_DEFINE_ROUTINE(top_k) {
  const View &x = inputs[0];
  if (outputs[0].size() == 0)
    return;
  const int64_t length = x.shape[x.rank - 1], k = outputs[0].shape[x.rank - 1], rows = x.size() / length;
  const int parts = rows == 1 ? static_cast<int>(std::min<int64_t>(threadsFor(team, length), length / k)) : 1;
  withNumberType(x.element, [&]<class T>(T) {
    const auto choose = integerOf(inputs[1]) ? select<true, T> : select<false, T>;
    forRanges(team, rows, x.size(), [&](int64_t begin, int64_t end) {
      std::vector<Candidate> best;
      for (int64_t row = begin; row < end; ++row) {
        const T *values = x.as<T>() + row * length;
        if (parts > 1)
          selectInParallel(choose, values, length, k, team, parts, best);
        else
          choose(values, 0, length, k, best);
        for (int64_t place = 0; place < k; ++place) {
          outputs[0].as<T>()[row * k + place] = values[best[place].position];
          outputs[1].as<int64_t>()[row * k + place] = best[place].position;
        }
      }
    });
  });
}

} // namespace sdlc::rt
