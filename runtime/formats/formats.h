#pragma once

// Users' files as arrays, and arrays as files. Every failure is an rt::Error whose message starts with the file's name.

#include "runtime/core/team.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sdlc::formats {

/// A Bool is one byte holding 0 or 1. A complex number is its real part, then its imaginary part.
enum class Dtype { Bool, Int32, Int64, Float32, Float64, Complex64, Complex128 };

/// NumPy's names: "bool", "int32", ... "complex128".
std::string_view nameOf(Dtype dtype);
std::optional<Dtype> dtypeNamed(std::string_view name);
int64_t bytesOf(Dtype dtype);

/// What a parameter takes. A scalar has rank 0, and a sparse matrix rank 2.
struct Wanted {
  Dtype dtype;
  int rank;
  bool sparse = false;
};

/// A dense row-major array, or a CSR matrix whose rows have ascending, distinct indices. Copies share the elements,
/// which are read-only. An array without `owners` borrows them.
struct Array {
  Dtype dtype = Dtype::Float64;
  std::vector<int64_t> shape;
  const void *values = nullptr;
  const int64_t *offsets = nullptr; ///< `shape[0] + 1` of them; null when dense.
  const int32_t *indices = nullptr;
  std::vector<std::shared_ptr<const void>> owners; ///< Memory and file mappings.

  bool isSparse() const { return offsets != nullptr; }
  /// How many values are stored.
  int64_t size() const;
};

/// Reads `FILE` or `FILE:SELECTION` (docs/files.md), giving one array for each of `wanted`. Several are for
/// `A,b=FILE`: a LIBSVM file's features and labels, or several columns or members. Shows progress on a terminal.
std::vector<Array> read(const std::string &spec, std::span<const Wanted> wanted, rt::Team &team);

/// Whether `spec` starts with the name of a file or folder that exists.
bool namesFile(const std::string &spec);

/// A scalar typed as text, such as "1e-8", "1e6" for an integer, "true" or "1+2j". Empty if the text is no number;
/// an Error if `dtype` cannot hold it.
std::optional<Array> parseScalar(std::string_view text, Dtype dtype);

/// Result files that appear together or not at all.
class Outputs {
public:
  /// Call before the run: refuses an unknown extension, a format that cannot hold `kind`, a folder that is missing or
  /// read-only, and a destination used twice. Several results may share one .npz or .h5 file, in which each goes by
  /// `name` unless `spec` is `FILE:MEMBER`. That form keeps an existing file's other members.
  void add(const std::string &name, const std::string &spec, Wanted kind);

  /// Writes one array for each `add`, in the same order, to temporary files, then renames them all.
  void write(std::span<const Array> arrays, rt::Team &team) const;

  enum class Format { Npy, Npz, MatrixMarket, Csv, Tsv, Hdf5 };
  struct File {
    /// The file whose other members are kept, or an empty path.
    std::filesystem::path older() const;
    /// As a Sink takes it.
    std::string container() const;
    char delimiter() const { return format == Format::Tsv ? '\t' : ','; }

    std::string spelling; ///< As the user typed it.
    std::filesystem::path path;
    Format format;
    bool holdsOne;
    bool keepsOtherMembers = false;
    std::vector<std::string> names;
    std::vector<size_t> positions; ///< Among the calls of `add`.
  };
  std::span<const File> list() const { return files; }
  std::vector<std::filesystem::path> destinations() const;

private:
  std::vector<File> files;
  size_t count = 0;
};

} // namespace sdlc::formats
