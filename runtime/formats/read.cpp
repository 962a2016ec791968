// Chooses a reader by a file's first bytes, and by its extension where those leave the format open.

#include "runtime/core/error.h"
#include "runtime/formats/hdf5_files.h"
#include "runtime/formats/layout.h"
#include "runtime/formats/libsvm.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/npz.h"
#include "runtime/formats/numbers.h"
#include "runtime/formats/single_cell.h"
#include "runtime/formats/table.h"

#include <algorithm>

namespace sdlc::formats {
namespace {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::vector<Array> readText(std::unique_ptr<Source> source, const std::string &extension, const Request &request) {
  source = decodeText(std::move(source));
  const std::string_view start = source->peek(1 << 16);
  if (start.find('\0') != std::string_view::npos)
    rt::fail("it is neither text nor in a known format; those are Matrix Market, .npy, .npz, LIBSVM, CSV and HDF5");
  if (startsWithMatrixMarketBanner(start) || isOneOf(extension, {".mtx", ".mm"})) {
    request.allowOptions("a Matrix Market file", {});
    request.requireWholeFile("a Matrix Market file");
    return {readMatrixMarket(*source, request.wanted[0].dtype, request)};
  }
  if (isOneOf(extension, {".libsvm", ".svm", ".svmlight"}) ||
      (!isOneOf(extension, {".csv", ".tsv"}) && looksLikeLibsvm(start)))
    return readLibsvm(*source, request);
  return readTable(*source, request);
}

std::vector<Array> readStream(std::unique_ptr<Source> source, const std::string &extension, const Request &request) {
  if (source->peek(1).empty())
    rt::fail("it is empty");
  if (source->peek(kNpyMagic.size()) == kNpyMagic) {
    request.allowOptions("an .npy file", {});
    request.requireWholeFile("an .npy file");
    return {readNpy(*source, request.wanted[0].dtype, request.progress)};
  }
  if (isOneOf(extension, {".npy", ".npz"}))
    rt::fail("it does not start as an {} file does; is it damaged, or in another format?", extension);
  return readText(std::move(source), extension, request);
}

std::vector<Array> readAsStored(const Request &request) {
  const std::string &path = request.spec.path;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    return {readTenxFolder(request)};
  std::unique_ptr<Source> source = openFile(path);
  const std::string extension = formatExtension(path);
  const std::string_view start = source->peek(kHdf5Magic.size());
  const bool zip = start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
  // An HDF5 file may start with a block of its user's, as MATLAB's do.
  const bool hdf5 = start == kHdf5Magic || isOneOf(extension, {".h5", ".hdf5", ".h5ad", ".mat"});
  if (!zip && !hdf5)
    return readStream(std::move(source), extension, request);
  if (source->plainFile().descriptor < 0)
    rt::fail("{} file cannot be read compressed or from a pipe; unpack it first", zip ? "a zip or .npz" : "an HDF5");
  if (!zip)
    return readHdf5(request);

  const std::vector<std::string> files = listZip(path);
  if (extension == ".npz" || std::ranges::any_of(files, [](const std::string &file) { return file.ends_with(".npy"); }))
    return readNpz(files, request);
  if (files.size() != 1)
    rt::fail("it is a zip archive of {}; unpack it, or export a spreadsheet as CSV", listNames(files));
  return readStream(openZipMember(path, files[0]).source, formatExtension(files[0]), request);
}

} // namespace

std::vector<Array> read(const std::string &text, std::span<const Wanted> wanted, rt::Team &team) {
  const Spec spec(text);
  try {
    Progress progress(spec.path);
    const bool transposes = spec.flag("transpose");
    std::vector<Array> arrays = readAsStored({spec, wanted, team, progress});
    for (size_t k = 0; k < arrays.size(); ++k) {
      if (transposes)
        arrays[k] = transpose(arrays[k], team);
      arrays[k] = adapt(std::move(arrays[k]), wanted[k], team);
    }
    return arrays;
  } catch (const std::bad_alloc &) {
    rt::fail("{}: out of memory while reading it", spec.path);
  } catch (const std::runtime_error &error) { // Ours and the file system's.
    rt::fail("{}: {}", spec.path, error.what());
  }
}

} // namespace sdlc::formats
