// PT-Scotch is loaded on first use, so that only the runs that it serves need it.
#include "runtime/distributed/sparse/graph.h"

#include "runtime/core/error.h"

#include <dlfcn.h>
#include <mpi.h>

#include <cstdio>
#include <limits>

#include <ptscotch.h>

namespace sdlc::rt::sparse {
namespace {

/// Null unless the library is there, and calls the MPI that this program does; a simulator's is another.
void *library() {
  static void *const loaded = []() -> void * {
    void *handle = dlopen(SDLC_SCOTCH_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    const char *probe = "PMPI_Comm_size";
    return handle != nullptr && dlsym(handle, probe) == dlsym(RTLD_DEFAULT, probe) ? handle : nullptr;
  }();
  return loaded;
}

template <class Function> Function *routine(const char *name) {
  void *address = dlsym(library(), name);
  if (address == nullptr)
    fail("{} lacks {}; install PT-Scotch 7", SDLC_SCOTCH_LIBRARY, name);
  return reinterpret_cast<Function *>(address);
}
#define SDLC_SCOTCH(name) routine<decltype(SCOTCH_##name)>("SCOTCH_" #name)

void check(int status) {
  if (status != 0)
    fail("PT-Scotch failed to repartition a sparse matrix, probably for lack of memory");
}

/// One of the library's objects, from its initialisation to its exit.
template <class Object> class Held {
public:
  template <class Init> Held(const Init &init, void (*exit)(Object *)) : exit(exit) { check(init(&object)); }
  Held(const Held &) = delete;
  Held &operator=(const Held &) = delete;
  ~Held() { exit(&object); }
  Object *get() { return &object; }

private:
  Object object;
  void (*exit)(Object *);
};

/// One thread, messages in a fixed order, and a random stream of its own.
void makeDeterministic(SCOTCH_Context *context) {
  check(SDLC_SCOTCH(contextOptionSetNum)(context, SCOTCH_OPTIONNUMDETERMINISTIC, 1));
  check(SDLC_SCOTCH(contextOptionSetNum)(context, SCOTCH_OPTIONNUMRANDOMFIXEDSEED, 1));
  check(SDLC_SCOTCH(contextRandomClone)(context));
  SDLC_SCOTCH(contextRandomSeed)(context, 1);
  check(SDLC_SCOTCH(contextThreadSpawn)(context, 1, nullptr));
}

} // namespace

std::optional<Clustering> partitionWithScotch(const Graph &graph) {
  constexpr double kImbalance = 0.002;
  Group &group = graph.group;
  const bool isUsable = library() != nullptr && SDLC_SCOTCH(numSizeof)() == sizeof(SCOTCH_Num);
  const auto [allEdges, lacking] =
      allreduced<2>(group, {graph.offsets.back(), isUsable ? 0 : 1}, PlannedValue::Merge::Add);
  if (lacking > 0 || allEdges > std::numeric_limits<int32_t>::max())
    return std::nullopt;

  std::vector<SCOTCH_Num> offsets{0}, edges, weights, parts;
  group.together([&] {
    parts.resize(graph.size() + 1);
    edges.reserve(graph.neighbours.size() + 1);
    for (int64_t vertex = 0; vertex < graph.size(); ++vertex) {
      for (const int32_t neighbour : graph.neighboursOf(vertex))
        if (neighbour != vertex)
          edges.push_back(static_cast<SCOTCH_Num>(graph.indexOf(neighbour)));
      offsets.push_back(static_cast<SCOTCH_Num>(edges.size()));
    }
    for (int rank = 0; rank < group.size; ++rank)
      if (const int64_t length = graph.split.owned(rank).length(); length > 0)
        weights.push_back(static_cast<SCOTCH_Num>(length));
  });
  const auto partCount = static_cast<SCOTCH_Num>(weights.size());
  const auto vertices = static_cast<SCOTCH_Num>(graph.size());

  Held context(SDLC_SCOTCH(contextInit), SDLC_SCOTCH(contextExit));
  makeDeterministic(context.get());
  const auto initGraph = [&](SCOTCH_Dgraph *object) {
    return SDLC_SCOTCH(dgraphInit)(object, *static_cast<const MPI_Comm *>(group.communicator()));
  };
  Held source(initGraph, SDLC_SCOTCH(dgraphExit));
  Held bound(initGraph, SDLC_SCOTCH(dgraphExit));
  check(SDLC_SCOTCH(dgraphBuild)(source.get(), 0, vertices, vertices, offsets.data(), offsets.data() + 1, nullptr,
                                 nullptr, offsets.back(), offsets.back(), edges.data(), nullptr, nullptr));
  check(SDLC_SCOTCH(contextBindDgraph)(context.get(), source.get(), bound.get()));
  Held target(SDLC_SCOTCH(archInit), SDLC_SCOTCH(archExit));
  check(SDLC_SCOTCH(archCmpltw)(target.get(), partCount, weights.data()));
  Held strategy(SDLC_SCOTCH(stratInit), SDLC_SCOTCH(stratExit));
  check(SDLC_SCOTCH(stratDgraphMapBuild)(strategy.get(), SCOTCH_STRATSPEED, group.size, partCount, kImbalance));

  check(SDLC_SCOTCH(dgraphMap)(bound.get(), target.get(), strategy.get(), parts.data()));
  return Clustering{{parts.begin(), parts.end() - 1}, partCount};
}

} // namespace sdlc::rt::sparse
