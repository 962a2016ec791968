#include "runtime/formats/npz.h"

#include "runtime/core/error.h"
#include "runtime/formats/csr.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/numbers.h"

#include <algorithm>

namespace sdlc::formats {
namespace {

class NpzReader {
public:
  NpzReader(const std::string &path, const std::vector<std::string> &files, const Request &request)
      : path(path), request(request) {
    for (const std::string &file : files)
      if (file.ends_with(".npy"))
        names.push_back(file.substr(0, file.size() - 4));
  }

  Array read(const std::string &selection, Dtype dtype) const {
    if (selection.empty() && has("format") && has("shape") && has("data"))
      return readSparse(dtype);
    if (selection.empty() && names.size() != 1)
      rt::fail("it holds {}; choose one, as in {}:NAME", listNames(names), request.spec.path);
    Member found = member(selection.empty() ? names[0] : selection, dtype, &request.progress);
    return denseArray(dtype, found.shape, std::move(found.elements));
  }

private:
  struct Member {
    std::vector<int64_t> shape;
    Storage elements;
  };

  bool has(std::string_view name) const { return std::ranges::count(names, name) > 0; }

  Member member(const std::string &name, Dtype dtype, Progress *progress = nullptr) const {
    if (!has(name))
      rt::fail("it has no member {}; it holds {}", quote(name), listNames(names));
    try {
      const ZipMember file = openZipMember(path, name + ".npy");
      const NpyHeader header = readNpyHeader(*file.source);
      if (countOf(header.shape) > file.bytes)
        rt::fail("it is cut short: its header gives {} elements in {} bytes", countOf(header.shape), file.bytes);
      return {header.shape, readNpyElements(*file.source, header, dtype, progress)};
    } catch (const rt::Error &error) {
      rt::fail("member {}: {}", quote(name), error.what());
    }
  }

  /// The letters of a string in bytes or in UTF-32.
  std::string formatName() const {
    const ZipMember file = openZipMember(path, "format.npy");
    readNpyHeader(*file.source);
    std::string name(file.source->peek(64));
    std::erase(name, '\0');
    return name;
  }

  Array readSparse(Dtype dtype) const {
    const std::string format = formatName();
    const Storage shape = member("shape", Dtype::Int64).elements;
    const int64_t rank = shape.size<int64_t>();
    if (rank != 1 && rank != 2)
      rt::fail("it holds a sparse array with {} axes, but 1 or 2 can be read", rank);
    // A sparse vector is read as one row.
    const int64_t rows = rank == 1 ? 1 : shape.data<int64_t>()[0], columns = shape.data<int64_t>()[rank - 1];
    checkSparseShape(rows, columns);

    const bool compressed = format == "csr" || format == "csc" || format == "bsr";
    if (!compressed && format != "coo" && format != "dia")
      rt::fail("its sparse format {} is not csr, csc, coo, bsr or dia", quote(format));
    Member data;
    Compressed arrays;
    Triplets triplets;
    const int threads = std::min(request.team.size(), 2);
    request.team.run(threads, [&](int thread) {
      if (thread == 0)
        data = member("data", dtype, &request.progress);
      if (thread == threads - 1 && compressed)
        arrays = {member("indptr", Dtype::Int64).elements, member("indices", Dtype::Int32).elements};
      if (thread == threads - 1 && format == "coo")
        triplets = coordinates(rank);
    });

    if (format == "csr" || format == "csc") {
      arrays.values = std::move(data.elements);
      return (format == "csr" ? fromCsr : fromCsc)(dtype, rows, columns, std::move(arrays), request.team);
    }
    if (format == "dia")
      triplets = fromDiagonals(data, dtype, rows, columns);
    else if (format == "bsr")
      triplets = blockCoordinates(arrays, data.shape, rows, columns);
    if (format != "dia")
      triplets.values = std::move(data.elements);
    return fromTriplets(dtype, rows, columns, std::move(triplets), Symmetry::General, request.team);
  }

  Triplets coordinates(int64_t rank) const {
    if (!has("coords"))
      return {member("row", Dtype::Int32).elements, member("col", Dtype::Int32).elements};
    const Storage both = member("coords", Dtype::Int32).elements;
    const int64_t count = both.size<int32_t>() / rank;
    Triplets triplets{Storage(4 * count), Storage(4 * count)};
    for (int64_t k = 0; k < count; ++k) {
      triplets.rows.data<int32_t>()[k] = rank == 1 ? 0 : both.data<int32_t>()[k];
      triplets.columns.data<int32_t>()[k] = both.data<int32_t>()[(rank - 1) * count + k];
    }
    return triplets;
  }

  /// data(d, j) is the entry (j - offsets(d), j). Zeros are padding.
  Triplets fromDiagonals(const Member &data, Dtype dtype, int64_t rows, int64_t columns) const {
    const Storage offsets = member("offsets", Dtype::Int32).elements;
    if (data.shape.size() != 2 || data.shape[0] != offsets.size<int32_t>())
      rt::fail("it has {} diagonals, but data of shape {}", offsets.size<int32_t>(), fmt::join(data.shape, " x "));
    Triplets triplets;
    withType(dtype, [&]<class T>(T) {
      for (int64_t diagonal = 0; diagonal < data.shape[0]; ++diagonal) {
        const int64_t offset = offsets.data<int32_t>()[diagonal];
        const int64_t end = std::min({data.shape[1], columns, rows + offset});
        for (int64_t column = std::max<int64_t>(offset, 0); column < end; ++column) {
          if (const T value = data.elements.data<T>()[diagonal * data.shape[1] + column]; value != T{}) {
            triplets.rows.push(static_cast<int32_t>(column - offset));
            triplets.columns.push(static_cast<int32_t>(column));
            triplets.values.push(value);
          }
        }
      }
    });
    return triplets;
  }

  /// `shape` is the data's: blocks, then a block's rows and columns.
  static Triplets blockCoordinates(const Compressed &blocks, const std::vector<int64_t> &shape, int64_t rows,
                                   int64_t columns) {
    if (shape.size() != 3 || shape[0] != blocks.indices.size<int32_t>() || shape[1] == 0 || shape[2] == 0 ||
        rows % shape[1] != 0 || columns % shape[2] != 0)
      rt::fail("its blocks of shape {} do not fit a {} x {} matrix", fmt::join(shape, " x "), rows, columns);
    const Storage blockRows = expandOffsets(blocks.offsets, rows / shape[1], shape[0]);
    Triplets triplets{Storage(4 * countOf(shape)), Storage(4 * countOf(shape))};
    for (int64_t block = 0, k = 0; block < shape[0]; ++block) {
      const int64_t blockRow = blockRows.data<int32_t>()[block], blockColumn = blocks.indices.data<int32_t>()[block];
      if (blockColumn < 0 || blockColumn >= columns / shape[2])
        rt::fail("the block index {} is outside the matrix", blockColumn);
      for (int64_t within = 0; within < shape[1] * shape[2]; ++within, ++k) {
        triplets.rows.data<int32_t>()[k] = static_cast<int32_t>(blockRow * shape[1] + within / shape[2]);
        triplets.columns.data<int32_t>()[k] = static_cast<int32_t>(blockColumn * shape[2] + within % shape[2]);
      }
    }
    return triplets;
  }

  const std::string &path;
  const Request &request;
  std::vector<std::string> names;
};

void writeMember(Sink &sink, const std::string &name, const std::string &header, const void *data, int64_t bytes) {
  sink.beginMember(name + ".npy", std::ssize(header) + bytes);
  sink.write(header);
  sink.write(data, bytes);
}

} // namespace

std::vector<Array> readNpz(const std::string &path, const std::vector<std::string> &files, const Request &request) {
  request.allowOptions("an .npz file", {});
  const NpzReader reader(path, files, request);
  std::vector<Array> arrays;
  for (const Wanted &wanted : request.wanted)
    arrays.push_back(reader.read(request.selection(arrays.size()), wanted.dtype));
  return arrays;
}

void writeNpzMember(Sink &sink, const std::string &name, const Array &array) {
  if (!array.isSparse())
    return writeMember(sink, name, formatNpyHeader(npyDescriptorOf(array.dtype), array.shape), array.values,
                       array.size() * bytesOf(array.dtype));
  const bool isArray = true; // SciPy then gives a csr_array and not a csr_matrix.
  writeMember(sink, "format", formatNpyHeader("|S3", {}), "csr", 3);
  writeNpzMember(sink, "_is_array", {Dtype::Bool, {}, &isArray});
  writeNpzMember(sink, "shape", {Dtype::Int64, {2}, array.shape.data()});
  writeNpzMember(sink, "indptr", {Dtype::Int64, {array.shape[0] + 1}, array.offsets});
  writeNpzMember(sink, "indices", {Dtype::Int32, {array.size()}, array.indices});
  writeNpzMember(sink, "data", {array.dtype, {array.size()}, array.values});
}

void copyNpzMembers(Sink &sink, const std::string &path, std::span<const std::string> except) {
  Storage block(1 << 18);
  for (const std::string &file : listZip(path)) {
    if (std::ranges::any_of(except, [&](const std::string &name) { return file == name + ".npy"; }))
      continue;
    const ZipMember member = openZipMember(path, file);
    sink.beginMember(file, member.bytes);
    while (const int64_t bytes = member.source->read(block.data(), block.size()))
      sink.write(block.data(), bytes);
  }
}

} // namespace sdlc::formats
