// ScaLAPACK, loaded on first use, and the process grids that it runs on.
#pragma once

#include "runtime/distributed/routines/part.h"

namespace sdlc::rt {

/// A collective. False unless every rank can load a ScaLAPACK that uses the running MPI.
bool hasScalapack(Group &group);

/// Runs the serial routine and returns true, if a factorization's matrices are too small to repay ScaLAPACK or, as a
/// fallback, if that is missing.
bool ranWithoutScalapack(const Call &call);

/// The address of the Fortran routine "p" + `prefix` + `name`.
void *findScalapackRoutine(char prefix, const char *name);

/// An axis whose blocks are dealt to the parts in turn.
struct CyclicAxis {
  /// How many indices below this one a part has: the place there of the first that is not below.
  int64_t countBelow(int64_t index, int part) const {
    return index / (block * parts) * block + std::clamp<int64_t>(index % (block * parts) - part * block, 0, block);
  }
  Interval placesOf(Interval indices, int part) const {
    return {countBelow(indices.begin, part), countBelow(indices.end, part)};
  }
  int64_t indexAt(int64_t place, int part) const { return (place / block * parts + part) * block + place % block; }

  int64_t block;
  int parts;
};

/// A BLACS grid of the first ranks of a group, in row-major order, shaped for an m x n matrix. Any other ranks take
/// part in all the collectives here, but hold nothing. While it lives, BLAS uses the call's threads.
class ProcessGrid {
public:
  ProcessGrid(const Call &call, int64_t m, int64_t n, int64_t block);
  ~ProcessGrid();
  ProcessGrid(const ProcessGrid &) = delete;

  bool includes(int rank) const { return rank < rows.parts * columns.parts; }
  int rowOf(int rank) const { return rank / columns.parts; }
  int columnOf(int rank) const { return rank % columns.parts; }

  /// Calls ScaLAPACK's routine for elements of type T, as `blas` does. A matrix stands for its four arguments.
  template <class T, BlasName Name, BlasName ComplexName = Name, class... Arguments>
  void call(const Arguments &...arguments) const {
    void *address = findScalapackRoutine(kBlasPrefix<T>, kIsComplex<T> ? ComplexName.text : Name.text);
    group.together([] {}); // A rank that has failed would leave the others waiting inside.
    if (includes(group.rank))
      std::apply([&](auto... pointers) { callFortran(address, pointers...); },
                 std::tuple_cat(pointersTo(arguments)...));
  }

  /// The same for a routine that ends with a workspace, its size and a status, and that cannot fail.
  template <class T, BlasName Name, BlasName ComplexName = Name, class... Arguments>
  void callWithWorkspace(const Arguments &...arguments) const {
    T wanted{};
    BlasInt info = 0;
    call<T, Name, ComplexName>(arguments..., &wanted, BlasInt{-1}, &info);
    const BlasInt size = workspaceSize(wanted);
    const Scratch<T> work(size);
    call<T, Name, ComplexName>(arguments..., work.data(), size, &info);
    if (info != 0)
      fail("ScaLAPACK's routine {} refused its argument {}; this is a bug in sdlc", Name.text, -info);
  }

  Group &group;
  CyclicAxis rows, columns;
  BlasInt context = -1;

private:
  template <class Argument> static auto pointersTo(const Argument &argument) {
    if constexpr (requires { argument.fortranArguments(); })
      return argument.fortranArguments();
    else
      return std::tuple{detail::byReference(argument)};
  }

  BlasThreads threads;
  int systemHandle;
};

} // namespace sdlc::rt
