#pragma once

// What the HDF5 reader and writer share.

#include "runtime/formats/elements.h"

#include <hdf5.h>

namespace sdlc::formats::hdf5 {

/// Silences the library's own messages, and gives it h5py's LZF filter.
void initialize();

/// Fails with the library's innermost reason if `status` is negative.
int64_t check(int64_t status);

/// Owns an identifier of any kind.
class Handle {
public:
  explicit Handle(hid_t id) : id(check(id)) {}
  Handle(Handle &&other) noexcept : id(std::exchange(other.id, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id >= 0)
      H5Idec_ref(id);
  }
  operator hid_t() const { return id; } // NOLINT(google-explicit-constructor)
  hid_t release() { return std::exchange(id, H5I_INVALID_HID); }

private:
  hid_t id;
};

/// The type in memory of a native encoding. As in h5py, a bool is an enumeration and a complex number a compound,
/// whose members get the given names.
Handle typeOf(Encoding encoding, const std::string &real = "r", const std::string &imaginary = "i");
/// UTF-8 of any length.
Handle stringType();

/// Whether every step of `path` exists.
bool exists(hid_t group, const std::string &path);

} // namespace sdlc::formats::hdf5
