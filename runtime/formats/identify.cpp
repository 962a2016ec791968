#include "runtime/formats/identify.h"

#include "runtime/core/error.h"
#include "runtime/formats/hdf5_files.h"
#include "runtime/formats/libsvm.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/npz.h"
#include "runtime/formats/numbers.h"

#include <algorithm>

namespace sdlc::formats {
namespace {

using enum OpenFile::Format;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

OpenFile identifyText(std::unique_ptr<Source> source, const std::string &extension, const Request &request) {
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
    return {MatrixMarket, std::move(source)};
  }
  const bool libsvm =
      isOneOf(extension, {".libsvm", ".svm", ".svmlight"}) ||
      (!isOneOf(extension, {".csv", ".tsv"}) && !request.spec.option("delimiter") && looksLikeLibsvm(start));
  return {libsvm ? Libsvm : Table, std::move(source)};
}

OpenFile identifyStream(std::unique_ptr<Source> source, const std::string &extension, const Request &request) {
  if (source->peek(1).empty())
    rt::fail("it is empty");
  if (source->peek(kNpyMagic.size()) == kNpyMagic) {
    request.allowOptions("an .npy file", {});
    request.requireWholeFile("an .npy file");
    return {Npy, std::move(source)};
  }
  if (isOneOf(extension, {".npy", ".npz"}))
    rt::fail("it does not start as an {} file does; is it damaged, or in another format?", extension);
  return identifyText(std::move(source), extension, request);
}

} // namespace

std::vector<StoredItem> OpenFile::findItems(const Request &request, const ZipSlices &verified) const {
  return format == Npz ? findInNpz(seekable->path, members, verified, request) : findInHdf5(seekable->path, request);
}

OpenFile identify(const std::string &contents, const Request &request) {
  if (std::error_code ignored; std::filesystem::is_directory(contents, ignored))
    return {TenxFolder};
  std::unique_ptr<Source> source = openFile(contents);
  const std::string extension = formatExtension(request.spec.path);
  const std::string_view start = source->peek(kHdf5Magic.size());
  const bool zip = start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
  // An HDF5 file may start with a block of its user's, as MATLAB's do.
  const bool hdf5 = start == kHdf5Magic || isOneOf(extension, {".h5", ".hdf5", ".h5ad", ".mat"});
  if (!zip && !hdf5)
    return identifyStream(std::move(source), extension, request);
  SeekableFile file(*source, contents, request.progress);
  if (!zip)
    return {Hdf5, nullptr, std::move(file)};

  const std::vector<std::string> members = listZip(file.path);
  if (extension == ".npz" ||
      std::ranges::any_of(members, [](const std::string &name) { return name.ends_with(".npy"); }))
    return {Npz, nullptr, std::move(file), members};
  if (members.size() != 1)
    rt::fail("it is a zip archive of {}; unpack it, or export a spreadsheet as CSV", listNames(members));
  return identifyStream(openZipMember(file.path, members[0]).source, formatExtension(members[0]), request);
}

} // namespace sdlc::formats
