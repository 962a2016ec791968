#include "runtime/formats/single_cell.h"

#include "runtime/core/error.h"
#include "runtime/formats/layout.h"
#include "runtime/formats/lines.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/numbers.h"

#include <algorithm>
#include <unordered_map>

namespace sdlc::formats {
namespace {

namespace fs = std::filesystem;

/// A file in `folder` whose name, less any compression, ends with `ending`. Archives such as GEO add prefixes.
std::optional<fs::path> findFile(const fs::path &folder, const std::string &ending) {
  std::map<std::string, fs::path> found; // A file and its compressed copy count once.
  for (const fs::directory_entry &entry : fs::directory_iterator(folder)) {
    const fs::path &path = entry.path();
    const std::string name = (compressionExtension(path).empty() ? path.filename() : path.stem()).string();
    if (name.ends_with(ending) && !name.starts_with('.') && (!found.contains(name) || path < found[name]))
      found[name] = path;
  }
  if (found.size() > 1)
    rt::fail("{} files in it end with {}; name the matrix file, or give each sample a folder", found.size(), ending);
  return found.empty() ? std::nullopt : std::optional(found.begin()->second);
}

/// The older Cell Ranger puts the files in a folder for each genome.
fs::path findMatrix(const fs::path &folder) {
  if (const std::optional<fs::path> matrix = findFile(folder, "matrix.mtx"))
    return *matrix;
  const std::vector<fs::path> entries{fs::directory_iterator(folder), fs::directory_iterator()};
  if (entries.size() == 1 && fs::is_directory(entries[0]))
    if (const std::optional<fs::path> matrix = findFile(entries[0], "matrix.mtx"))
      return *matrix;
  rt::fail("it is a folder, but not a 10x one with a matrix.mtx; name a file");
}

template <class Reader> auto readPart(const fs::path &path, Reader reader) {
  try {
    return reader(*decodeText(openFile(path)));
  } catch (const rt::Error &error) {
    rt::fail("{}: {}", path.filename().string(), error.what());
  }
}

/// Each line's second cell, which is a gene's symbol, or its only one.
std::vector<std::string> readNames(const fs::path &path, int64_t expected) {
  return readPart(path, [&](Source &source) {
    std::vector<std::string> names;
    Lines lines(source);
    while (const std::optional<std::string_view> line = lines.next())
      if (const std::vector<std::string> cells = split(*line, '\t'); !trim(*line).empty())
        names.emplace_back(trim(cells[cells.size() > 1 ? 1 : 0]));
    if (std::ssize(names) != expected)
      rt::fail("it has {} names, but the matrix needs {}; are the files of one sample?", names.size(), expected);
    return names;
  });
}

std::unordered_map<std::string, int64_t> positionsOfUniqueNames(const std::vector<std::string> &names) {
  std::unordered_map<std::string, int64_t> positions, lastSuffix;
  for (int64_t k = 0; k < std::ssize(names); ++k)
    positions.emplace(names[k], k);
  for (int64_t k = 0; k < std::ssize(names); ++k)
    for (bool placed = positions[names[k]] == k; !placed;)
      placed = positions.emplace(fmt::format("{}-{}", names[k], ++lastSuffix[names[k]]), k).second;
  return positions;
}

} // namespace

Array takeGenes(const Array &matrix, int axis, const std::vector<std::string> &names, const Request &request) {
  if (matrix.shape.size() != 2 || matrix.shape[axis] != std::ssize(names))
    rt::fail("the file names {} genes, which does not fit the shape {}", names.size(), fmt::join(matrix.shape, " x "));
  const auto positions = positionsOfUniqueNames(names);
  std::vector<int64_t> chosen;
  for (const std::string &gene : split(*request.spec.option("genes"), ',')) {
    if (!positions.contains(gene))
      rt::fail("it has no gene {}; its genes are {}", quote(gene), listNames(names));
    chosen.push_back(positions.at(gene));
  }
  rt::Team &team = request.team;
  return axis == 0 ? takeRows(matrix, chosen, team) : transpose(takeRows(transpose(matrix, team), chosen, team), team);
}

Array readTenxFolder(const Request &request) {
  const fs::path matrixFile = findMatrix(request.spec.path), folder = matrixFile.parent_path();
  request.allowOptions("a 10x folder", {"genes"});
  request.requireWholeFile("a 10x folder");
  Array matrix =
      readPart(matrixFile, [&](Source &source) { return readMatrixMarket(source, request.wanted[0].dtype, request); });
  if (const std::optional<fs::path> barcodes = findFile(folder, "barcodes.tsv"))
    readNames(*barcodes, matrix.shape[1]);
  std::optional<fs::path> genes = findFile(folder, "features.tsv");
  genes = genes ? genes : findFile(folder, "genes.tsv");
  const std::vector<std::string> names = genes ? readNames(*genes, matrix.shape[0]) : std::vector<std::string>{};
  return request.spec.option("genes") ? takeGenes(matrix, 0, names, request) : matrix;
}

} // namespace sdlc::formats
