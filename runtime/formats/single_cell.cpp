#include "runtime/formats/single_cell.h"

#include "runtime/formats/labels.h"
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

/// Each line's second cell, which is a gene's symbol, or its only one. Without `names`, they are only counted.
void readNames(const fs::path &path, int64_t expected, std::vector<std::string> *names) {
  labelled(path.filename().string(), [&] {
    const std::unique_ptr<Source> source = decodeText(openFile(path));
    Lines lines(*source);
    int64_t count = 0;
    while (const std::optional<std::string_view> line = lines.next()) {
      if (trim(*line).empty())
        continue;
      ++count;
      if (const std::vector<std::string> cells = split(*line, '\t'); names != nullptr)
        names->emplace_back(trim(cells[cells.size() > 1 ? 1 : 0]));
    }
    if (count != expected)
      rt::fail("it has {} names, but the matrix needs {}; are the files of one sample?", count, expected);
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

Genes chooseGenes(std::span<const int64_t> shape, int axis, const std::vector<std::string> &names, const Spec &spec) {
  if (shape.size() != 2 || shape[axis] != std::ssize(names))
    rt::fail("the file names {} genes, which does not fit the shape {}", names.size(), fmt::join(shape, " x "));
  const auto positions = positionsOfUniqueNames(names);
  Genes genes{axis};
  for (const std::string &gene : split(*spec.option("genes"), ',')) {
    if (!positions.contains(gene))
      rt::fail("it has no gene {}; its genes are {}", quote(gene), listNames(names));
    genes.positions.push_back(positions.at(gene));
  }
  return genes;
}

Array takeGenes(const Array &matrix, const Genes &genes, rt::Team &team) {
  return genes.axis == 0 ? takeRows(matrix, genes.positions, team)
                         : transpose(takeRows(transpose(matrix, team), genes.positions, team), team);
}

fs::path findTenxMatrix(const Request &request) {
  fs::path matrixFile = findMatrix(request.spec.path);
  request.allowOptions("a 10x folder", {"genes"});
  request.requireWholeFile("a 10x folder");
  return matrixFile;
}

std::optional<Genes> readTenxNames(const fs::path &matrixFile, std::span<const int64_t> shape, const Spec &spec) {
  const fs::path folder = matrixFile.parent_path();
  if (const std::optional<fs::path> barcodes = findFile(folder, "barcodes.tsv"))
    readNames(*barcodes, shape[1], nullptr);
  std::optional<fs::path> genes = findFile(folder, "features.tsv");
  genes = genes ? genes : findFile(folder, "genes.tsv");
  std::vector<std::string> names;
  if (genes)
    readNames(*genes, shape[0], &names);
  return spec.option("genes") ? std::optional(chooseGenes(shape, 0, names, spec)) : std::nullopt;
}

Array readTenxFolder(const Request &request) {
  const fs::path matrixFile = findTenxMatrix(request);
  const Array matrix = labelled(matrixFile.filename().string(), [&] {
    return readMatrixMarket(*decodeText(openFile(matrixFile)), request.wanted[0].dtype, request);
  });
  const std::optional<Genes> genes = readTenxNames(matrixFile, matrix.shape, request.spec);
  return genes ? takeGenes(matrix, *genes, request.team) : matrix;
}

} // namespace sdlc::formats
