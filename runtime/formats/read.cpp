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
  if (const size_t zero = start.find('\0'); zero != std::string_view::npos) {
    if (start.size() > 262 && start.substr(257, 5) == "ustar")
      rt::fail("it is a tar archive; unpack it, and name the file or 10x folder in it");
    rt::fail("it is not text (byte {} is zero), nor .npy, .npz or HDF5; convert it to one of those, Matrix Market, "
             "LIBSVM or CSV",
             zero);
  }
  if (startsWithMatrixMarketBanner(start) || isOneOf(extension, {".mtx", ".mm"})) {
    request.allowOptions("a Matrix Market file", {});
    request.requireWholeFile("a Matrix Market file");
    return {readMatrixMarket(*source, request.wanted[0].dtype, request)};
  }
  if (isOneOf(extension, {".libsvm", ".svm", ".svmlight"}) ||
      (!isOneOf(extension, {".csv", ".tsv"}) && !request.spec.option("delimiter") && looksLikeLibsvm(start)))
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
  const SeekableFile file(*source, path, request.progress);
  if (!zip)
    return readHdf5(file.path, request);

  const std::vector<std::string> members = listZip(file.path);
  if (extension == ".npz" ||
      std::ranges::any_of(members, [](const std::string &name) { return name.ends_with(".npy"); }))
    return readNpz(file.path, members, request);
  if (members.size() != 1)
    rt::fail("it is a zip archive of {}; unpack it, or export a spreadsheet as CSV", listNames(members));
  return readStream(openZipMember(file.path, members[0]).source, formatExtension(members[0]), request);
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
