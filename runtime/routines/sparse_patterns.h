#pragma once

#include "runtime/core/view.h"

#include <complex>

namespace sdlc::rt {

/// Calls `function(T{})` with the type of a vector's entries. They are complex if it has a second axis.
template <class Function> void withEntryType(const View &entries, Function function) {
  withElementType(entries.element, [&]<class T>(T zero) {
    if constexpr (std::is_floating_point_v<T>)
      if (entries.rank == 2)
        return function(std::complex<T>{});
    function(zero);
  });
}

} // namespace sdlc::rt
