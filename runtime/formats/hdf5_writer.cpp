#include "runtime/formats/hdf5_files.h"
#include "runtime/formats/hdf5_library.h"

namespace sdlc::formats {
namespace {

using namespace hdf5;

Handle spaceOf(const std::vector<int64_t> &shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

void writeAttribute(hid_t object, const char *name, hid_t type, const std::vector<int64_t> &shape, const void *data) {
  const Handle attribute(H5Acreate2(object, name, type, spaceOf(shape), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, data));
}

void writeArray(hid_t parent, const std::string &name, const Array &array) {
  const Handle linking(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(linking, 1));
  if (!array.isSparse()) {
    const Handle type = typeOf(encodingOf(array.dtype));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_obj_track_times(creation, false)); // Equal results give equal files.
    Handle dataset(H5Dcreate2(parent, name.c_str(), type, spaceOf(array.shape), linking, creation, H5P_DEFAULT));
    if (array.size() > 0)
      check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values));
    check(H5Dclose(dataset.release()));
    return;
  }
  const Handle group(H5Gcreate2(parent, name.c_str(), linking, H5P_DEFAULT, H5P_DEFAULT));
  for (const auto &[key, value] : {std::pair{"encoding-type", "csr_matrix"}, std::pair{"encoding-version", "0.1.0"}})
    writeAttribute(group, key, stringType(), {}, &value);
  writeAttribute(group, "shape", H5T_NATIVE_INT64, {2}, array.shape.data());
  writeArray(group, "indptr", {Dtype::Int64, {array.shape[0] + 1}, array.offsets});
  writeArray(group, "indices", {Dtype::Int32, {array.size()}, array.indices});
  writeArray(group, "data", {array.dtype, {array.size()}, array.values});
}

} // namespace

void writeHdf5(const std::string &path, bool update, std::span<const std::string> names,
               std::span<const Array> arrays) {
  initialize();
  Handle file(update ? H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)
                     : H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  for (size_t k = 0; k < arrays.size(); ++k) {
    if (exists(file, names[k]))
      check(H5Ldelete(file, names[k].c_str(), H5P_DEFAULT));
    writeArray(file, names[k], arrays[k]);
  }
  check(H5Fclose(file.release()));
}

} // namespace sdlc::formats
