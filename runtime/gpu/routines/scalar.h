#pragma once

namespace sdlc::rt::gpu {

/// A scalar that is the host's, or else one that a kernel has left on the device, where the host need not wait for it.
template <class T> struct Scalar {
  T value;
  const T *address;

  T get() const { return address != nullptr ? *address : value; }
};

} // namespace sdlc::rt::gpu
