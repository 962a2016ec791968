#include "runtime/formats/libsvm.h"

#include "runtime/core/error.h"
#include "runtime/formats/csr.h"
#include "runtime/formats/digits.h"
#include "runtime/formats/lines.h"
#include "runtime/formats/numbers.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sdlc::formats {
namespace {

/// The rows of a sparse matrix, as they are read.
struct Rows {
  /// Adds an entry to the current row, and returns the place for its value.
  char *add(int64_t column, int64_t bytes) {
    columns = std::max(columns, column + 1);
    ++length;
    arrays.indices.push(static_cast<int32_t>(column));
    return arrays.values.extend(bytes);
  }
  void endRow() { arrays.offsets.push(std::exchange(length, 0)); }

  void drain(Rows &part, double fractionRead) {
    columns = std::max(columns, part.columns);
    arrays.offsets.drain(part.arrays.offsets, fractionRead);
    arrays.indices.drain(part.arrays.indices, fractionRead);
    arrays.values.drain(part.arrays.values, fractionRead);
  }

  Array finish(Dtype dtype, rt::Team &team) && {
    const int64_t rows = arrays.offsets.size<int64_t>();
    endRow();
    auto *offsets = arrays.offsets.data<int64_t>();
    std::exclusive_scan(offsets, offsets + rows + 1, offsets, int64_t{0});
    return fromCsr(dtype, rows, columns, std::move(arrays), team);
  }

  Compressed arrays; ///< Until `finish`, the offsets hold the rows' lengths.
  int64_t columns = 0;
  int64_t length = 0;
};

struct Contents {
  Rows features, labelSets;
  Storage labels;
};

using Settings = LibsvmReader::Settings;

/// LABEL[,LABEL...] [qid:N] INDEX:VALUE ... [# comment]
class SampleParser : public LineParser {
public:
  SampleParser(const Settings &settings, Contents &shared)
      : settings(settings), shared(shared), limit(settings.featureCount.value_or(kLargestExtent)),
        value(settings.features ? settings.features->dtype : Dtype::Float64),
        label(settings.labels ? settings.labels->dtype : Dtype::Float64) {}

  const char *parseLine(const char *p, const char *end) override {
    p = skipBlanks(p);
    if (endsSample(*p))
      return nextLine(p, end);
    const std::string_view first = tokenAt(p);
    const std::string_view labels = first.find(':') == std::string_view::npos ? first : first.substr(0, 0);
    parseLabels(labels);
    for (p = skipBlanks(labels.end()); !endsSample(*p);)
      p = skipBlanks(parseFeature(p, end));
    own.features.endRow();
    return nextLine(p, end);
  }

  void commit(double fractionRead) override {
    if (!settings.features) {
      own.features.arrays.indices.clear();
      own.features.arrays.values.clear();
    }
    shared.features.drain(own.features, fractionRead);
    shared.labelSets.drain(own.labelSets, fractionRead);
    shared.labels.drain(own.labels, fractionRead);
  }

private:
  static bool endsSample(char c) { return c == '\n' || c == '#'; }
  static std::string_view tokenAt(const char *p) {
    const std::string_view word = wordAt(p);
    return word.substr(0, word.find('#'));
  }

  void parseLabels(std::string_view text) {
    const bool single = !text.empty() && text.find(',') == std::string_view::npos;
    if (settings.labels && settings.labels->rank < 2) {
      if (!single)
        rt::fail("the sample has {}, but a vector holds one label for each; take the labels as a matrix",
                 text.empty() ? "no label" : "the labels " + quote(text));
      return parseLabel(text, own.labels.extend(label.elementBytes()));
    }
    if (double unused = 0; single && !settings.labels)
      return parseLabel(text, &unused);
    for (const std::string &word : text.empty() ? std::vector<std::string>{} : split(text, ',')) {
      if (!isNumber(word))
        rt::fail("the label {} is not a number", quote(word));
      if (!settings.labels)
        continue;
      const int64_t column = parseInteger(word);
      if (column < 0 || column >= kLargestExtent)
        rt::fail("the label {} cannot be a column of a label matrix; take the labels as a vector", column);
      label.parse("1", own.labelSets.add(column, label.elementBytes()));
    }
    if (settings.labels)
      own.labelSets.endRow();
  }

  void parseLabel(std::string_view text, void *element) const {
    if (!label.scanWhole(text, element))
      label.parse(text, element);
  }

  const char *parseFeature(const char *p, const char *end) {
    int64_t index = 0;
    const char *colon = scanDigits(p, end, index);
    if (colon == p || *colon != ':') {
      if (lowerCase(tokenAt(p).substr(0, 4)) == "qid:")
        return tokenAt(p).end();
      rt::fail("expected INDEX:VALUE, but found {}", quote(tokenAt(p)));
    }
    if (index < settings.firstIndex)
      rt::fail("there is a feature index 0, but LIBSVM files count from 1; if this one counts from 0, add the option "
               "zero-based, as in FILE:zero-based");
    if (index - settings.firstIndex >= limit)
      rt::fail("the feature index {} is past {} {}", index, settings.featureCount ? "features =" : "the limit of",
               limit);
    char *element = own.features.add(index - settings.firstIndex, value.elementBytes());
    if (const char *stop = value.scan(colon + 1, end, element); stop != nullptr && endsWord(*stop))
      return stop;
    const std::string_view token = tokenAt(colon + 1);
    if (token.empty())
      rt::fail("no value follows {}; write INDEX:VALUE without spaces", quote(tokenAt(p)));
    value.parse(token, element);
    return token.end();
  }

  const Settings settings;
  Contents &shared;
  int64_t limit;
  NumberParser value, label;
  Contents own;
};

} // namespace

bool looksLikeLibsvm(std::string_view text) {
  std::string lines(text);
  std::ranges::replace(lines, '\r', '\n');
  for (const std::string &line : split(lines, '\n')) {
    const std::string_view sample = std::string_view(line).substr(0, line.find('#'));
    const size_t colon = sample.find(':');
    if (colon == std::string_view::npos)
      continue;
    const size_t start = sample.find_last_of(" \t", colon) + 1;
    const std::string_view index = sample.substr(start, colon - start);
    const std::string_view pair = sample.substr(start, sample.find_first_of(" \t", colon) - start);
    // A time of day has a second colon, or a table's delimiter after it.
    if (pair.find_first_of(":,;|", index.size() + 1) != std::string_view::npos)
      return false;
    if (lowerCase(index) == "qid" || (!index.empty() && std::ranges::all_of(index, isDigit)))
      return true;
  }
  return false;
}

LibsvmReader::LibsvmReader(const Request &request) : request(request) {
  request.allowOptions("a LIBSVM file", {"zero-based", "features"});
  if (!request.spec.selections.empty())
    rt::fail("{} is no option of a LIBSVM file; they are zero-based, features=N and transpose",
             quote(request.spec.selections[0]));
  settings = {.firstIndex = request.spec.flag("zero-based") ? 0 : 1,
              .featureCount = request.spec.countOption("features")};
  checkSparseShape(0, settings.featureCount.value_or(0));
  for (const Wanted &wanted : request.wanted) {
    wantsFeatures.push_back(wanted.rank >= 2 && !settings.features);
    std::optional<Wanted> &role = wantsFeatures.back() ? settings.features : settings.labels;
    if (role)
      rt::fail("a LIBSVM file holds a matrix of features and its labels, as in A,b=FILE, and nothing else");
    role = wanted;
  }
}

std::vector<Array> LibsvmReader::readRows(Lines &lines) const {
  Contents contents;
  contents.features.columns = settings.featureCount.value_or(0);
  lines.parseRest(request, [&] { return std::make_unique<SampleParser>(settings, contents); });
  const int64_t samples = contents.features.arrays.offsets.size<int64_t>();
  std::vector<Array> arrays;
  for (const Wanted &wanted : request.wanted) {
    Rows &rows = wantsFeatures[arrays.size()] ? contents.features : contents.labelSets;
    arrays.push_back(wanted.rank < 2 ? denseArray(wanted.dtype, {samples}, std::move(contents.labels))
                                     : std::move(rows).finish(wanted.dtype, request.team));
  }
  return arrays;
}

void LibsvmReader::requireSamples(int64_t count) {
  if (count == 0)
    rt::fail("it holds no samples");
}

std::vector<Array> readLibsvm(Source &source, const Request &request) {
  Lines lines(source);
  std::vector<Array> arrays = LibsvmReader(request).readRows(lines);
  LibsvmReader::requireSamples(arrays[0].shape[0]);
  return arrays;
}

} // namespace sdlc::formats
