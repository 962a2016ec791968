#include "test/generator/signature.h"

#include "test/generator/dice.h"

namespace sdlc::generator {

using enum core::DType;

Signature::Signature(uint64_t seed) {
  Dice dice(seed);
  dtype = dice.among({Float64, Float64, Float64, Float64, Float64, Float64, Float32, Float32, Int64, Int32});
  highest = dice.among<std::array<int64_t, 3>>({{37, 29, 17},
                                                {67, 131, 5},
                                                {131, 67, 5},
                                                {257, 151, 2},
                                                {1031, 19, 3},
                                                {1031, 37, 2},
                                                {9001, 5, 2},
                                                {40009, 2, 2}});
  for (int64_t &extent : lowest)
    extent = dice.percent(30) ? 0 : 1;

  const auto anyType = [&] { return dice.percent(75) ? dtype : dice.among({Bool, Int32, Int64, Float32, Float64}); };
  dense = {{Int64, {}}, {Int64, {}}, {dtype, {}}};
  dense.push_back({anyType(), dice.among<std::vector<int>>({{2}, {0, 2}, {2, 1}, {0, 1, 2}, {2, 1, 0}, {2, 0, 1}})});
  dense.push_back({anyType(), dice.among<std::vector<int>>({{1}, {0}, {0, 1}, {1, 1}})});
  dense.push_back({dtype, dice.among<std::vector<int>>({{0, 1}, {0, 1}, {1, 0}})});
  dense.push_back({dtype, {0}});
  if (dice.percent(35))
    sparse = dice.among<std::array<int, 2>>({{0, 0}, {0, 0}, {0, 0}, {0, 1}, {1, 0}});
}

} // namespace sdlc::generator
