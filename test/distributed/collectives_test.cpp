// Groups, reductions, failures and traffic. With the argument `end-job MASK`, the ranks in the mask fail as a
// program's.
#include "runtime/api/status.h"
#include "runtime/schedule/arrays.h"
#include "test/distributed/trial.h"

#include <bit>
#include <cmath>

#include <mpi.h>

namespace {

struct {
  int allreduces = 0, largestSend = 0;
  MPI_Op latestOperation = MPI_OP_NULL;
} profile;

} // namespace

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm communicator) {
  ++profile.allreduces;
  profile.latestOperation = operation;
  return PMPI_Allreduce(from, to, count, type, operation, communicator);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm communicator,
              MPI_Request *request) {
  profile.largestSend = std::max(profile.largestSend, count);
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

namespace sdlc::rt::test {
namespace {

/// Small whole numbers, whose sums and products are exact, or an occasional NaN.
void contribute(const View &values, int value, int rank) {
  withElementType(values.element, [&]<class T>(T) {
    for (int64_t i = 0; i < values.size(); ++i) {
      const int64_t mixed = (i * 7 + value * 5 + rank * rank * 3 + rank * i) % 23;
      values.as<T>()[i] = mixed == 22 ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(mixed % 5 - 2);
    }
  });
}

TEST(Allreduce, JoinsAnyMixture) {
  forTrials(60, [](Trial &trial) {
    std::vector<Reduction> reductions;
    std::vector<Slot> frame;
    const bool areAlike = trial.below(3) == 0;
    for (int k = 0, count = 1 + trial.below(5); k < count; ++k) {
      const auto slot = static_cast<int32_t>(frame.size());
      Reduction reduction{{slot, static_cast<int32_t>(trial.below(2)), static_cast<Element>(trial.below(5))},
                          static_cast<Merge>(1 + trial.below(4)),
                          slot + 2};
      if (areAlike && k > 0)
        std::tie(reduction.operand.element, reduction.merge) = {reductions[0].operand.element, reductions[0].merge};
      reductions.push_back(reduction);
      frame.insert(frame.end(), {{}, {.i64 = trial.below(70)}, {.i64 = trial.someOf(trial.allAxes)}});
      if (reduction.operand.rank == 1)
        frame[slot].buffer = trial.context.pool.acquire(1000);
    }
    const auto viewAt = [&](int k) {
      View view = viewOf(reductions[k].operand, frame.data());
      view.data = view.rank == 0 ? view.data : frame[3 * k].buffer->data;
      return view;
    };
    for (int k = 0; k < std::ssize(reductions); ++k)
      contribute(viewAt(k), k, trial.grid().rank);
    sdlc_rt_allreduce(&trial.context, reductions.data(), std::ssize(reductions), frame.data());
    for (int k = 0; k < std::ssize(reductions); ++k) {
      const GridAxes axes = frame[3 * k + 2].i64;
      Numbers totalMemory(70), partMemory(70);
      View got = viewAt(k), total = got, part = got;
      total.data = totalMemory.data();
      part.data = partMemory.data();
      contribute(total, k, trial.grid().member(axes, 0));
      for (int member = 1; member < trial.grid().parts(axes); ++member) {
        contribute(part, k, trial.grid().member(axes, member));
        merge(nullptr, reductions[k].merge, total, part.data);
      }
      withElementType(got.element, [&]<class T>(T) {
        EXPECT_TRUE(std::equal(got.as<T>(), got.as<T>() + got.size(), total.as<T>(),
                               [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); }))
            << "value " << k;
      });
    }
  });
}

TEST(Allreduce, MixturesShareOneCallAndSumsUseMpisOwn) {
  Trial trial(*program, 0);
  const int calls = program->world().size > 1 ? 1 : 0;
  Slot frame[] = {{.f64 = 1}, {.i32 = 2}, {.f32 = 3}, {.i64 = trial.allAxes}};
  const Reduction reductions[] = {{{0, 0, Element::Float64}, Merge::Add, 3},
                                  {{1, 0, Element::Int32}, Merge::Min, 3},
                                  {{2, 0, Element::Float32}, Merge::Max, 3}};
  profile = {};
  sdlc_rt_allreduce(&trial.context, reductions, 3, frame);
  EXPECT_EQ(profile.allreduces, calls);
  sdlc_rt_allreduce(&trial.context, reductions, 1, frame);
  EXPECT_EQ(profile.allreduces, 2 * calls);
  EXPECT_EQ(profile.latestOperation, calls == 1 ? MPI_SUM : MPI_OP_NULL);
}

TEST(Allreduce, GivesAllRanksTheSameBits) {
  for (Ranks *ranks : {program.get(), library.get()}) {
    for (const Merge how : {Merge::Add, Merge::Min, Merge::Max}) {
      ranks->run([&] {
        Group &world = ranks->world();
        const double sign = world.rank % 2 == 0 ? 1 : -1;
        double values[] = {std::copysign(0.0, sign), std::copysign(std::nan(""), sign), 1 / (world.rank + 3.0)};
        const int64_t count = std::size(values);
        world.allreduce({values, &count, 1, Element::Float64}, how);
        for (const double value : values)
          EXPECT_EQ(world.allgather(std::bit_cast<int64_t>(value)), Numbers(world.size, std::bit_cast<int64_t>(value)));
      });
    }
  }
}

TEST(Group, DeliversToRanksThatDoNotExpectIt) {
  forTrials(20, [](Trial &trial) {
    Group &group = trial.ranks.group(trial.someOf(trial.allAxes));
    std::vector<Numbers> sent, expected;
    std::vector<Message> sends;
    for (int from = 0; from < group.size; ++from) {
      for (int to = 0; to < group.size; ++to) {
        const Numbers contents(trial.below(3) * trial.below(40), from * 100 + to);
        if (from == group.rank)
          sends.push_back({to, sent.emplace_back(contents).data(), std::ssize(contents) * 8});
        if (to == group.rank && !contents.empty())
          expected.push_back(contents);
      }
    }
    std::vector<Numbers> got;
    for (const Parcel &parcel : group.deliver(sends)) {
      got.emplace_back(parcel.contents.data<int64_t>(), parcel.contents.data<int64_t>() + parcel.bytes / 8);
      EXPECT_EQ(got.back()[0] / 100, parcel.peer);
    }
    EXPECT_EQ(got, expected);
  });
}

TEST(Group, SendsLongMessagesInParts) {
  Group &world = program->world();
  Numbers out(100, world.rank), in(100, -1);
  const int previous = (world.rank + world.size - 1) % world.size;
  const Message send{(world.rank + 1) % world.size, out.data(), 800}, receive{previous, in.data(), 800};
  program->limitMessages(300);
  profile = {};
  world.start({&send, 1}, {&receive, 1})->wait();
  program->limitMessages(1 << 30);
  EXPECT_EQ(in, Numbers(100, previous));
  EXPECT_EQ(profile.largestSend, world.size > 1 ? 300 : 0);
}

template <class Call> std::pair<int, std::string> failureOf(Call call) {
  try {
    call();
  } catch (const RankFailure &failure) {
    return {failure.status, failure.what()};
  } catch (const Error &failure) {
    return {program->world().size > 1 ? -1 : SDLC_ERROR, failure.what()};
  }
  return {};
}

TEST(Failure, TogetherThrowsTheLowestRanksError) {
  Group &world = program->world();
  const auto work = [&] {
    if (world.rank >= world.size / 2)
      refuse("rank {}", world.rank);
  };
  EXPECT_EQ(failureOf([&] { world.together(work); }),
            std::pair(int{SDLC_INVALID_ARGUMENT}, "rank " + std::to_string(world.size / 2)));
}

// Each trial also shows that the one before left nothing behind.
TEST(Failure, ReachesAllRanksOfALibraryWhateverTheyWaitFor) {
  constexpr int kSteps = 5;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(*library, seed);
    const int size = library->world().size, rank = library->world().rank;
    const int64_t failedStep = trial.below(kSteps + 2), first = trial.below(size), second = trial.below(size);
    const auto maybeFail = [&](int step) {
      if (step == failedStep && (rank == first || rank == second))
        fail("no memory");
    };
    const auto call = [&] {
      for (int step = 0; step < kSteps; ++step) {
        const int64_t kind = trial.below(5), count = trial.below(2) == 0 ? 1 : 20000;
        if (kind != 0)
          maybeFail(step);
        Group &group = library->group(trial.below(2) == 0 ? trial.allAxes : trial.someOf(trial.allAxes));
        Numbers out(count, seed + step), in(count);
        const Message send{(group.rank + 1) % group.size, out.data(), count * 8};
        if (kind <= 1) {
          const Message receive{(group.rank + group.size - 1) % group.size, in.data(), count * 8};
          const auto transfer = group.start({&send, 1}, {&receive, 1});
          maybeFail(step);
          transfer->wait();
          EXPECT_EQ(in, out);
        } else if (kind == 2) {
          group.allreduce({out.data(), &count, 1, Element::Int64}, Merge::Add);
          EXPECT_EQ(out.back(), (seed + step) * group.size);
        } else if (kind == 3) {
          group.broadcast(out.data(), count * 8, group.size - 1);
        } else {
          EXPECT_EQ(group.deliver({&send, 1}).size(), 1U);
        }
      }
      maybeFail(kSteps);
    };
    const auto expected =
        failedStep <= kSteps ? std::pair<int, std::string>(SDLC_ERROR, "no memory") : std::pair<int, std::string>();
    EXPECT_EQ(failureOf([&] { library->run(call); }), expected);
  }
}

TEST(Failure, ASharedErrorGivesWayToALowerRanksOwn) {
  const auto call = [] {
    if (library->world().rank == 0)
      fail("alone");
    throw SharedError("shared");
  };
  EXPECT_EQ(failureOf([&] { library->run(call); }).second, "alone");
  EXPECT_EQ(failureOf([&] { library->run([] { throw SharedError("shared"); }); }).second, "shared");
}

TEST(Traffic, IsSummedByLine) {
  Trial trial(*program, 0);
  Group &world = program->world();
  const int several = world.size > 1 ? 1 : 0;
  double value = 1;
  for (const char *line : {"a.cpp:1", "a.cpp:2", "a.cpp:1"}) {
    sdlc_rt_at(&trial.context, line);
    world.allreduce({&value, nullptr, 0, Element::Float64}, Merge::Add);
  }
  const Split split = program->divide(static_cast<int>(trial.allAxes), 10), small = program->divide(-1, 10);
  for (const Split *array : {&split, &small})
    sdlc_rt_fall_back(&trial.context, static_cast<int64_t>(Element::Int32), 1, &array);
  TrafficByLine total = program->traffic.ofAll(world);
  if (world.rank > 0)
    return;
  TrafficCounts &first = total["a.cpp:1"];
  EXPECT_EQ(first[Collective::Allreduce], 2 * several);
  EXPECT_EQ(first.messages, 2 * world.size * several);
  EXPECT_EQ(first.bytes, 16 * world.size * several);
  EXPECT_EQ(first.fallbacks, several);
  EXPECT_EQ(total["a.cpp:2"][Collective::Allreduce], several);
}

int endJob(int failingRanks) {
  const int rank = program->world().rank;
  if ((failingRanks >> rank & 1) == 0)
    program->world().allgather(0);
  program->endJob([&] { std::printf("rank %d failed\n", rank); });
  return 3;
}

} // namespace
} // namespace sdlc::rt::test

int main(int count, char **words) {
  using namespace sdlc::rt;
  testing::InitGoogleTest(&count, words);
  test::program = std::make_unique<Ranks>(Role::Program);
  test::library = std::make_unique<Ranks>(Role::Library, test::program->world().communicator());
  const int status = count == 3 ? test::endJob(std::stoi(words[2])) : RUN_ALL_TESTS();
  test::library.reset();
  test::program.reset();
  return status;
}
