#include "runtime/core/error.h"
#include "runtime/formats/hdf5_files.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/npz.h"
#include "runtime/formats/numbers.h"
#include "runtime/formats/staging.h"
#include "runtime/formats/table.h"

#include <unistd.h>

#include <algorithm>

namespace sdlc::formats {
namespace {

namespace fs = std::filesystem;

enum class Format { Npy, Npz, MatrixMarket, Csv, Tsv, Hdf5 };

bool hasMembers(Format format) { return format == Format::Npz || format == Format::Hdf5; }

std::optional<Format> formatOf(const std::string &path) {
  static const std::map<std::string, Format> formats{
      {".npy", Format::Npy}, {".npz", Format::Npz}, {".mtx", Format::MatrixMarket}, {".csv", Format::Csv},
      {".tsv", Format::Tsv}, {".h5", Format::Hdf5}, {".hdf5", Format::Hdf5}};
  const auto found = formats.find(formatExtension(path));
  if (found == formats.end() || (hasMembers(found->second) && !compressionExtension(path).empty()))
    return std::nullopt;
  return found->second;
}

/// The length of FILE in `FILE` or `FILE:MEMBER`.
size_t fileLength(const std::string &spec) {
  for (size_t colon = spec.find(':'); colon != std::string::npos; colon = spec.find(':', colon + 1))
    if (const std::optional<Format> format = formatOf(spec.substr(0, colon)); format && hasMembers(*format))
      return colon;
  return spec.size();
}

void checkFormatHolds(std::optional<Format> format, const std::string &name, Wanted kind) {
  if (!format)
    rt::fail("the extension names no format; use .npy, .npz, .mtx, .csv, .tsv or .h5 (.gz, .bz2, .xz or .zst may "
             "follow any but .npz and .h5)");
  if (kind.sparse && !hasMembers(*format) && format != Format::MatrixMarket)
    rt::fail("{} is sparse, which this format cannot hold; use .npz, .mtx or .h5, or return to_dense of it", name);
  if (kind.rank > 2 && !hasMembers(*format) && format != Format::Npy)
    rt::fail("{} has {} axes, but this format holds at most 2; use .npy, .npz or .h5", name, kind.rank);
}

void checkWritable(const fs::path &path) {
  if (!fs::is_directory(path.parent_path()))
    rt::fail("the folder {} does not exist; create it first", path.parent_path().string());
  if (access(path.parent_path().c_str(), W_OK | X_OK) != 0)
    rt::fail("cannot write in the folder {}: {}", path.parent_path().string(), std::strerror(errno));
  if (fs::exists(path) && !fs::is_regular_file(path))
    rt::fail("it exists and is not a regular file; choose another name");
  if (fs::exists(path) && access(path.c_str(), W_OK) != 0)
    rt::fail("cannot replace it: {}", std::strerror(errno));
}

/// Without repeated slashes or any at either end, so that equal paths are equal strings.
std::string normalMember(const std::string &member) {
  std::vector<std::string> steps = split(member, '/');
  std::erase_if(steps, [](const std::string &step) { return step.empty() || step == "."; });
  return fmt::to_string(fmt::join(steps, "/"));
}

/// `older` is a file whose other members are kept, or empty.
void writeFile(const std::string &path, const std::string &spelling, const fs::path &older,
               std::span<const std::string> names, std::span<const Array> arrays, rt::Team &team) {
  const Format format = *formatOf(spelling);
  if (format == Format::Hdf5) {
    if (!older.empty())
      fs::copy_file(older, path, fs::copy_options::overwrite_existing);
    return writeHdf5(path, !older.empty(), names, arrays);
  }
  Sink sink(path, format == Format::Npz ? ".zip" : compressionExtension(spelling));
  const Array &array = arrays[0];
  if (format == Format::Npz) {
    if (!older.empty())
      copyNpzMembers(sink, older, names);
    for (size_t k = 0; k < arrays.size(); ++k)
      writeNpzMember(sink, names[k], arrays[k]);
  } else if (format == Format::Npy) {
    sink.write(formatNpyHeader(npyDescriptorOf(array.dtype), array.shape));
    sink.write(array.values, array.size() * bytesOf(array.dtype));
  } else if (format == Format::MatrixMarket) {
    writeMatrixMarket(sink, array, team);
  } else {
    writeTable(sink, array, format == Format::Tsv ? '\t' : ',', team);
  }
  sink.finish();
}

} // namespace

void Outputs::add(const std::string &name, const std::string &spec, Wanted kind) {
  const std::string spelling = spec.substr(0, fileLength(spec));
  try {
    const std::optional<Format> format = formatOf(spelling);
    checkFormatHolds(format, name, kind);
    const fs::path path = fs::weakly_canonical(fs::absolute(spelling));
    checkWritable(path);
    const bool named = spelling.size() < spec.size();
    const std::string member = named ? normalMember(spec.substr(spelling.size() + 1)) : name;
    if (member.empty())
      rt::fail("no name follows the colon; add one, or leave the colon out");
    const bool takesWholeFile = !hasMembers(*format) || (format == Format::Npz && kind.sparse);
    if (takesWholeFile && named)
      rt::fail("the sparse {} takes a whole .npz file; leave out the member's name, or use .h5", name);

    auto file = std::ranges::find(files, path, &File::path);
    if (file == files.end())
      file = files.insert(file, {spelling, path, takesWholeFile});
    else if (takesWholeFile || file->holdsOne)
      rt::fail("it cannot hold both {} and {}; give each its own file, or use .h5", file->names[0], name);
    for (const std::string &other : file->names)
      if ((other + '/').starts_with(member + '/') || member.starts_with(other + '/'))
        rt::fail("two results would go to {}; give each its own name", quote(member));
    file->keepsOtherMembers = file->keepsOtherMembers || named;
    if (named && fs::exists(path) && !openFile(path)->peek(8).starts_with(format == Format::Npz ? "PK" : kHdf5Magic))
      rt::fail("it exists but is not in this format, so nothing can be added to it; remove it or choose another name");
    file->names.push_back(member);
    file->positions.push_back(count++);
  } catch (const std::runtime_error &error) {
    rt::fail("{}: {}", spelling, error.what());
  }
}

void Outputs::write(std::span<const Array> arrays, rt::Team &team) const {
  std::vector<fs::path> destinations;
  for (const File &file : files)
    destinations.push_back(file.path);
  Staging staging(destinations);
  for (size_t k = 0; k < files.size(); ++k) {
    const File &file = files[k];
    std::vector<Array> contents;
    for (const size_t position : file.positions)
      contents.push_back(arrays[position]);
    try {
      const fs::path older = file.keepsOtherMembers && fs::exists(file.path) ? file.path : fs::path();
      writeFile(staging.create(k), file.spelling, older, file.names, contents, team);
    } catch (const std::runtime_error &error) {
      rt::fail("{}: {}", file.spelling, error.what());
    }
  }
  staging.commit();
}

} // namespace sdlc::formats
